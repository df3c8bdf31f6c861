"""Gives a repair its thresholds and sets, and measures what they do on the audited examples."""

import math
from dataclasses import replace

import numpy as np

import uqcourse as uq
from uqcourse._internal import blocks
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.conformal import conformity, draws, ranked_score, sets_from_cutoff
from uqcourse.intervals import rate_upper_bound
from uqcourse.report.analyse.findings import ClassRate, Decisions, Sets, Threshold
from uqcourse.report.read.names import Categories
from uqcourse.report.read.predictions import Predictions
from uqcourse.report.read.sampling import Sampling
from uqcourse.report.repair import METHODS, Repair

TARGET_RISKS = (0.01, 0.02, 0.05, 0.1, 0.2)
ALPHAS = (0.1, 0.05, 0.01)
SETS_SHOWN = (("lac", False), ("aps", False), ("lac", True))  # method, and class-conditional
SLACK = 1e-5  # of a limit's odds: more than float32's rounding moves a probability
SIZED_VALUES, FEWEST_SIZED_ROWS = 500_000, 1_000  # a sample shows how large the sets are
CURVE_POINTS, CLEARLY_LOWER = 150, 0.97


def with_thresholds_and_sets(
    repair: Repair, data: Predictions, held_out: Ints, original: Floats
) -> tuple[Repair, Decisions]:
    """Sets the limits on `held_out`, which no fit saw. `original` is the model's confidence."""
    rngs = {method: np.random.default_rng(0) for method in METHODS if not data.top_label_only}
    confidence, correct = np.empty_like(original), np.empty(len(data), bool)
    fits: dict[str, Floats] = {method: np.empty(len(data)) for method in rngs}  # of true labels
    for rows in blocks.row_blocks(len(data), data.n_classes):
        probs, labels = repair.calibrated(data, rows), data.labels[rows]
        said = np.ones_like(labels) if data.top_label_only else probs.argmax(axis=1)
        confidence[rows], correct[rows] = probs[np.arange(len(said)), said], said == labels
        for method, rng in rngs.items():
            fits[method][rows] = conformity(probs, labels, draws(len(probs), method, rng))

    # A calibrator can make the ranking of answers worse. Its own examples show whether it did.
    seen = np.setdiff1d(np.arange(len(data)), held_out, assume_unique=True)
    areas = [uq.aurc(c[seen], correct[seen]) for c in (original, confidence) if len(seen)]
    if areas and areas[0] < CLEARLY_LOWER * areas[1]:
        repair, confidence = replace(repair, abstains_by="original"), original
    thresholds = _thresholds(confidence[held_out], correct[held_out], data.sampling.of(held_out))
    cutoffs = {method: _cutoffs(fit, held_out, data.sampling) for method, fit in fits.items()}
    by_class = {method: _class_cutoffs(fit, held_out, data) for method, fit in fits.items()}
    repair = replace(repair, thresholds=thresholds, cutoffs=cutoffs, class_cutoffs=by_class)

    counted = data.sampling.resampled(len(data))
    coverage, risk, _ = uq.risk_coverage(confidence[counted], correct[counted])
    shown = np.unique(np.searchsorted(coverage, np.linspace(0, 1, CURVE_POINTS + 1)[1:] - 1e-12))
    curve = tuple(zip(coverage[shown].tolist(), risk[shown].tolist(), strict=True))
    answers = tuple(_answers(repair, data, confidence, correct, target) for target in TARGET_RISKS)
    sets = _sets(repair, data, fits, correct) if fits else None
    return repair, Decisions(repair.abstains_by, answers, sets, curve)


def _thresholds(confidence: Floats, correct: Bools, sampling: Sampling) -> dict[str, float | None]:
    if not sampling.is_plain:  # keep only as many examples as they are worth
        typical_mistake = np.median(confidence[~correct]) if not correct.all() else 0
        mistakes = (~correct, ~correct & (confidence >= typical_mistake))
        worth = min(sampling.worth(each, tail=0.05) for each in mistakes)
        rows = sampling.spaced(np.lexsort((confidence, correct)), min(worth, len(correct)))
        confidence, correct = confidence[rows], correct[rows]
    found = {target: uq.risk_threshold(confidence, correct, target) for target in TARGET_RISKS}
    return {f"{target:g}": _storable(max(limit, 0.0)) for target, limit in found.items()}


def _cutoffs(fit: Floats, rows: Ints, sampling: Sampling) -> dict[str, float | None]:
    fit = fit[rows]
    if len(rows) and not sampling.is_plain:
        own = sampling.of(rows)
        worth = own.worth(fit <= np.quantile(fit, max(ALPHAS)), tail=0.05)
        fit = fit[own.spaced(np.argsort(fit), min(worth, len(fit)))]
    return {f"{alpha:g}": _storable(-ranked_score(-fit, alpha)) for alpha in ALPHAS}


def _class_cutoffs(fit: Floats, rows: Ints, data: Predictions) -> dict[str, list[float | None]]:
    labels = data.labels[rows].astype(np.min_scalar_type(data.n_classes))  # small types sort fast
    ends = np.bincount(labels, minlength=data.n_classes).cumsum()
    by_class = np.split(rows[np.argsort(labels, kind="stable")], ends[:-1])
    each = [_cutoffs(fit, own, data.sampling) for own in by_class]
    return {alpha: [cutoffs[alpha] for cutoffs in each] for alpha in each[0]}


def _storable(limit: float) -> float | None:
    """JSON has no infinity. Many examples may tie at a limit, and must pass it in any precision."""
    return limit - SLACK * abs(limit * (1 - limit)) if math.isfinite(limit) else None


def _answers(
    repair: Repair, data: Predictions, confidence: Floats, correct: Bools, target: float
) -> Threshold:
    threshold, truth = repair.thresholds[f"{target:g}"], data.true_classes
    answered = confidence >= (np.inf if threshold is None else threshold)
    coverage = data.sampling.mean(answered)
    risk = data.sampling.mean(answered & ~correct) / coverage if coverage else None
    least_right = _worst_class(correct, truth, answered) if truth and coverage else None
    return Threshold(target, threshold, coverage, risk, least_right)


def _sets(
    repair: Repair, data: Predictions, fits: dict[str, Floats], correct: Bools
) -> tuple[Sets, ...]:
    n_sized = min(len(data), max(SIZED_VALUES // data.n_classes, FEWEST_SIZED_ROWS))
    counted = np.arange(len(data))[data.sampling.resampled(len(data))]
    sized = np.random.default_rng(0).choice(counted, n_sized, replace=False)
    probs = repair.calibrated(data, sized)
    truth, found = Categories(data.labels, data.class_names), []
    for method, class_conditional in SETS_SHOWN:
        for alpha in ALPHAS:
            least_fit = repair.least_fit(method, alpha, class_conditional)
            size = sets_from_cutoff(probs, draws(n_sized, method, 0), cutoff=least_fit).sum(axis=1)
            covered = fits[method] >= (least_fit[data.labels] if class_conditional else least_fit)
            covered |= correct & (method == "aps")  # its sets always hold the top label
            measured = size.mean(), data.sampling.mean(covered), np.mean(size == 1)
            worst = _worst_class(covered, truth, slice(None))
            found.append(Sets(method, class_conditional, alpha, *measured, worst))
    return tuple(found)


def _worst_class(succeeded: Bools, truth: Categories, rows: Bools | slice) -> ClassRate:
    """A guarantee on average can fail a class entirely. One unlucky example is not the worst."""
    n = np.bincount(truth.codes[rows])
    hits = np.bincount(truth.codes[rows], succeeded[rows]).astype(int)
    worst = int(np.argmin(rate_upper_bound(hits, n, 0.05) + np.where(n == 0, 1, 0)))
    return ClassRate(truth.names[worst], int(hits[worst]), int(n[worst]))
