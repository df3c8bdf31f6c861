"""Are the probabilities off, and in which way? Or are there too few data to tell?"""

from typing import NamedTuple

import numpy as np
import scipy

from uqcourse._internal.checks import Bools, Floats
from uqcourse.report.analyse import evidence
from uqcourse.report.analyse.answers import Answers
from uqcourse.report.analyse.findings import ClassCount, Fault, Judgement
from uqcourse.report.analyse.tally import N_CELLS, Tally, cells_of, tally_of, tally_one_event
from uqcourse.report.read.predictions import Predictions

FALSE_ALARMS = 0.01  # how often a calibrated model may be accused
# With more than two classes, three families of forecasts share those false alarms.
TOP_LABEL_SHARE, CLASSES_SHARE, RUNNERS_UP_SHARE = 0.5, 0.4, 0.1
TAIL_SHARE = evidence.COX_SHARE / 2  # of a test's false alarms, in each direction
CLASSES_SHOWN = 8
# A sample of one class usually lacks its most surprising examples, and so understates its luck.
SAMPLED_CLASS_MARGIN = 1.4
OF_TOP_LABEL = (Fault.OVERCONFIDENT, Fault.UNDERCONFIDENT)  # stated too high, or too low


class Tested(NamedTuple):
    """Some forecasts, and the evidence against them."""

    counted: Tally
    forgiven: Tally  # for rounding, and shrunk for clusters
    found: evidence.Significance

    @property
    def corrected(self) -> Floats:
        """Each line's p-value, times the number of lines that were tried."""
        return self.found.p_value * self.counted.rows.any(axis=1).sum()


def verdict_on(data: Predictions, answers: Answers, level: float = FALSE_ALARMS) -> Judgement:
    """Judges a binary model by its event, and any other by its top label and by each class."""
    stated, happened = answers.confidence, answers.correct
    if answers.event is not None:
        stated, happened = answers.event, answers.labels == data.event
    tally = tally_one_event(stated, happened, answers.sampling.weights, answers.rounding)
    effect = _effect_on_test(stated, happened, answers, level)
    main = _test(tally, answers, effect)
    p_value = float(main.found.p_value[0])
    if answers.event is not None:
        fault, shown = _binary_fault(main, level), tally
        counts = [_count(tally, data.class_names[data.event], p_value <= level)]
    elif answers.said is None:
        fault, shown, counts = _by_direction(main, level), None, []
    else:
        fault, p_value, shown, counts = _judge_classes(answers, main, effect, level)
    more_data = None
    if p_value > level:
        more_data = evidence.more_data_needed(main.forgiven)
        fault = Fault.UNKNOWN if more_data else Fault.NONE
    about = counts[0].name if counts else ""
    return Judgement(fault, p_value, tally.worst_range(), more_data, about, tuple(counts), shown)


def by_predicted_class(answers: Answers, level: float = FALSE_ALARMS) -> Tested:
    """Tests the top label's confidence, with a line for each predicted class."""
    assert answers.said
    said, n_classes, sampling = answers.said.codes, len(answers.said.names), answers.sampling
    confidence, correct = answers.confidence, answers.correct
    place = said * N_CELLS + cells_of(confidence, answers.rounding)
    tally = tally_of(place, n_classes, confidence, correct, sampling.weights)
    effects, tail = np.ones(n_classes), level * CLASSES_SHARE * TAIL_SHARE / n_classes
    for k in () if sampling.is_plain else np.unique(said):
        rows = np.flatnonzero(said == k)
        effects[k] = sampling.of(rows).effect(correct[rows] - confidence[rows], correct[rows], tail)
        # `of` rescales the weights to average 1, and the tally does not.
        effects[k] *= 1 if sampling.weights is None else max(sampling.weights[rows].mean(), 1e-9)
    return _test(tally, answers, effects)


def _judge_classes(
    answers: Answers, top: Tested, top_effect: float, level: float
) -> tuple[Fault, float, Tally | None, list[ClassCount]]:
    assert answers.said
    p_runners_up = 1.0
    if answers.by_class is None:  # only the top label is known
        classes = by_predicted_class(answers, level)
    else:
        tail = level * CLASSES_SHARE * TAIL_SHARE / len(answers.said.names)
        effects = np.maximum(answers.sampling.cautious(answers.class_effects, tail), top_effect)
        classes = _test(answers.by_class, answers, effects)
        p_runners_up = _test_runners_up(answers, answers.by_class, effects.max()) / RUNNERS_UP_SHARE
    p_classes = classes.corrected / CLASSES_SHARE
    p_value = float(min(top.found.p_value[0] / TOP_LABEL_SHARE, p_classes.min(), p_runners_up, 1))

    is_off, gains = p_classes <= level, classes.found.gain
    top_is_off = top.found.p_value[0] <= 5 * level  # less will do, once a fault is certain
    fault = _by_direction(top, level) if top_is_off else Fault.BEYOND_TOP_LABEL
    if is_off.any():
        shift_gain, shift = evidence.refit(classes.forgiven, with_stretch=False)
        shifted = int(np.argmax(np.where(is_off, shift_gain, -1)))
        # A class is to blame if its shift explains more than the other account of the fault does.
        if shift_gain[shifted] > (top.found.gain[0] if top_is_off else gains[shifted] / 2):
            fault = Fault.UNDERSTATES if shift[shifted, 0] > 0 else Fault.OVERSTATES
            gains = shift_gain
    order = np.lexsort((-gains, ~is_off))[:CLASSES_SHOWN].tolist()
    names = answers.said.names
    counts = [_count(classes.counted.lines([k]), names[k], bool(is_off[k])) for k in order]
    return fault, p_value, classes.counted.lines(order[:1]), counts


def _binary_fault(tested: Tested, level: float) -> Fault:
    shift_gain, shift = evidence.refit(tested.forgiven, with_stretch=False)
    found = tested.found
    if found.gain[0] <= found.misfit[0] / 2:  # no shift or stretch explains it
        return _by_direction(tested, level, (Fault.OVERSTATES, Fault.UNDERSTATES))
    if shift_gain[0] > found.gain[0] / 2:
        return Fault.UNDERSTATES if shift[0, 0] > 0 else Fault.OVERSTATES
    return Fault.UNDERCONFIDENT if found.stretch[0] > 0 else Fault.OVERCONFIDENT


def _by_direction(tested: Tested, level: float, words: tuple[Fault, ...] = OF_TOP_LABEL) -> Fault:
    """Names a direction only if the totals show it, so that the words agree with the counts."""
    tally, found = tested.forgiven, tested.found
    surplus = tally.expected - tally.observed
    clear = surplus[np.abs(surplus) > 2 * np.sqrt(tally.variance)]
    over, under = clear.clip(min=0).sum(), -clear.clip(max=0).sum()
    both_are_real = max(found.p_too_few[0], found.p_too_many[0]) <= level
    is_ragged = found.gain[0] < found.misfit[0] / 2
    if (both_are_real or is_ragged) and min(over, under) > max(over, under) / 5:
        return Fault.BOTH
    if abs(surplus.sum()) <= 2 * np.sqrt(tally.variance.sum()):
        return Fault.IN_PART
    return words[0] if surplus.sum() > 0 else words[1]


def _test_runners_up(answers: Answers, by_class: Tally, effect: float) -> float:
    """All the probabilities but each example's largest, which shows what no one rare class can."""
    cell, weights = cells_of(answers.confidence, answers.rounding), answers.sampling.weights
    top = tally_of(cell, 1, answers.confidence, answers.correct, weights)
    return float(_test(by_class.pooled_without(top), answers, effect).found.p_value[0])


def _test(tally: Tally, answers: Answers, effect: Floats | float) -> Tested:
    forgiven = tally.forgiving(answers.rounding)
    effect = effect * (SAMPLED_CLASS_MARGIN if answers.sampling.weighted_by_label else 1)
    found = evidence.weigh(forgiven, effect, max(answers.sampling.unit_sizes.max(), 1))
    return Tested(tally, forgiven.shrunk(effect), found)


def _effect_on_test(stated: Floats, happened: Bools, answers: Answers, level: float) -> float:
    """The larger of the design effects for a shift and for a stretch of the log-odds."""
    sampling = answers.sampling
    if sampling.is_plain:
        return 1.0
    residuals, log_odds = happened - stated, scipy.special.logit(stated.clip(1e-6, 1 - 1e-6))
    variance = stated * (1 - stated) + 1e-12
    log_odds -= sampling.mean(variance * log_odds) / max(sampling.mean(variance), 1e-300)
    return max(sampling.effect(residuals * x, happened, level * TAIL_SHARE) for x in (1, log_odds))


def _count(line: Tally, name: str, off: bool) -> ClassCount:
    rows, expected, observed = (float(each.sum()) for each in line)
    seen = int(observed) if observed.is_integer() else observed
    return ClassCount(name, round(rows), expected, seen, off, line.worst_range())
