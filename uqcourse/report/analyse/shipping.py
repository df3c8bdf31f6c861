"""Fits the repair. A guarantee needs rows that the calibrator has not seen, so each gets half."""

import math

import uqcourse as uq
from uqcourse._internal import label_fit
from uqcourse.report.analyse.advice import fitted, sample_of
from uqcourse.report.analyse.candidates import UNCHANGED, option_named
from uqcourse.report.analyse.decisions import ALPHAS, METHODS, TARGET_RISKS, cutoff_of
from uqcourse.report.analyse.findings import Advice
from uqcourse.report.analyse.repair import Repair, level_name
from uqcourse.report.read.form import Form
from uqcourse.report.read.predictions import Predictions

SLACK = 1e-5  # of a limit's odds: more than float32's rounding moves a probability


def repair_of(data: Predictions, advice: Advice | None) -> Repair:
    rows = sample_of(data)
    option, parameters = option_named(advice.choice) if advice else UNCHANGED, {}
    if option is not UNCHANGED:
        half = data.design.of(rows).halves(len(rows))
        parameters, rows = fitted(option, data, rows[half == 0]), rows[half == 1]
    rows = rows[data.design.of(rows).independent_rows(len(rows))]
    probs, labels = option.apply(data.logits(rows), **parameters), data.labels[rows]

    confidence, correct = uq.top_label(probs, labels)
    if data.top_label_only:
        confidence, correct = probs[:, 1], labels == 1
    thresholds = {
        risk: max(uq.risk_threshold(confidence, correct, risk), 0.0) for risk in TARGET_RISKS
    }
    cutoffs = {}
    for method in () if data.top_label_only else METHODS:
        fits = label_fit.named(method, seed=0).fit_of_true_labels(probs, labels)
        cutoffs[method] = _storable({alpha: cutoff_of(fits, alpha) for alpha in ALPHAS})
    return Repair(
        form=Form.of(data),
        calibrator=option.name,
        parameters=parameters,
        thresholds=_storable(thresholds),
        cutoffs=cutoffs,
    )


def _storable(by_level: dict[float, float]) -> dict[str, float | None]:
    """JSON has no infinity. Many rows may tie at a limit, and must pass it in any precision."""
    return {
        level_name(level): limit - SLACK * limit * (1 - limit) if math.isfinite(limit) else None
        for level, limit in by_level.items()
    }
