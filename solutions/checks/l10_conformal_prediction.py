"""The tasks of lecture 10."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

import uqcourse as uq
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice

# Every alpha below is a binary fraction, so no way of computing the rank meets rounding error.


def _size_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[1, 0], [1, 0], [1, 1], [0, 0]], bool), np.array([0, 1, 1, 0])
    yield np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]], bool), np.array([1, 0, 0])
    yield rng.random((200, 5)) < 0.3, rng.integers(5, size=200)


def _by_size(sets: Bools, labels: Ints, unseen: float = np.nan) -> Floats:
    sizes, hit = sets.sum(axis=1), sets[np.arange(len(labels)), labels]
    groups = [hit[sizes == size] for size in range(sets.shape[1] + 1)]
    return np.array([group.mean() if len(group) else unseen for group in groups])


def _share_of_all_rows(sets: Bools, labels: Ints) -> Floats:
    counts = np.bincount(sets.sum(axis=1), minlength=sets.shape[1] + 1)
    return _by_size(sets, labels) * counts / len(labels)


def _coverage_by_size(sets: Bools, labels: Ints) -> Floats:
    return _by_size(sets, labels)


COVERAGE_BY_SIZE = Task(
    name="coverage_by_size",
    title="The coverage for each set size",
    points=1,
    inputs=_size_inputs,
    reference=_coverage_by_size,
    mistakes=(
        Mistake(
            partial(_by_size, unseen=0.0),
            "That is what comes out when a size that never occurs gets 0, which reads as always "
            "wrong. Give NaN.",
        ),
        Mistake(
            lambda sets, labels: _by_size(sets, labels)[:-1],
            "That is what comes out when the largest size is left out. A set can hold all K "
            "labels, so there are K + 1 sizes.",
        ),
        Mistake(
            lambda sets, labels: _by_size(sets, labels)[1:],
            "That is what comes out when you leave out size 0. Empty sets happen, and each of "
            "them is a miss.",
        ),
        Mistake(
            lambda sets, labels: _by_size(sets, labels)[: sets.sum(axis=1).max() + 1],
            "That is what comes out when you stop at the largest size that occurs. Go on to K, "
            "with NaN for the rest.",
        ),
        Mistake(
            _share_of_all_rows,
            "That is what comes out when you divide by all N examples. Divide by the number of "
            "examples whose set has that size.",
        ),
        Mistake(
            lambda sets, labels: np.append(np.nan, _coverage_by_size(sets, labels)[1:]),
            "That is what comes out when you give NaN for size 0 even where empty sets occur. "
            "Each of them is a miss.",
        ),
        Mistake(
            lambda sets, y: np.bincount(sets.sum(axis=1), minlength=sets.shape[1] + 1) / len(y),
            "That is how often each size occurs. Among the sets of that size, how many hold the "
            "label?",
        ),
        Mistake(
            lambda sets, labels: _by_size(sets, labels)[np.unique(sets.sum(axis=1))],
            "That is what comes out when you skip the sizes that do not occur, so an entry's "
            "place no longer tells its size.",
        ),
    ),
    hints=(
        "Work out two things for each example: its set's size, and whether the label is in it.",
        "These are `sets.sum(axis=1)` and `sets[np.arange(len(labels)), labels]`. Average "
        "the second over the examples of each size.",
    ),
    praise="The guarantee is for all sets together. Check it for the sizes on which you will act.",
)

ACCURATE_MODEL = choice(
    name="sets_of_an_accurate_model",
    title="Predict: the sets of a very accurate model",
    answer="c",
    explanations={
        "a": "That would be so if the top label were always kept, as in the package's APS. LAC "
        "keeps a label only if it passes the threshold, which is set so that 10% of true "
        "labels fail.",
        "b": "Second labels would raise the coverage, and the top label alone already gives more "
        "than was asked for. The threshold has to move the other way.",
        "c": "LAC misses as often as α allows. The model makes too few mistakes for that, so the "
        "least confident inputs get nothing. Choose α below the error rate, or keep the top "
        "label.",
        "d": "The coverage is right. But if every set held the top label, it would be 99%. "
        "Where do the other misses come from?",
    },
    hints=(
        "Without ties, the coverage is r / (n + 1): hardly more than 1 − α.",
        "What coverage would you get if every set held at least the top label?",
    ),
)


def _hospital_inputs(rng: np.random.Generator) -> Cases:
    yield np.arange(1, 8) / 10, np.zeros(7, int), 1, 0.25
    yield np.array([0.4, 0.9, 0.1, 0.3, 0.7, 0.2]), np.array([0, 1, 0, 0, 1, 0]), 2, 0.25
    # Hospitals 1 and 3 have no rows.
    yield np.array([0.4, 0.9, 0.1, 0.3, 0.7, 0.2]), np.array([0, 2, 0, 0, 2, 2]), 4, 0.25
    for alpha in (0.125, 0.0625):
        hospital = rng.permutation(np.repeat(np.arange(4), [90, 41, 15, 5]))
        yield rng.beta(1 + hospital, 4), hospital, 4, alpha


def _in_each_hospital(rule: Callable[[Floats, float], float]) -> Callable[..., list[float]]:
    def thresholds(scores: Floats, hospital: Ints, n_hospitals: int, alpha: float) -> list[float]:
        return [rule(scores[hospital == h], alpha) for h in range(n_hospitals)]

    return thresholds


def _ranked(
    scores: Floats, alpha: float, newcomers: int = 1, shift: int = 0, capped: bool = False
) -> float:
    rank = math.ceil((len(scores) + newcomers) * (1 - alpha)) + shift
    if rank > len(scores):
        return float(scores.max()) if capped else math.inf
    return float(np.sort(scores)[rank - 1])


def _thresholds(scores: Floats, hospital: Ints, n_hospitals: int, alpha: float) -> list[float]:
    groups = [scores[hospital == h] for h in range(n_hospitals)]
    return [uq.conformal_quantile(own, alpha) if len(own) else math.inf for own in groups]


def _has_an_empty_hospital(scores: Floats, hospital: Ints, n_hospitals: int, alpha: float) -> bool:
    return len(np.unique(hospital)) < n_hospitals


def _never_the_largest(scores: Floats, alpha: float) -> float:
    threshold = _ranked(scores, alpha)
    return threshold if np.any(scores > threshold) else math.inf


HOSPITAL_THRESHOLDS = Task(
    name="hospital_thresholds",
    title="Bug hunt: a threshold for each hospital",
    points=2,
    inputs=_hospital_inputs,
    reference=_thresholds,
    may_raise=_has_an_empty_hospital,  # as uq.conformal_quantile does when it has no rows
    mistakes=(
        Mistake(
            _in_each_hospital(partial(_ranked, shift=1, capped=True)),
            "That is what comes out when both bugs are still there. The threshold is one score "
            "too high, and a hospital with too few examples gets one that cannot keep the "
            "guarantee.",
        ),
        Mistake(
            _in_each_hospital(partial(_ranked, capped=True)),
            "That is what comes out when a hospital with too few examples still gets its largest "
            "score, which covers only n / (n + 1). What threshold is safe?",
        ),
        Mistake(
            _in_each_hospital(partial(_ranked, shift=1)),
            "That is what comes out when you take one score too high. Ranks count from 1, and "
            "numpy counts from 0.",
        ),
        Mistake(
            _in_each_hospital(_never_the_largest),
            "That is what comes out when you give up one rank too soon. At rank n, the largest "
            "score is the threshold.",
        ),
        Mistake(
            _in_each_hospital(partial(_ranked, newcomers=0)),
            "That is what comes out when the rank uses n in place of n + 1. The n + 1 was right: "
            "the new patient takes up a place in the ranking too.",
        ),
        Mistake(
            _in_each_hospital(lambda scores, alpha: float(np.quantile(scores, 1 - alpha))),
            "That is the ordinary quantile, which interpolates and covers too little.",
        ),
        Mistake(
            lambda s, place, n, alpha: [_ranked(s[place == h], alpha) for h in np.unique(place)],
            "That is what comes out when you skip a hospital that has no examples, so later "
            "hospitals get the wrong thresholds. Go through `range(n_hospitals)`.",
        ),
        Mistake(
            lambda s, hospital, n, alpha: _thresholds(s, hospital, hospital.max() + 1, alpha),
            "That is what comes out when you stop at the last hospital that has examples. Each of "
            "the `n_hospitals` needs a threshold.",
        ),
        Mistake(
            _in_each_hospital(lambda scores, alpha: _ranked(scores, alpha) if len(scores) else 0),
            "That is what comes out when a hospital without examples gets 0, which covers nobody. "
            "It has too few examples: give `np.inf`.",
        ),
        Mistake(
            _in_each_hospital(
                lambda s, a: (
                    math.inf if _ranked(s, a) == math.inf else _ranked(s, a, shift=1, capped=True)
                )
            ),
            "That is what comes out when the threshold is one score too high. Where is rank 1 in "
            "a numpy array?",
        ),
        Mistake(
            lambda s, hospital, n, alpha: [_ranked(s, alpha)] * n,
            "That is what comes out when every hospital gets the threshold of all the examples "
            "together. That guarantees nothing for any one of them.",
        ),
    ),
    hints=(
        "By hand: with seven scores and α = 0.25, which one is the threshold? Which do they take?",
        "Now try two scores. Can either of them guarantee 75%?",
        "Take `own[rank - 1]` if `rank <= len(own)`, and `np.inf` otherwise.",
    ),
    praise="One bug made the sets too large. The other broke the guarantee for the smallest "
    "hospital.",
    forbidden=(uq.conformal_quantile,),
)


def _p_value_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.1, 0.6, 0.3, 0.8]), np.array([[0.2, 0.9]])
    yield np.array([0.5, 0.5, 0.25]), np.array([[0.5, 0.75], [0.0, 0.25]])
    yield rng.random(60).round(2), rng.random((20, 4)).round(2)


def _as_bad(cal_scores: Floats, scores: Floats) -> Ints:
    return (cal_scores >= scores[..., None]).sum(axis=-1)


def _p_values(cal_scores: Floats, scores: Floats) -> Floats:
    return (1 + _as_bad(cal_scores, scores)) / (1 + len(cal_scores))


LABEL_P_VALUES = Task(
    name="label_p_values",
    title="A conformal p-value for each label",
    points=2,
    inputs=_p_value_inputs,
    reference=_p_values,
    mistakes=(
        Mistake(
            lambda cal, scores: _as_bad(cal, scores) / len(cal),
            "That is what comes out when you rank among the n calibration scores alone. The "
            "candidate is one of n + 1.",
        ),
        Mistake(
            lambda cal, scores: _as_bad(cal, scores) / (1 + len(cal)),
            "That is what comes out when the numerator lacks its 1. The candidate's score is at "
            "least as large as itself, so it counts in the numerator too.",
        ),
        Mistake(
            lambda cal, scores: (1 + (cal > scores[..., None]).sum(axis=-1)) / (1 + len(cal)),
            "That is what comes out when you leave out ties. They count as at least as large, or "
            "coverage would be lost.",
        ),
        Mistake(
            lambda cal, scores: _p_values(-cal, -scores),
            "That is what comes out when you count the smaller scores. A large score is a bad "
            "fit, and needs a small p-value.",
        ),
        Mistake(
            lambda cal, scores: _as_bad(cal, scores) + 1 / (1 + len(cal)),
            "That is what comes out when only the 1 is divided by n + 1, so your p-values can "
            "exceed 1. Are brackets missing?",
        ),
        Mistake(
            lambda cal, scores: (1 + _as_bad(cal, scores)) / len(cal),
            "That is what comes out when the candidate counts in your numerator, but not in your "
            "denominator. Among how many scores is it ranked?",
        ),
        Mistake(
            lambda cal, scores: (cal > scores[..., None]).mean(axis=-1),
            "That is what comes out when you count only the larger calibration scores. Ties count "
            "too, and so does the candidate itself, in the numerator and the denominator.",
        ),
        Mistake(
            lambda cal, scores: (cal <= scores[..., None]).mean(axis=-1),
            "That is what comes out when you count the smaller scores, but a bad fit needs a "
            "small p-value. And the candidate is one of n + 1, in the numerator and the "
            "denominator.",
        ),
    ),
    hints=(
        "For one score s, count `cal_scores >= s`. What does the candidate itself add?",
        "`cal_scores >= scores[:, :, None]` has shape (N, K, n). Sum over its last axis.",
    ),
    praise="Keeping the labels whose p-value exceeds α gives the conformal set, for every α.",
)


def _list_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4], [0.3, 0.1, 0.4, 0.2]])
    for alpha in (0.5, 0.25, 0.125):
        yield probs, np.array([0, 2, 3]), alpha
    yield probs, np.array([0, 2, 1]), 0.125  # too few rows, and none has the last class
    for n, alpha in [(20, 0.125), (40, 0.0625), (60, 0.25)]:
        logits, labels = uq.datasets.simulated_logits(n, 1, 100, spread=1, seed=rng)
        yield uq.softmax(logits), labels, alpha
    logits, labels = uq.datasets.convnet_logits("validation", int(rng.integers(1000)))
    jitter = rng.normal(0, 1e-6, logits.shape[1:])  # the stored logits are rounded, and can tie
    yield uq.softmax(logits[rng.integers(len(logits))] + jitter), labels, 1 / 128


def _positions(probs: Floats, labels: Ints) -> Floats:
    return 1.0 + (probs > probs[np.arange(len(labels)), labels, None]).sum(axis=1)


def _list_length(cal_probs: Floats, cal_labels: Ints, alpha: float) -> int:
    length = uq.conformal_quantile(_positions(cal_probs, cal_labels), alpha)
    return int(min(length, cal_probs.shape[1]))


def _argsort_as_rank(cal_probs: Floats, cal_labels: Ints, alpha: float) -> float:
    places = np.argsort(-cal_probs, axis=1)[np.arange(len(cal_labels)), cal_labels] + 1
    return min(uq.conformal_quantile(places, alpha), cal_probs.shape[1])


FIXED_LIST_LENGTH = Task(
    name="fixed_list_length",
    title="Prediction sets of one fixed size",
    points=2,
    inputs=_list_inputs,
    reference=_list_length,
    mistakes=(
        Mistake(
            lambda p, y, alpha: min(uq.conformal_quantile(_positions(p, y) - 1, alpha), p.shape[1]),
            "That is what comes out when your positions count from 0. A label in first place "
            "needs a list of length 1.",
        ),
        Mistake(
            lambda p, y, alpha: uq.conformal_quantile(_positions(p, y), alpha),
            "That is what comes out when the length can be infinite. With too few examples the "
            "threshold is infinite, but a list of all K labels is enough.",
        ),
        Mistake(
            lambda p, y, alpha: _ranked(_positions(p, y), alpha, newcomers=0),
            "That length covers 1 − α of the calibration examples. For a new example, rank "
            "among n + 1.",
        ),
        Mistake(
            lambda p, y, alpha: _list_length(-p, y, alpha),
            "That is what comes out when you count positions from the least probable label. The "
            "list starts at the most.",
        ),
        Mistake(
            lambda p, y, alpha: (
                y.max() + 1 if len(y) + 1 < 1 / alpha else _list_length(p, y, alpha)
            ),
            "That is what comes out when the longest list counts only the labels that occur. The "
            "full list holds all `cal_probs.shape[1]` labels, even those that no calibration "
            "example has.",
        ),
        Mistake(
            _argsort_as_rank,
            "That is what comes out when one `argsort` is read as each class's place. `argsort` "
            "says which class is in each place, and not the place of each class. A second "
            "`argsort` turns one into the other.",
        ),
        Mistake(
            lambda p, y, alpha: np.quantile(_positions(p, y), 1 - alpha),
            "That is the ordinary quantile of the positions, which interpolates and forgets the "
            "new example's place in the ranking.",
        ),
        Mistake(
            lambda p, y, alpha: (
                1 + np.sum(np.sort(p)[:, ::-1].cumsum(axis=1).mean(axis=0) < 1 - alpha)
            ),
            "That is what comes out when you add up the model's probabilities until they reach 1 "
            "− α, which trusts the model. A guarantee has to come from the labels.",
        ),
    ),
    hints=(
        "Any score will do for conformal prediction. Which is at most L exactly when the true "
        "label is among the top L?",
        "Score each example by its true label's position, and take the conformal quantile "
        "of those.",
        "With `own` the true label's probability, that is `1 + (cal_probs > own[:, None]).sum(1)`.",
    ),
    praise="You designed a score of your own, and the guarantee came with it.",
)


def _weighted_inputs(rng: np.random.Generator) -> Cases:
    scores = np.array([0.3, 0.1, 0.9, 0.5])
    yield scores, np.array([1.0, 4.0, 1.0, 1.0]), 1.0, 0.25
    yield scores, np.array([1.0, 1.0, 3.0, 1.0]), 4.0, 0.25
    yield scores, np.array([2.0, 4.0, 1.0, 0.5]), 0.5, 0.25
    for alpha in (0.25, 0.125, 0.0625):
        scores = rng.random(80)
        yield scores, rng.exponential(0.2 + 3 * scores), float(rng.uniform(2, 6)), alpha


def _weighted(scores: Floats, weights: Floats, new_weight: float, alpha: float) -> float:
    order = scores.argsort()
    enough = weights[order].cumsum() >= (1 - alpha) * (weights.sum() + new_weight)
    return float(scores[order][enough.argmax()]) if enough.any() else math.inf


def _smallest_when_none(scores: Floats, weights: Floats, new_weight: float, alpha: float) -> float:
    threshold = _weighted(scores, weights, new_weight, alpha)
    return float(scores.min()) if threshold == math.inf else threshold


WEIGHTED_THRESHOLD = Task(
    name="weighted_threshold",
    title="Conformal prediction under a known shift",
    points=3,
    inputs=_weighted_inputs,
    reference=_weighted,
    mistakes=(
        Mistake(
            lambda scores, weights, new, alpha: _weighted(scores, weights, 0, alpha),
            "That is what comes out when the newcomer's weight is missing from the total. It "
            "plays the part of the + 1.",
        ),
        Mistake(
            lambda scores, weights, new, alpha: _weighted(np.sort(scores), weights, new, alpha),
            "That is what comes out when you sort the scores but leave the weights where they "
            "were, so the pairs are broken.",
        ),
        Mistake(
            lambda s, weights, new, alpha: min(_weighted(s, weights, new, alpha), s.max()),
            "That is what comes out when a score is returned even if none is safe. When all the "
            "calibration examples together weigh too little, no score is safe: give inf.",
        ),
        Mistake(
            _smallest_when_none,
            "That is what comes out when the smallest score is returned where none is large "
            "enough. `argmax` gives 0 when nothing is True. Give inf.",
        ),
        Mistake(
            lambda scores, weights, new, alpha: _weighted(scores, weights, new, alpha - 1e-12),
            "That is what comes out when the weight has to exceed 1 − α. Reaching it is enough.",
        ),
        Mistake(
            lambda scores, weights, new, alpha: uq.conformal_quantile(scores, alpha),
            "That is the unweighted threshold. Add up weights where you used to count examples.",
        ),
        Mistake(
            lambda s, w, new, alpha: _weighted(s, w, new, alpha + new / (w.sum() + new)),
            "That is what comes out when you count the newcomer's weight as covered from the "
            "start. Its score is unknown, so assume the worst: it comes last.",
        ),
        Mistake(
            lambda scores, weights, new, alpha: _weighted(scores, weights, 1, alpha),
            "That is what comes out when you give the newcomer a weight of 1, as in the "
            "unweighted rule. It has a weight of its own.",
        ),
        Mistake(
            lambda scores, weights, new, alpha: uq.conformal_quantile(scores * weights, alpha),
            "That is what comes out when you multiply the scores by the weights. A weight says "
            "how much an example counts, and leaves its score alone.",
        ),
    ),
    hints=(
        "With all weights 1 you should get the conformal quantile. What replaces r, and n + 1?",
        "Sort the scores, put the weights in the same order, and take their running sum.",
        "Find the first place where that sum reaches `(1 - alpha) * (weights.sum() + new_weight)`.",
    ),
    praise="The guarantee is now as good as your weights, and very unequal weights act like a "
    "smaller sample.",
)

ASSIGNMENT = Assignment(
    name="10_conformal_prediction",
    title="Conformal prediction",
    tasks=(
        COVERAGE_BY_SIZE,
        ACCURATE_MODEL,
        HOSPITAL_THRESHOLDS,
        LABEL_P_VALUES,
        FIXED_LIST_LENGTH,
        WEIGHTED_THRESHOLD,
    ),
    written=(
        Written(
            name="leaflet_correction",
            title="Correct the leaflet",
            rubric=(
                "Says that 95% is an average over patients (and calibration sets), not a "
                "probability for one patient or one list.",
                "Says that a rare class can be covered far less, and proposes a threshold for "
                "each class, with enough melanomas to calibrate on.",
                "Says that phone images are not exchangeable with the clinic's, and proposes "
                "calibrating or checking coverage on labelled phone images.",
            ),
        ),
    ),
)
