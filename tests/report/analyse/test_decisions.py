"""The page's thresholds and sets are those of the repair, and they keep their guarantees."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import uqcourse as uq
from uqcourse.report import Repair, audit


def sets_of(found, alpha, class_conditional=False):
    wanted = ("lac", alpha, class_conditional)
    shown = found["repair_sets"]
    return next(s for s in shown if (s["method"], s["alpha"], s["class_conditional"]) == wanted)


@pytest.mark.parametrize(("classes", "temperature"), [(2, 3), (10, 1), (119, 2)])
@pytest.mark.parametrize("design", ["plain", "clusters"])
def test_the_page_shows_what_the_saved_repair_does(classes, temperature, design):
    logits, labels = uq.datasets.simulated_logits(2000, temperature, classes, spread=6)
    extras = {"clusters": np.arange(2000) // 4} if design == "clusters" else {}
    report = audit(logits, labels, "logits", **extras)
    repair = Repair.from_json(report.repair.to_json())
    assert report.figures["calibrator"]["parameters"] == repair.parameters
    is_wrong = repair.predict_proba(logits).argmax(axis=1) != labels
    for row in report.figures["repair_thresholds"]:
        answered = repair.should_answer(logits, row["target"])
        assert row["coverage"] == answered.mean()
        assert row["risk"] == (pytest.approx(is_wrong[answered].mean()) if answered.any() else None)
        assert f'"answered">{answered.mean():.1%}<' in report._repr_html_()
    for row in report.figures["repair_sets"]:
        by_class, slack = row["class_conditional"], 0.02 if row["method"] == "aps" else 1e-12
        sets = repair.predict_sets(
            logits, row["alpha"], row["method"], 1, class_conditional=by_class
        )
        assert row["size"] == pytest.approx(sets.sum(axis=1).mean(), rel=2 * slack)
        assert row["coverage"] == pytest.approx(sets[np.arange(2000), labels].mean(), abs=slack)


def test_with_no_calibrator_the_thresholds_and_sets_are_those_of_the_package():
    logits, labels = uq.datasets.simulated_logits(6000, 1, 3, spread=4, seed=0)
    probs, repair = uq.softmax(logits), audit(logits, labels, "logits").repair
    confidence, correct = uq.top_label(probs, labels)
    expected = confidence >= uq.risk_threshold(confidence, correct, 0.05)
    assert np.array_equal(repair.should_answer(logits, 0.05), expected)
    for by_class in (False, True):
        sets = uq.conformal_sets(probs, labels, probs, 0.05, class_conditional=by_class)
        assert np.mean(repair.predict_sets(logits, 0.05, class_conditional=by_class) != sets) < 1e-3


@pytest.mark.slow
def test_the_limits_are_set_on_examples_that_the_calibrator_has_not_seen():
    """Isotonic calibration learns noise by heart, and its own examples would look too good."""
    rng, coverages = np.random.default_rng(0), []
    for _ in range(60):
        p = rng.uniform(0.01, 0.99, 20_160)
        y = rng.random(len(p)) < np.select([p < 0.1, p < 0.9], [0.02, 0.6], 0.98)
        repair = audit(p[:160] ** 8, y[:160]).repair
        coverages.append(repair.predict_sets(p[160:] ** 8)[np.arange(20_000), 1 * y[160:]].mean())
    assert np.mean(coverages) > 0.895


def test_set_sizes_of_many_classes_do_not_depend_on_the_order_of_rows():
    logits, labels = uq.datasets.simulated_logits(3000, 1, 1000, spread=5, seed=0)
    order = np.argsort(logits.max(axis=1))
    report = audit(logits[order], labels[order], "logits")
    expected = report.repair.predict_sets(logits, 0.01).sum(axis=1).mean()
    assert sets_of(report.figures, 0.01)["size"] == pytest.approx(expected, rel=0.08)


def test_a_rare_class_is_left_out_unless_the_sets_are_class_conditional():
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-4.2, 1.2, 120_000))
    labels = rng.random(120_000) < risk
    report = audit(risk[:20_000], labels[:20_000], class_names=["well", "ill"])
    n_ill = labels[:20_000].sum()
    assert sets_of(report.figures, 0.1)["least_covered"] == {"name": "ill", "hits": 0, "n": n_ill}
    assert f"0 of {n_ill} (class ill)" in report._repr_html_()
    sets = report.repair.predict_sets(risk[20_000:], 0.1, class_conditional=True)
    assert sets[labels[20_000:], 1].mean() == pytest.approx(0.9, abs=0.035)
    assert sets[~labels[20_000:], 0].mean() == pytest.approx(0.9, abs=0.01)


def test_a_threshold_holds_when_the_large_clusters_are_the_hard_ones():
    rng, sizes = np.random.default_rng(0), np.repeat([1, 20], [3000, 150])
    patient = np.repeat(np.arange(len(sizes)), sizes)
    correct = rng.random(len(patient)) > np.where(sizes[patient] == 1, 0.01, 0.3)
    report = audit(rng.uniform(0.8, 1, len(patient)), correct, "confidence", clusters=patient)
    assert not report.repair.should_answer([0.9], 0.1).any()


@pytest.mark.slow
def test_thresholds_keep_their_guarantee_when_a_patients_examples_fail_together():
    """The model is calibrated, so the true risk above a threshold is known."""
    rng, broken, answered = np.random.default_rng(0), 0, []
    patient, world = np.repeat(np.arange(300), 15), np.linspace(0.6, 1, 4001)
    for _ in range(60):
        confidence = rng.uniform(0.6, 1, 300)[patient]
        repair = audit(
            confidence, rng.random(300)[patient] < confidence, "confidence", clusters=patient
        ).repair
        answers = repair.should_answer(world, 0.2)
        answered.append(answers.mean())
        broken += answers.any() and np.mean(1 - world[answers]) > 0.2
    assert broken <= 6
    assert np.mean(answered) > 0.3


def test_a_column_that_carries_no_dependence_costs_nothing():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(0, 3, 20_000))
    table = pd.DataFrame({"label": rng.random(20_000) < p, "prob": p})
    alone, dated = audit(table), audit(table.assign(date=rng.integers(1, 32, 20_000)))
    assert dated.repair == alone.repair
    assert dated.figures["intervals"] == alone.figures["intervals"]
    assert "Not used: 'date', since it shows no sign of clusters." in dated.figures["reading"]
    named = audit(table.assign(date=rng.integers(1, 32, 20_000)), cluster="date").repair
    expected = alone.repair.should_answer(p).mean()
    assert named.should_answer(p).mean() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("order", [["date", "patient_id"], ["patient_id", "date"]])
def test_of_two_columns_the_one_with_the_dependence_is_used(order):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(400), 10)
    p = expit(rng.normal(0, 2, 400))[patient]
    table = pd.DataFrame({"label": rng.random(400)[patient] < p, "prob": p})
    for days, clusters in [(rng.integers(0, 31, 4000), 400), (np.arange(4000) // 2, 400)]:
        columns = {"date": days, "patient_id": patient}
        assert (
            audit(table.assign(**{n: columns[n] for n in order})).figures["n_clusters"] == clusters
        )


def test_a_calibrator_that_ranks_worse_does_not_decide_when_to_abstain():
    """Only the lead over the runner-up matters here, but a temperature wakes the other classes."""
    rng = np.random.default_rng(0)
    lead = rng.exponential(6, 8000)
    others = -rng.uniform(0, 12, (8000, 1)) + rng.normal(0, 0.1, (8000, 38))
    logits = np.c_[lead, np.zeros(8000), others - 0.5]
    labels = np.where(rng.random(8000) < expit(lead / 3), 0, rng.integers(1, 40, 8000))
    rolled = rng.integers(0, 40, 8000)  # so that no class is special
    logits = np.take_along_axis(logits, (np.arange(40) - rolled[:, None]) % 40, axis=1)
    report = audit(logits, (labels + rolled) % 40, "logits")
    repair = Repair.from_json(report.repair.to_json())
    assert (repair.calibrator, repair.abstains_by) == ("temperature scaling", "original")
    answered = repair.should_answer(logits)
    assert answered.mean() == report.figures["repair_thresholds"][2]["coverage"] > 0.3
    assert np.mean(labels[answered] != 0) < 0.05
