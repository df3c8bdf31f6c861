import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import uqcourse as uq
from uqcourse.report import audit

RNG = np.random.default_rng(0)
LOGITS, LABELS = uq.datasets.simulated_logits(1500, 2.0, 3)
PROBS = uq.softmax(LOGITS)


def test_weighted_scores_agree_with_scikit_learn():
    weights = RNG.lognormal(0, 1, 1500) * (RNG.random(1500) > 0.1)
    found = audit(PROBS, LABELS, weights=weights).figures
    given = {"sample_weight": weights}
    assert found["accuracy"] == pytest.approx(
        metrics.accuracy_score(LABELS, PROBS.argmax(1), **given)
    )
    assert found["nll"] == pytest.approx(metrics.log_loss(LABELS, PROBS, **given))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(LABELS, PROBS, **given))


def test_whole_weights_give_the_figures_of_repeated_rows(run):
    copies = 1 + 4 * (LABELS == 0) + RNG.integers(0, 3, 1500)
    table = pd.DataFrame(PROBS).add_prefix("p").assign(label=LABELS, group=np.arange(1500) % 2)
    found, repeated = (
        run(table.assign(sample_weight=copies)),
        run(table.loc[table.index.repeat(copies)]),
    )
    for key in ("accuracy", "ece", "nll", "brier", "mean_confidence"):
        assert found[key] == pytest.approx(repeated[key])
    for key in ("aurc", "temperature"):
        assert found[key] == pytest.approx(repeated[key], rel=0.005)
    assert sorted(g["ece"] for g in found["groups"]) == pytest.approx(
        sorted(g["ece"] for g in repeated["groups"])
    )
    assert found["repair_sets"][0]["size"] == pytest.approx(repeated["repair_sets"][0]["size"], 0.1)
    assert np.ptp(found["intervals"]["nll"]) > 1.5 * np.ptp(repeated["intervals"]["nll"])
    assert run(table.assign(w=copies), "--weight", "w")["ece"] == found["ece"]


def test_weights_undo_the_sampling_of_negatives():
    risk = expit(RNG.normal(-4, 1.2, 50_000))
    is_event = RNG.random(50_000) < risk
    kept = is_event | (RNG.random(50_000) < 0.05)
    sample = risk[kept], is_event[kept]
    assert audit(*sample).figures["verdict"] == "understates class 1"
    report = audit(*sample, weights=np.where(is_event[kept], 1, 20))
    assert report.figures["verdict"] == "not distinguishable from calibrated"
    assert ">nan" not in report._repr_html_()


@pytest.mark.slow
def test_weighted_intervals_cover_the_truth():
    logits, labels = uq.datasets.simulated_logits(100_000, 1, 3, seed=1)
    probs, covered = uq.softmax(logits), []
    truth = {"accuracy": uq.accuracy(probs, labels), "nll": uq.nll(probs, labels)}
    for _ in range(25):
        chance = np.where(labels == 0, 0.001, 0.006)
        kept = RNG.random(100_000) < chance
        found = audit(probs[kept], labels[kept], weights=1 / chance[kept]).figures["intervals"]
        covered += [found[key][0] < value < found[key][1] for key, value in truth.items()]
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("weights", [[1, 2], [-1] * 1500, [0] * 1500, [np.nan] * 1500])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        audit(PROBS, LABELS, weights=weights)
