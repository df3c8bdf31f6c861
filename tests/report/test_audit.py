import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import scipy
from sklearn import metrics

import uqcourse as uq
from uqcourse.report import audit

CALIBRATED = "not distinguishable from calibrated"


def simulated(temperature=2.6, n=3000, classes=5, seed=0):
    return uq.datasets.simulated_logits(n, temperature, classes, seed=seed)


def biased(classes):
    logits, labels = simulated(1, classes=classes)
    logits[:, 1] += 3
    return logits, labels


def test_scores_agree_with_scikit_learn():
    logits, labels = simulated()
    probs, found = scipy.special.softmax(logits, axis=1), audit(logits, labels, "logits").figures
    assert found["n"] == 3000
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(labels, probs.argmax(axis=1)))
    assert found["nll"] == pytest.approx(metrics.log_loss(labels, probs))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(labels, probs))
    assert found["ece"] == pytest.approx(uq.ece(probs, labels))
    assert found["temperature"] == pytest.approx(2.6, rel=0.08)
    assert all(low < found[name] < high for name, (low, high) in found["intervals"].items())


@pytest.mark.parametrize(
    ("temperature", "verdict"), [(2.6, "overconfident"), (0.5, "underconfident"), (1, CALIBRATED)]
)
def test_the_verdict_names_the_planted_fault(temperature, verdict):
    report = audit(*simulated(temperature), "logits")
    assert report.figures["verdict"] == verdict
    assert f"This model is {verdict}" in report._repr_html_()


def test_opposite_faults_do_not_cancel():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.5, 1, 4000)
    report = audit(confidence, rng.random(4000) < 0.75, "confidence")
    assert report.figures["verdict"] == "off in both directions"


def test_calibrated_models_are_rarely_accused_of_anything():
    accusations = 0
    for seed in range(25):
        found = audit(*simulated(1, 400, 3, seed), "logits", groups=np.arange(400) % 3).figures
        accusations += found["verdict"] != CALIBRATED or found["calibrator"]["choice"] != "none"
        accusations += any(part["off"] for part in found["classes"] + found["groups"])
    assert accusations <= 3


def test_a_bad_group_is_found_inside_a_good_total():
    logits, labels = simulated(1, 6000)
    logits[:500] *= 3
    found = audit(logits, labels, "logits", groups=["night"] * 500 + ["day"] * 5500).figures
    verdicts = [(group["name"], group["verdict"]) for group in found["groups"]]
    assert verdicts == [("night", "overconfident"), ("day", CALIBRATED)]


def test_the_worst_class_and_the_worst_mistake():
    logits, labels = biased(5)
    logits[7], labels[7] = [0, 0, 50, 0, 0], 4
    found = audit(logits, labels, "logits", class_names="abcde").figures
    assert found["classes"][0]["name"] == "b"
    assert found["mistakes"][0] == {"row": 8, "confidence": 1, "predicted": "c", "label": "e"}


def test_thresholds_and_sets_keep_their_promises_on_a_real_ensemble():
    logits, labels = uq.datasets.convnet_logits("validation")
    report = audit(logits, labels, "logits")
    new_logits, new_labels = uq.datasets.convnet_logits("test")
    confidence, correct = uq.top_label(report.repair.predict_proba(new_logits), new_labels)
    found = report.figures
    for row in found["repair_thresholds"][1:]:
        assert 1 - correct[confidence >= row["threshold"]].mean() <= row["target"]
    assert all(row["coverage"] > 1 - row["alpha"] - 0.03 for row in found["repair_sets"])
    right = uq.softmax(logits).mean(axis=0).argmax(axis=1) == labels
    expected = uq.decompose(uq.softmax(logits)).epistemic[~right].mean()
    assert found["decomposition"][1]["epistemic"] == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "decimals"), [(3, 2), (100, 2), (100, 4)])
def test_rounded_probabilities_keep_their_scores(classes, decimals):
    logits, labels = simulated(classes=classes)
    probs = uq.softmax(logits)
    report, step = audit(probs.round(decimals), labels), 10.0**-decimals
    slack = step + 1 / 3000  # rounding can tie a row's top two classes
    assert report.figures["ece"] == pytest.approx(uq.ece(probs, labels), abs=slack)
    assert report.figures["accuracy"] == pytest.approx(uq.accuracy(probs, labels), abs=slack)
    assert report.figures["nll"] == pytest.approx(uq.nll(probs, labels), rel=0.1)
    assert f"rounded to steps of {step:g}" in report._repr_html_()


@pytest.mark.parametrize("sharpening", [3, 10, 60])
def test_float32_logits_score_as_float64_ones(sharpening):
    logits, labels = uq.datasets.convnet_logits("test")
    logits = logits[0].astype(np.float32) * sharpening
    log_probs = scipy.special.log_softmax(logits.astype(np.float64), axis=1)
    found = audit(logits, labels, "logits").figures
    assert found["nll"] == pytest.approx(-log_probs[np.arange(len(labels)), labels].mean())
    assert found["aurc"] == pytest.approx(uq.aurc(*uq.top_label(np.exp(log_probs), labels)), 0.01)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (np.eye(3)[np.arange(90) % 3], np.arange(90) % 3),  # never wrong
        (np.eye(3)[np.arange(90) % 3], (np.arange(90) + 1) % 3),  # never right
        (np.full((90, 3), 1 / 3), np.zeros(90)),
        (uq.softmax(simulated(60, 90)[0].astype(np.float32)), simulated(60, 90)[1]),  # underflows
        (uq.softmax(simulated(n=90)[0]).astype(np.float16), simulated(n=90)[1]),
        (np.full(90, 0.123456789), np.zeros(90)),
        ([0.9, 0.2], [1, 1]),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_but_honest_models_get_a_page_and_valid_json(values, labels):
    report = audit(values, labels)
    assert json.loads(json.dumps(report.figures, allow_nan=False))["n"] == len(labels)
    assert ">nan" not in report._repr_html_()


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path):
    names = ["<b>bold</b>", "{{ 7 * 7 }}", "a & b"]
    logits, labels = simulated(classes=3)
    report = audit(logits, labels, "logits", class_names=names, groups=np.array(names)[labels])
    report.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<b>bold" not in page
    assert "<b>bold</b>" in repr(report)
    assert "&amp;lt;" not in page
    assert "&lt;b&gt;bold" in page
    assert "{{ 7 * 7 }}" in page
    assert page.count("src=") == page.count('src="data:') == 3
    for picture in re.findall(r'base64,([^"]+)', page):
        assert not list(ElementTree.fromstring(base64.b64decode(picture)).iterfind(".//{*}b"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (simulated(), 'kind="logits"'),
        (([[0.5, np.nan]] * 2, [0, 1], "logits"), "NaN"),
        (([[0.5, 0.5]] * 2, [0, 2]), "out of range"),
        (([[0.5, 0.5]], [0]), "at least two examples"),
        ((uq.softmax(simulated()[0]), simulated()[1], "logits"), 'kind="probs"'),
        (([[0.9, 0.8], [0.1, 0.3]], [[1, 1], [0, 0]]), "multi-label"),
        (([[2.0, 1.0], [-1.0, -3.0]], [[1, 1], [0, 0]], "logits"), "multi-label"),
        ((np.zeros((4, 2, 8, 8)), np.zeros((4, 8, 8)), "logits"), "segmentation"),
        ((np.zeros((4, 7, 3)), np.zeros((4, 7)), "logits"), "each token"),
        (([0.5, 0.5], [0, 1], "odds"), "kind must be one of"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        audit(*arguments)


@pytest.mark.slow
def test_many_groups_share_one_chance_of_a_false_alarm():
    flagged = 0
    for seed in range(20):
        logits, labels = simulated(1, 3000, 2, seed)
        found = audit(logits, labels, "logits", groups=np.arange(3000) % 30).figures
        flagged += sum(group["off"] for group in found["groups"])
    assert flagged <= 1


def test_one_column_is_scored_as_scikit_learn_scores_it():
    logits, labels = simulated(classes=2)
    log_odds = logits[:, 1] - logits[:, 0]
    stated = scipy.special.expit(log_odds)
    for found in (audit(stated, labels).figures, audit(log_odds, labels, "logits").figures):
        assert found["brier"] == pytest.approx(metrics.brier_score_loss(labels, stated))
        assert found["ece"] == pytest.approx(uq.ece(stated, labels))


@pytest.mark.parametrize(
    "classes", [[1, 2, 3], [-1, 0, 1], [3, 1, 2], [1.0, 2.0, 5.0], list("cab")]
)
@pytest.mark.parametrize("last_is_absent", [False, True])
def test_any_labels_are_matched_by_name(classes, last_is_absent):
    logits, labels = simulated(1, 300, 3)
    labels = labels % 2 if last_is_absent else labels
    probs, named = uq.softmax(logits), np.take(classes, labels)
    frame = pd.DataFrame(probs, columns=classes)
    for report in (
        audit(probs, named, class_names=np.array(classes)),
        audit(frame.iloc[:, ::-1], named),
        audit(frame.iloc[:, ::-1], named, class_names=classes),
        audit(frame.add_prefix("prob_").assign(label=named)),
    ):
        assert report.figures["nll"] == pytest.approx(uq.nll(probs, labels))
        assert report.figures["accuracy"] == uq.accuracy(probs, labels)


def test_labels_that_name_no_class_stop_the_audit():
    logits, labels = simulated(1, 300, 3)
    for columns in (["p1", "p2", "p3"], ["cat", "dog", "fox"]):
        with pytest.raises(ValueError, match="not among the classes"):
            audit(pd.DataFrame(uq.softmax(logits), columns=columns), labels)
    with pytest.raises(ValueError, match="not among the classes"):
        audit(logits, labels, "logits", class_names=[1, 2, 3])


def test_the_page_explains_its_flags_its_choice_of_classes_and_its_temperature():
    logits, labels = simulated(classes=100)
    report = audit(np.stack([logits, logits]), labels, "logits")
    page, worst = report._repr_html_(), report.figures["counts"][0]["worst_range"]
    assert f"seen, in {worst['n']:,} examples" in page
    assert "the 8 of 100 classes" in page
    assert "the members' mean probabilities" in page
    assert f"T = {report.repair.parameters['temperature']:.2f}" in repr(report)
