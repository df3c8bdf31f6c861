import numpy as np
import pytest

import uqcourse as uq
from uqcourse.report import audit

LOGITS, LABELS = uq.datasets.simulated_logits(600, 1, 5, spread=4)
PROBS = uq.softmax(LOGITS)


@pytest.mark.parametrize(
    ("arguments", "question"),
    [
        ((PROBS, PROBS.argmax(axis=1)), "train on these examples"),
        ((PROBS, np.roll(LABELS, 1)), "shuffled"),
        ((np.roll(PROBS, 1, axis=1), LABELS), "another order"),
        ((uq.softmax(PROBS).round(2), LABELS), "applied twice"),
        ((np.eye(5)[PROBS.argmax(axis=1)], LABELS), "predicted labels"),
    ],
)
def test_a_faulty_export_is_questioned_and_not_sent_for_calibration(arguments, question):
    report = audit(*arguments)
    (warning,) = report.figures["warnings"]
    headline = report._repr_html_().split("<h2>")[0]
    assert question in warning
    assert warning in repr(report)
    assert warning in headline
    assert "Use " not in headline


@pytest.mark.parametrize("temperature", [0.01, 0.3, 1, 5])
def test_mere_miscalibration_is_not_blamed_on_the_file(temperature):
    assert audit(LOGITS * temperature, LABELS, "logits").figures["warnings"] == []


def test_a_model_that_never_predicts_a_rare_event_is_not_suspected():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0, 0.2, 2000)
    assert audit(risk, rng.random(2000) < risk).figures["warnings"] == []


def test_certainty_is_not_excused_as_rounding():
    labels = np.arange(1000) % 3
    said = np.where(np.arange(1000) < 30, (labels + 1) % 3, labels)
    found = audit(np.eye(3)[said], labels).figures
    assert found["verdict"] == "overconfident"
    assert found["nll"] is None  # infinite
    assert found["calibrator"]["choice"] == "temperature scaling"


def test_a_strong_class_bias_is_not_taken_for_shuffled_labels():
    logits, labels = uq.datasets.simulated_logits(2000, 0.2, 2)
    logits[:, 1] += 2  # it now always says 1
    report = audit(logits, labels, "logits")
    assert report.figures["warnings"] == []
    assert "Use Platt scaling" in report._repr_html_()


@pytest.mark.parametrize("kind", ["probs", "confidence"])
def test_a_column_that_runs_backwards_is_questioned(kind):
    confidence, correct = uq.top_label(PROBS, LABELS)
    report = audit(1 - confidence, correct, kind)
    (warning,) = report.figures["warnings"]
    assert "the less often" in warning
    assert "Use " not in repr(report)
    assert audit(confidence**4, correct, kind).figures["warnings"] == []
