"""The verdict's error rates by simulation. `benchmarks/verdicts.py` runs the same at length."""

import base64
import re

import numpy as np
import pytest
import scipy
from verdict_cases import CANNOT_TELL, FAULTY, HIDDEN, HONEST, PASSED, RARE, binary, verdicts

import uqcourse as uq
from uqcourse.report import audit
from uqcourse.report.analyse import evidence
from uqcourse.report.analyse.tally import tally_of


@pytest.mark.slow
def test_honest_models_are_flagged_about_once_in_a_hundred():
    flagged = {
        name: sum(v not in (PASSED, CANNOT_TELL) for v in verdicts(HONEST[name], 50))
        for name in HONEST
    }
    assert max(flagged.values()) <= 4, flagged
    assert 0.001 < sum(flagged.values()) / (50 * len(HONEST)) < 0.012


@pytest.mark.parametrize("name", FAULTY)
def test_each_planted_fault_is_caught_and_named(name):
    draw, expected = FAULTY[name]
    assert verdicts(draw, 30).count(expected) >= 27


def test_coxs_gain_is_that_of_a_logistic_regression():
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    rng = np.random.default_rng(0)
    cell = rng.integers(0, 9, 2000)
    log_odds = cell - 6.0
    stated, happened = scipy.special.expit(log_odds), rng.random(2000) < 0.02 * (cell + 1)
    gain, tilt = evidence.refit(tally_of(cell, 1, stated, happened, None), with_stretch=True)
    fit = LogisticRegression(C=1e9, tol=1e-9).fit(log_odds[:, None], happened)
    better = log_loss(happened, fit.predict_proba(log_odds[:, None]))
    assert gain[0] == pytest.approx(2 * 2000 * (log_loss(happened, stated) - better), rel=1e-4)
    assert tilt[0] == pytest.approx([fit.intercept_[0], fit.coef_[0, 0] - 1], abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3, 50])
def test_errors_that_cancel_in_the_top_label(n_classes):
    event = np.repeat([0.1, 0.9], [900, 100])
    probs = np.zeros((1000, n_classes))
    probs[:, 0], probs[:, 1] = 1 - event, event
    labels = np.zeros(1000, int)
    labels[[0, 900]] = 1
    report = audit(probs, labels)
    assert report.figures["ece"] == pytest.approx(0, abs=1e-9)
    assert report.figures["verdict"] in ("overstates class 1", "understates class 0")
    assert "expects 180 of class 1, and 2 occur" in repr(report)
    assert report.figures["warnings"] == []


def test_top_labels_alone_show_errors_that_cancel_between_classes(run):
    said = np.repeat(["a", "b", "c"], 400)
    is_right = np.arange(1200) % 400 < np.repeat([240, 320, 400], 400)
    lines = [f"{s if right else 'd'},{s},0.801" for s, right in zip(said, is_right, strict=True)]
    found = run("\n".join(["true_label,pred_label,confidence", *lines]))
    assert found["ece"] < 0.002
    assert {count["name"] for count in found["counts"] if count["off"]} == {"a", "c"}
    assert found["verdict"] not in (PASSED, CANNOT_TELL)


def test_a_binary_fault_has_the_same_words_in_every_form_and_group():
    rng = np.random.default_rng(0)
    z = rng.normal(0, 1.5, 6000)
    labels, p = rng.random(6000) < scipy.special.expit(z), scipy.special.expit(z + 1)
    forms = [
        (p, "probs"),
        (np.c_[1 - p, p], "probs"),
        (z + 1, "logits"),
        (np.c_[-z, z * 0 + 1], "logits"),
    ]
    for values, kind in forms:
        found = audit(values, labels, kind, groups=z > 0).figures
        assert {part["verdict"] for part in [found, *found["groups"]]} == {"overstates class 1"}
        high = next(group for group in found["groups"] if group["name"] == "True")
        assert high["expected"] == pytest.approx(p[z > 0].sum())
        assert high["observed"] == labels[z > 0].sum()


def test_vote_shares_are_scored_as_they_stand():
    rng = np.random.default_rng(0)
    p = rng.integers(0, 11, 50_000) / 10
    labels = rng.random(50_000) < 0.5 + 0.82 * (p - 0.5)
    found = audit(p, labels).figures
    assert found["p_value"] == uq.calibration_test(p, labels).p_value
    assert found["nll"] is None  # infinite, as `uq.nll` says
    assert found["verdict"] == "overconfident"


def test_a_rare_event_is_drawn_where_it_can_be_seen():
    values, labels, _ = FAULTY["rare, too close together"][0](np.random.default_rng(0))
    picture = re.search(r'base64,([^"]+)', audit(values, labels)._repr_html_())[1]
    places = [float(x) for x in re.findall(rb'cx="([\d.]+)"', base64.b64decode(picture))]
    assert len(places) >= 4
    assert max(places) - min(places) > 110


@pytest.mark.parametrize("name", HIDDEN)
def test_a_gross_fault_does_not_pass_for_want_of_data(name):
    assert verdicts(HIDDEN[name], 60).count(PASSED) <= 3


def test_cannot_tell_says_how_much_data_would_settle_it():
    rng = np.random.default_rng(0)
    report = audit(*binary(1000, **RARE)(rng)[:2])
    assert (report.figures["verdict"], report.figures["passes"]) == (CANNOT_TELL, False)
    assert "verdict fine" not in report._repr_html_()
    needed = int(re.search(r"About ([\d,]+) examples", repr(report))[1].replace(",", ""))
    assert needed == pytest.approx(1000 * report.figures["more_data"], rel=0.05)
    for shift in (0, 0.4, 0.7):
        assert (
            verdicts(binary(needed, lambda z, by=shift: z + by, **RARE), 20).count(CANNOT_TELL) <= 2
        )


def test_a_group_with_too_few_data_does_not_read_as_fine():
    p, y, _ = binary(3000)(np.random.default_rng(0))
    report = audit(p, y, groups=np.where(np.arange(3000) < 15, "island", "mainland"))
    assert "too few data to judge the group island" in repr(report)
    assert "cannot tell: needs" in report._repr_html_()


@pytest.mark.parametrize("seed", range(12))
def test_the_words_agree_with_the_counts(seed):
    """One narrow range is understated, while the rest is overstated a little."""
    rng = np.random.default_rng(seed)
    p = scipy.special.expit(rng.normal(-3.6, 1.2, 20_000))
    y = rng.random(20_000) < np.where((p > 0.01) & (p < 0.015), 3 * p, 0.9 * p)
    report = audit(p, y)
    verdict, (count,) = report.figures["verdict"], report.figures["counts"]
    assert verdict.startswith("off in")
    assert count["worst_range"]["seen"] > 1.5 * count["worst_range"]["stated"]
    assert f"furthest off on {count['worst_range']['n']:,} examples" in repr(report)
