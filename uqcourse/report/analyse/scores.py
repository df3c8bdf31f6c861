"""The usual scores, each with an interval, and the points of the reliability diagrams."""

import numpy as np

import uqcourse as uq
from uqcourse import intervals, metrics
from uqcourse._internal.checks import Floats
from uqcourse.intervals import Interval
from uqcourse.report.analyse.answers import Answers
from uqcourse.report.analyse.findings import BinnedError, Curves, Judgement, Point, Scores
from uqcourse.report.analyse.tally import Tally
from uqcourse.report.read.predictions import Predictions
from uqcourse.report.read.sampling import Sampling

TAIL, ECE_BINS = 0.025, 15
RUNS_OF_CELLS, EVENTS_IN_A_POINT = 24, 5


def scores_of(data: Predictions, answers: Answers) -> Scores:
    """Accuracy, ECE, NLL, the Brier score and AURC."""
    binned, sampling = binned_error(answers, repeats=999), answers.sampling
    rows, accuracy = sampling.resampled(len(data)), min(sampling.mean(answers.correct), 1.0)
    ece = uq.interval("ece", answers.stated[rows], answers.happened[rows])
    found = {
        "accuracy": _rate_interval(accuracy, sampling.worth(answers.correct)),
        "ece": _around(binned.ece, ece, _ece_widening(answers, len(answers.stated[rows]))),
    }
    found["ece"] = found["ece"]._replace(high=min(found["ece"].high, 1.0))
    if not data.top_label_only:
        with np.errstate(divide="ignore"):  # a 0 that is no rounding was meant
            is_exact = not (data.are_logits or data.rounding.allowance)
            nll = 0.0 - np.log(answers.given) if is_exact else answers.nll
        found |= {"nll": _mean_loss(nll, sampling), "brier": _mean_loss(answers.brier, sampling)}
    return Scores(
        accuracy=accuracy,
        mean_confidence=sampling.mean(answers.confidence),
        binned=binned,
        nll=found["nll"].value if "nll" in found else None,
        brier=found["brier"].value if "brier" in found else None,
        aurc=uq.aurc(answers.confidence[rows], answers.correct[rows]),
        intervals={name: (score.low, score.high) for name, score in found.items()},
    )


def binned_error(answers: Answers, repeats: int = 199) -> BinnedError:
    """The ECE beside that of simulated calibrated models."""
    stated, happened, sampling = answers.stated, answers.happened, answers.sampling
    rows = sampling.resampled(len(stated))
    test = uq.calibration_test(stated[rows], happened[rows], ECE_BINS, repeats=repeats)
    ece = test.ece
    if sampling.weights is not None:
        bins = metrics.assign_bins(stated, ECE_BINS, "width")[0]
        gaps = np.bincount(bins, sampling.weights * np.subtract(happened, stated, dtype=np.float64))
        ece = float(np.abs(gaps).sum() / len(stated))
    simulated = test.simulated * _ece_widening(answers, len(stated[rows]))
    as_large = np.sum(simulated >= ece - answers.rounding.allowance - 1e-12)
    return BinnedError(ece, float(simulated.mean()), (1 + as_large) / (1 + len(simulated)))


def curves_of(data: Predictions, answers: Answers, verdict: Judgement) -> Curves:
    """The ECE's bins, and the cells of the class that the verdict is about."""
    effect = _ece_widening(answers, len(data)) ** 2
    rows = answers.sampling.resampled(len(data))
    bins = uq.calibration_bins(answers.stated[rows], answers.happened[rows])
    in_bins = np.c_[bins.size, bins.size * bins.confidence, bins.size * bins.accuracy]

    def point(n: float, expected: float, observed: float) -> Point:
        return Point(expected / n, *_rate_interval(min(observed / n, 1), n / effect))

    return Curves(
        binned_class=data.class_names[1] if data.one_column and data.is_binary else None,
        in_bins=tuple(point(*counts) for counts in in_bins * len(data) / bins.size.sum()),
        of_class=tuple(point(*counts) for counts in _runs(verdict.tally)) if verdict.tally else (),
    )


def _runs(tally: Tally) -> list[Floats]:
    """Runs of cells, each with enough events, and enough of the other outcome, to show a rate."""
    cells = np.stack(tally, axis=-1)[0, tally.rows[0] > 0]

    def weight(counts: Floats) -> float:
        n, expected, observed = counts
        return float(max(min(expected, n - expected), min(observed, n - observed)))

    enough = max(EVENTS_IN_A_POINT, sum(map(weight, cells)) / RUNS_OF_CELLS)
    runs: list[Floats] = []
    for cell in cells:
        if runs and weight(runs[-1]) < enough:
            runs[-1] = runs[-1] + cell
        else:
            runs.append(cell)
    return runs


def _rate_interval(rate: float, worth: float) -> Interval:
    n = int(np.clip(round(worth), 1, 10**9))
    return uq.proportion_interval(round(rate * n), n)._replace(value=rate)


def _mean_loss(losses: Floats, sampling: Sampling) -> Interval:
    mean, resampled = sampling.mean(losses), losses[sampling.resampled(len(losses))]
    if np.isinf(mean):
        return Interval(mean, mean, mean)
    effect = sampling.effect(np.nan_to_num(losses - mean, posinf=0))
    widening = (effect * len(resampled) / len(losses)) ** 0.5
    return _around(mean, intervals.mean_loss_interval(resampled, TAIL), widening)


def _ece_widening(answers: Answers, n_resampled: int) -> float:
    """How much more luck there is than resampled examples, taken as independent, would have."""
    effect = answers.sampling.effect(answers.happened - answers.stated, answers.happened)
    return (effect * n_resampled / len(answers.stated)) ** 0.5


def _around(value: float, interval: Interval, widening: float) -> Interval:
    below, above = interval.value - interval.low, interval.high - interval.value
    return Interval(value, max(value - widening * below, 0.0), value + widening * above)
