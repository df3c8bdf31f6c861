import numpy as np
import pytest
from scipy.special import expit, logit
from verdict_cases import FAULTY, RARE, binary, multiclass, sites

import uqcourse as uq
from uqcourse.report import audit

RNG = np.random.default_rng(0)
LOGITS, LABELS = uq.datasets.simulated_logits(3000, 2.6, 5, seed=0)
PROBS = uq.softmax(LOGITS)
MEMBERS = LOGITS + RNG.normal(0, 0.3, (3, *LOGITS.shape))
Z = RNG.normal(0, 1.5, 3000)
EVENTS = RNG.random(3000) < expit(Z)
FLAT = RNG.uniform(0.01, 0.99, 4000)
STEPPED = RNG.random(4000) < np.select([FLAT < 0.2, FLAT < 0.9], [0.02, 0.6], 0.98)
TEMPERATURE, PLATT = "temperature scaling", "Platt scaling"


def binary_forms(z):
    p, pair = expit(z), np.stack([z - 0.1, z + 0.1])[..., None]
    return [
        *(("logits", values) for values in (z, z[:, None], np.c_[-z, z] / 2, pair)),
        *(("probs", values) for values in (p, p[:, None], np.c_[1 - p, p], expit(pair))),
        *(("logprobs", np.log(values)) for values in (p, np.c_[1 - p, p])),
    ]


CASES = [
    *((kind, values, EVENTS, PLATT) for kind, values in binary_forms(2.5 * Z)),
    *((kind, values, EVENTS, PLATT) for kind, values in binary_forms(Z + 1.5)),
    ("logits", LOGITS.astype(np.float16), LABELS, TEMPERATURE),
    ("logits", LOGITS.tolist(), LABELS, TEMPERATURE),
    ("logits", MEMBERS, LABELS, TEMPERATURE),
    ("probs", uq.softmax(MEMBERS), LABELS, TEMPERATURE),
    ("probs", PROBS.round(3), LABELS, TEMPERATURE),
    ("logits", LOGITS / 2.6 + [0, 3, 0, 0, 0], LABELS, "vector scaling"),
    ("confidence", *uq.top_label(PROBS, LABELS), PLATT),
    ("probs", FLAT, STEPPED, "isotonic calibration"),
    ("logits", np.c_[0 * FLAT, logit(FLAT)], STEPPED, "isotonic calibration"),
]


@pytest.mark.parametrize(("kind", "values", "labels", "choice"), CASES, ids=range(len(CASES)))
def test_the_code_runs_on_the_array_as_given_and_scores_as_the_page_says(
    kind, values, labels, choice
):
    advice, namespace = audit(values, labels, kind).figures["calibrator"], {kind: values}
    assert advice["choice"] == choice
    exec(advice["code"], namespace)
    on_the_page = next(each for each in advice["candidates"] if each["name"] == choice)
    assert uq.nll(namespace["calibrated"], labels) == pytest.approx(on_the_page["nll"], rel=0.02)
    assert uq.ece(namespace["calibrated"], labels) == pytest.approx(on_the_page["ece"], abs=0.02)


@pytest.mark.parametrize("fault", ["rare, log-odds - 2", "rare, too close together"])
def test_a_rare_events_fault_gets_platt_scaling(fault):
    draws = [FAULTY[fault][0](np.random.default_rng(seed)) for seed in range(10)]
    choices = [audit(p, labels).figures["calibrator"]["choice"] for p, labels, _ in draws]
    assert choices.count(PLATT) >= 9


def test_class_weights_get_vector_scaling():
    probs, labels, _ = multiclass(3000, 5, lambda z: z + np.arange(5), 4)(np.random.default_rng(0))
    report = audit(probs, labels)
    assert "Temperature is not enough. Use vector scaling." in repr(report)


def test_a_calibrator_is_judged_on_rows_that_it_has_not_seen():
    stated = np.random.default_rng(0).uniform(0.3, 0.7, 200)
    labels = np.random.default_rng(1).random(200) < stated
    nll = {c["name"]: c["nll"] for c in audit(stated, labels).figures["calibrator"]["candidates"]}
    assert nll["isotonic calibration"] > nll["none"]  # on its own rows it always wins


def test_a_patients_rows_are_never_on_both_sides():
    patient = np.repeat(np.arange(100), 20)
    advice = audit(expit(Z[patient]), EVENTS[patient], clusters=patient).figures["calibrator"]
    nll = {candidate["name"]: candidate["nll"] for candidate in advice["candidates"]}
    assert nll["isotonic calibration"] > nll["none"]  # it would otherwise learn them by heart


def test_a_rare_events_noise_floor_is_not_shown_as_zero():
    probs, labels, _ = FAULTY["rare, log-odds - 2"][0](np.random.default_rng(0))
    shown = repr(audit(probs, labels)).split("would score about ")[1].split()[0]
    assert float(shown) > 0


# Advice is tested by following it: the repair is applied to new data, and those are audited.
REPAIRABLE = {
    "overconfident, 2 classes": binary(4000, lambda z: 2 * z),
    "class bias, 2 classes": binary(4000, lambda z: z + 1),
    "rare event understated": binary(60_000, lambda z: z - 2, **RARE),
    "a step": binary(8000, lambda z: z + 2 * (z > 0)),
    "overconfident, 10 classes": multiclass(4000, 10, lambda z: 1.5 * z),
    "underconfident, 60 classes": multiclass(4000, 60, lambda z: 0.6 * z),
    "class weights": multiclass(6000, 5, lambda z: z + np.arange(5), 4),
    "7 clusters": sites(7, 8000, lambda z: z + 2.5, centre=-3.6),
}


@pytest.mark.parametrize("fault", REPAIRABLE)
def test_following_the_advice_removes_the_fault_and_breaks_no_group(fault):
    rng, still_off = np.random.default_rng(0), 0
    for _ in range(3):
        probs, labels, design = REPAIRABLE[fault](rng)
        report = audit(probs, labels, groups=np.arange(len(labels)) % 3, **design)
        assert "Use " in repr(report)
        # Fewer new examples than the repair had, or its own error of estimation would show.
        new, truth = (each[: len(labels) // 6] for each in REPAIRABLE[fault](rng)[:2])
        after = audit(report.repair.predict_proba(new), truth, groups=np.arange(len(new)) % 3)
        parts = [after.figures["calibrator"]["candidates"][0], *after.figures["groups"]]
        still_off += any(part["off"] for part in parts)
    assert still_off == 0


def three_groups(rng, shifts, n=40_000):
    z, group = rng.normal(-4.2, 1.2, n), rng.integers(0, 3, n)
    return expit(z + np.take(shifts, group)), rng.random(n) < expit(z), np.take(list("abc"), group)


@pytest.mark.parametrize("seed", range(3))
def test_one_faulty_group_is_calibrated_alone_and_the_others_are_left_as_they_are(seed):
    rng = np.random.default_rng(seed)
    p, y, group = three_groups(rng, [0, 0, -1.5])
    report = audit(p, y, groups=group)
    assert "Use " not in repr(report)
    assert "does not fix the group c. Calibrate it separately" in repr(report)
    own = audit(p[group == "c"], y[group == "c"]).repair
    new, truth, group = three_groups(rng, [0, 0, -1.5], 15_000)
    served = np.where(
        group[:, None] == "c", own.predict_proba(new), report.repair.predict_proba(new)
    )
    assert np.array_equal(served[group != "c", 1], new[group != "c"])
    assert audit(served, truth, groups=group).figures["passes"]


def test_a_shared_calibrator_names_the_groups_that_it_leaves_off():
    p, y, group = three_groups(np.random.default_rng(0), [1, 2, 3])
    report = audit(p, y, groups=group)
    assert {"a", "c"} <= set(report.figures["calibrator"]["groups_left_off"])
    assert "Use Platt scaling. The repair does not fix the groups" in repr(report)


def test_the_advice_says_what_it_cannot_fix():
    """With 200 classes there are too few examples for a bias each."""
    raised = multiclass(4000, 200, lambda z: 1.5 * z + 4 * (np.arange(200) == 7))
    words = repr(audit(*raised(np.random.default_rng(0))[:2]))
    assert "even then the model overstates class 7" in words
    levelled = FAULTY["30 classes, runners-up levelled"][0](np.random.default_rng(0))
    assert "No calibrator here fixes this" in repr(audit(*levelled[:2]))


def test_a_small_sample_of_a_rare_event_keeps_its_event_rate():
    """Like boosted trees: far too sharp, with a total that is a little low."""
    draw = binary(800, lambda z: 2 * z + 1.7, centre=-4.2, spread=1.6)
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        p, y, _ = draw(rng)
        repair = audit(p, y).repair
        assert repair.calibrator != TEMPERATURE
        if repair.calibrator != "none":
            ratios.append(repair.predict_proba(p)[:, 1].sum() / y.sum())
    assert len(ratios) >= 10
    assert np.median(np.abs(np.log(ratios))) < 0.15
