"""The tasks of lecture 03."""

from functools import partial

import numpy as np

import uqcourse as uq
from uqcourse import metrics
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice

BINNING_TOOLS = (uq.ece, uq.mce, uq.calibration_bins, metrics.assign_bins)


def _outcomes(rng: np.random.Generator, n: int) -> tuple[Floats, Ints]:
    """Overconfident at the top and underconfident lower down, so that signs matter."""
    confidence = rng.beta(4, 1.5, n)
    return confidence, (rng.random(n) < 0.45 + 0.35 * confidence).astype(int)


def _gap_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0, 0])
    yield np.array([[0.2, 0.5, 0.3], [0.6, 0.3, 0.1]]), np.array([1, 0])
    for temperature in (0.5, 3):
        logits, labels = uq.datasets.simulated_logits(200, temperature, 4, seed=rng)
        yield uq.softmax(logits), labels


def _gap(probs: Floats, labels: Ints) -> float:
    return float(probs.max(axis=1).mean() - uq.accuracy(probs, labels))


CONFIDENCE_GAP = Task(
    name="confidence_gap",
    title="The gap between confidence and accuracy",
    points=1,
    inputs=_gap_inputs,
    reference=_gap,
    mistakes=(
        Mistake(
            lambda probs, labels: -_gap(probs, labels),
            "That is what comes out when the sign is reversed. An overconfident model should get "
            "a positive gap.",
        ),
        Mistake(
            lambda probs, labels: abs(_gap(probs, labels)),
            "That is what comes out when you drop the sign, and with it the difference between "
            "overconfident and underconfident.",
        ),
        Mistake(
            lambda p, y: p[np.arange(len(y)), y].mean() - uq.accuracy(p, y),
            "That is what comes out when you average the probability of the true class. "
            "Confidence is the probability of the predicted class, which you know before you see "
            "the label.",
        ),
        Mistake(
            lambda p, y: np.abs(p.max(axis=1) - (p.argmax(axis=1) == y)).mean(),
            "That is what comes out when you take an absolute value for each prediction, so even "
            "a calibrated model gets a large gap. Compare the two averages.",
        ),
        Mistake(
            lambda p, y: p.mean() - uq.accuracy(p, y),
            "That is what comes out when you average all the probabilities, which always gives 1 "
            "/ K. Which one in each row is the confidence?",
        ),
        Mistake(
            lambda p, y: np.mean(p.max(axis=1) - p[np.arange(len(y)), y]),
            "That is what comes out when you subtract the probability of the true class. Accuracy "
            "counts each prediction as 1 or 0.",
        ),
    ),
    hints=(
        "You need two averages: the mean confidence, and the share of right answers.",
        "`probs.max(axis=1)` is the confidence and `probs.argmax(axis=1)` the prediction.",
    ),
    praise="The gap tells you the direction that ECE hides, but opposite errors cancel in it.",
)


def _binned(
    confidence: Floats, correct: Ints, n_bins: int, weighted: bool = True, centres: bool = False
) -> float:
    bins = uq.calibration_bins(confidence, correct, n_bins)
    promised = (bins.low + bins.high) / 2 if centres else bins.confidence
    gaps = np.abs(bins.accuracy - promised)
    return float(np.average(gaps, weights=bins.size if weighted else None))


def _closed_on_the_left(confidence: Floats, correct: Ints, n_bins: int, last_bin: int) -> float:
    index = np.floor(confidence * n_bins).astype(int)
    gaps = np.bincount(index, correct - confidence)[: last_bin + 1]
    return float(np.abs(gaps).sum() / len(index))


def _unmended(confidence: Floats, correct: Ints, n_bins: int) -> float:
    index = np.floor(confidence * n_bins).astype(int)
    gaps = [(correct - confidence)[index == b].mean() for b in np.unique(index[index < n_bins])]
    return float(np.abs(gaps).mean())


def _bug_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.99, 0.99, 0.99, 0.61]), np.array([1, 1, 1, 0]), 10
    yield np.array([0.92, 0.92, 1.0, 1.0]), np.array([1, 1, 1, 0]), 10
    yield np.array([0.4, 0.5, 0.5, 0.6]), np.array([0, 1, 1, 1]), 4
    yield np.array([0.0, 0.0, 0.9]), np.array([1, 0, 1]), 4
    for n_bins in (5, 15):
        confidence, correct = _outcomes(rng, 300)
        confidence[:40] = 1.0
        yield confidence, correct, n_bins


def _repaired(confidence: Floats, correct: Ints, n_bins: int) -> float:
    return uq.ece(confidence, correct, n_bins)


def _closed_at_both_ends(confidence: Floats, correct: Ints, n_bins: int) -> float:
    edges = np.arange(n_bins + 1)[:, None] / n_bins
    inside = (edges[:-1] <= confidence) & (confidence <= edges[1:])
    return float(np.abs(inside @ (correct - confidence)).sum() / len(correct))


REPAIRED_ECE = Task(
    name="repaired_ece",
    title="Bug hunt in a colleague's ECE",
    points=2,
    inputs=_bug_inputs,
    reference=_repaired,
    mistakes=(
        Mistake(
            partial(_binned, weighted=False),
            "That is what comes out when every bin counts equally. "
            "How many predictions does each bin hold?",
        ),
        Mistake(
            _unmended,
            "That is what comes out when every bin still counts equally, and some predictions "
            "still fall in no bin at all.",
        ),
        Mistake(
            lambda c, o, n_bins: _closed_on_the_left(c, o, n_bins, last_bin=n_bins - 1),
            "That is what comes out when a confidence of exactly 1 still falls in no bin. Which "
            "end of a bin should be included?",
        ),
        Mistake(
            lambda c, o, n_bins: _closed_on_the_left(c, o, n_bins, last_bin=n_bins),
            "That is what comes out when a confidence of exactly 1 gets a bin of its own. It "
            "belongs in the last bin.",
        ),
        Mistake(
            lambda c, o, n: _closed_on_the_left(np.minimum(c, 1 - 1e-12), o, n, last_bin=n),
            "That is what comes out when a value exactly on an edge goes to the bin above it. Our "
            "bins are (low, high].",
        ),
        Mistake(
            lambda c, o, n_bins: _binned(c[c > 0], o[c > 0], n_bins) * np.mean(c > 0),
            "That is what comes out when a value of exactly 0 falls in no bin. It joins the first.",
        ),
        Mistake(
            partial(_binned, centres=True),
            "That is what comes out when you compare accuracy with the centre of the bin. Use the "
            "mean confidence of the predictions in it.",
        ),
        Mistake(
            lambda c, o, n: _repaired(c, o, n) / len(uq.calibration_bins(c, o, n).size),
            "That is what comes out when the weighted gaps are averaged. The weights already add "
            "up to 1, so a mean divides a second time.",
        ),
        Mistake(
            lambda c, o, n_bins: _unmended(np.minimum(c, 1 - 1e-12), o, n_bins),
            "That is what comes out when every bin counts equally, and the bins are [low, high). "
            "And on which side of an edge does a value that equals it belong?",
        ),
        Mistake(
            lambda c, o, n_bins: _binned(c[c > 0], o[c > 0], n_bins, weighted=False),
            "That is what comes out when every bin counts equally, whatever it holds. And which "
            "bin takes a value of exactly 0?",
        ),
        Mistake(
            lambda c, o, n_bins: abs(np.mean(o - c)),
            "That is what comes out when the gaps keep their signs until the end, so an "
            "underconfident bin cancels an overconfident one. Where should you take the absolute "
            "value?",
        ),
        Mistake(
            _closed_at_both_ends,
            "That is what comes out when your bins include both their ends, so a value exactly on "
            "an edge is counted twice. Which one bin does it belong to?",
        ),
    ),
    hints=(
        "Work out a case by hand: three predictions at 0.99, all right, and one at 0.61, wrong.",
        "Add up how many predictions the loop puts in bins when some confidences are exactly 1.",
        "Weight each gap by `inside.mean()` and sum. Test `low < confidence <= high`, and let "
        "the first bin take 0 too.",
    ),
    praise="A float32 softmax often returns exactly 1, and a mistake matters most on those "
    "predictions.",
    forbidden=BINNING_TOOLS,
)


def _mass_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.9, 0.6, 0.95, 0.7]), np.array([0, 1, 1, 1]), 2
    yield np.array([0.99, 0.55, 0.97, 0.9, 0.98, 0.96]), np.array([1, 0, 1, 1, 0, 1]), 3
    for n, n_bins in [(120, 4), (300, 15)]:
        yield *_outcomes(rng, n), n_bins


def _equal_mass(confidence: Floats, correct: Ints, n_bins: int) -> float:
    return uq.ece(confidence, correct, n_bins, "mass")


def _in_given_order(confidence: Floats, correct: Ints, n_bins: int) -> float:
    return float(np.abs((confidence - correct).reshape(n_bins, -1).mean(axis=1)).mean())


def _reshaped_across(confidence: Floats, correct: Ints, n_bins: int, axis: int) -> float:
    residuals = (confidence - correct)[np.argsort(confidence)]
    return float(np.abs(residuals.reshape(-1, n_bins).mean(axis=axis)).mean())


def _by_quantile_edges(confidence: Floats, correct: Ints, n_bins: int) -> float:
    index = np.searchsorted(np.quantile(confidence, np.linspace(0, 1, n_bins + 1)), confidence)
    return float(np.abs(np.bincount(index, correct - confidence)[1:]).sum() / len(index))


def _without_each_last_row(confidence: Floats, correct: Ints, n_bins: int) -> float:
    bins = (confidence - correct)[np.argsort(confidence)].reshape(n_bins, -1)
    return float(np.abs(bins[:, :-1].mean(axis=1)).mean())


def _by_edges_closed_below(confidence: Floats, correct: Ints, n_bins: int) -> float:
    return _by_quantile_edges(-confidence, -correct, n_bins)


EQUAL_MASS_ECE = Task(
    name="equal_mass_ece",
    title="Bins of equal mass",
    points=2,
    inputs=_mass_inputs,
    reference=_equal_mass,
    mistakes=(
        Mistake(
            _in_given_order,
            "That is what comes out when you split the predictions in their original order. "
            "Sort them first.",
        ),
        Mistake(
            lambda confidence, correct, n: _in_given_order(np.sort(confidence), correct, n),
            "That is what comes out when the confidences are sorted and `correct` is not, so that "
            "the pairs are broken.",
        ),
        Mistake(
            partial(_reshaped_across, axis=1),
            "That is what comes out when each of your bins holds `n_bins` predictions. There "
            "should be `n_bins` bins.",
        ),
        Mistake(
            partial(_reshaped_across, axis=0),
            "That is what comes out when you give the sorted predictions to the bins in turn. "
            "Each bin should hold neighbouring confidences.",
        ),
        Mistake(
            _binned, "These are bins of equal width. Here each holds equally many predictions."
        ),
        Mistake(
            lambda confidence, correct, n_bins: np.abs(confidence - correct).mean(),
            "That is what comes out when you take the absolute value for each prediction. Average "
            "within each bin first.",
        ),
        Mistake(
            lambda confidence, correct, n_bins: _equal_mass(confidence, correct, n_bins) * n_bins,
            "That is what comes out when you add up the bins' gaps. Each should have weight 1 / "
            "n_bins.",
        ),
        Mistake(
            _by_quantile_edges,
            "That is what comes out when the least confident prediction falls in no bin, as with "
            "quantiles as edges and bins (low, high]. Sorting the predictions needs no edges.",
        ),
        Mistake(
            _without_each_last_row,
            "That is what comes out when the last prediction of each bin is left out. A slice "
            "`[a:b]` already stops before b.",
        ),
        Mistake(
            lambda c, o, n: _in_given_order(np.sort(c), np.sort(o), n),
            "That is what comes out when you sort the confidences and the outcomes separately, "
            "which gives every mistake to the least confident predictions. Use the same order for "
            "both.",
        ),
        Mistake(
            lambda c, o, n: abs(np.mean(c - o)),
            "That is what comes out when the bins' gaps keep their signs and cancel. Take each "
            "one's absolute value before you average.",
        ),
        Mistake(
            _by_edges_closed_below,
            "That is what comes out when the most confident prediction falls in no bin, as with "
            "quantiles as edges and bins [low, high). Can you cut the sorted predictions without "
            "edges?",
        ),
    ),
    hints=(
        "If you sort the predictions by confidence, each bin is one slice of the sorted array.",
        "`order = np.argsort(confidence)` sorts both arrays alike.",
        "`(confidence - correct)[order].reshape(n_bins, -1)` has one bin in each row.",
    ),
    praise="No bin is nearly empty now, so no point of the diagram rests on three predictions.",
    forbidden=BINNING_TOOLS,
)


def _group_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.8, 0.2], [0.2, 0.8], [0.8, 0.2], [0.2, 0.8]])
    yield probs, np.array([0, 1, 1, 1])
    yield np.array([[0.1, 0.3, 0.6], [0.9, 0.1, 0.0], [0.2, 0.1, 0.7]]), np.array([2, 1, 0])
    # The last class is neither predicted nor a label. Then class 1 is predicted, but no label.
    yield np.array([[0.7, 0.2, 0.1], [0.3, 0.6, 0.1], [0.5, 0.3, 0.2]]), np.array([0, 0, 1])
    yield np.array([[0.7, 0.2, 0.1], [0.3, 0.6, 0.1], [0.2, 0.3, 0.5]]), np.array([0, 0, 2])
    logits, labels = uq.datasets.convnet_logits("test", int(rng.integers(1000)))
    yield uq.softmax(logits[rng.integers(len(logits))]), labels


def _by_group(probs: Floats, labels: Ints, groups: Ints, empty: float = np.nan) -> list[float]:
    rows = [groups == k for k in range(probs.shape[1])]
    return [_gap(probs[chosen], labels[chosen]) if chosen.any() else empty for chosen in rows]


def _by_prediction(probs: Floats, labels: Ints) -> list[float]:
    return _by_group(probs, labels, probs.argmax(axis=1))


def _mean_by_prediction(probs: Floats, values: Floats) -> list[float]:
    rows = [probs.argmax(axis=1) == k for k in range(probs.shape[1])]
    return [values[chosen].mean() if chosen.any() else np.nan for chosen in rows]


GAP_BY_PREDICTION = Task(
    name="gap_by_prediction",
    title="The confidence gap for each predicted class",
    points=2,
    inputs=_group_inputs,
    reference=_by_prediction,
    mistakes=(
        Mistake(
            lambda probs, labels: _by_group(probs, labels, labels),
            "That is what comes out when you group by the true label. A user sees only the "
            "prediction, and even a calibrated model shows gaps in groups that are defined by the "
            "outcome.",
        ),
        Mistake(
            lambda probs, labels: _by_group(probs, labels, probs.argmax(axis=1), empty=0.0),
            "That is what comes out when you give 0 to a class that is never predicted, which "
            "looks perfectly calibrated. Nothing is known about it, so give NaN.",
        ),
        Mistake(
            lambda p, y: [gap for gap in _by_prediction(p, y) if not np.isnan(gap)],
            "That is what comes out when a class that is never predicted is missing, so the later "
            "classes are in the wrong positions. Give NaN.",
        ),
        Mistake(
            lambda probs, labels: -np.array(_by_prediction(probs, labels)),
            "That is what comes out when the signs are reversed: the gap is confidence minus "
            "accuracy.",
        ),
        Mistake(
            lambda probs, labels: _by_prediction(probs, labels)[: labels.max() + 1],
            "That is what comes out when you stop at the highest class that occurs in these "
            "examples. There are `probs.shape[1]` classes, and each needs an entry.",
        ),
        Mistake(
            lambda probs, labels: np.array(_by_prediction(probs, labels))[np.unique(labels)],
            "That is what comes out when you go through the classes that occur in `labels`, and "
            "some class does not. Go through all `probs.shape[1]` of them.",
        ),
        Mistake(
            lambda p, y: _mean_by_prediction(p, p.max(axis=1) - uq.accuracy(p, y)),
            "That is what comes out when you subtract the overall accuracy from every class. How "
            "often is the model right when it says this class?",
        ),
        Mistake(
            lambda p, y: p.mean(axis=0) - np.bincount(y, minlength=p.shape[1]) / len(y),
            "That is what comes out when you compare each class's mean probability with its "
            "share, over all examples. Keep only the examples for which it is the prediction.",
        ),
    ),
    hints=(
        "For each class k, keep the examples whose prediction is k, and repeat the first "
        "task on them.",
        "Start from `np.full(probs.shape[1], np.nan)`, and fill in the classes that are predicted.",
    ),
    praise="One overall figure can hide a class whose predictions deserve far less trust.",
)


def _p_value_inputs(rng: np.random.Generator) -> Cases:
    draws = np.array([[0.9, 0.95], [0.1, 0.2], [0.3, 0.9], [0.5, 0.7]])
    yield np.array([0.8, 0.8]), np.array([1, 0]), draws
    # A draw that equals its confidence is not below it.
    yield np.array([0.75, 0.75]), np.array([0, 0]), np.array([[0.75, 0.75], [0.25, 0.5]])
    for n, worlds in [(40, 99), (100, 60), (250, 99)]:
        confidence = rng.uniform(0.5, 1, n)
        correct = (rng.random(n) < confidence - 0.04).astype(int)
        yield confidence, correct, rng.random((worlds, n))


def _as_large(confidence: Floats, correct: Ints, worlds: Bools, margin: float = 0.0) -> int:
    observed = uq.ece(confidence, correct)
    return sum(uq.ece(confidence, world) >= observed + margin for world in worlds)


def _p_value(confidence: Floats, correct: Ints, draws: Floats) -> float:
    return (1 + _as_large(confidence, correct, draws < confidence)) / (1 + len(draws))


SIMULATED_P_VALUE = Task(
    name="simulated_p_value",
    title="A significance test for the ECE",
    points=3,
    inputs=_p_value_inputs,
    reference=_p_value,
    mistakes=(
        Mistake(
            lambda c, o, draws: _as_large(c, o, draws < c) / len(draws),
            "That is what comes out when the observed data are not counted. The observed data "
            "count as one more test set, so add 1 to the numerator and to the denominator. "
            "Otherwise the p-value could be 0, which no finite simulation can show.",
        ),
        Mistake(
            lambda c, o, draws: (1 + _as_large(c, o, draws > c)) / (1 + len(draws)),
            "That is what comes out when a simulated prediction is right with probability 1 - "
            "confidence. It should be right when its draw is below its confidence.",
        ),
        Mistake(
            lambda c, o, draws: (1 + _as_large(c, o, draws < o.mean())) / (1 + len(draws)),
            "That is what comes out when you simulate with the overall accuracy. In a calibrated "
            "model, each prediction is right with its own confidence.",
        ),
        Mistake(
            lambda c, o, draws: (1 + _as_large(c, o, draws < c, 1e-12)) / (1 + len(draws)),
            "That is what comes out when only larger ECEs are counted. A simulated ECE that "
            "equals the observed one counts too, because it is at least as large.",
        ),
        Mistake(
            lambda c, o, draws: (1 + _as_large(c, o, draws <= c)) / (1 + len(draws)),
            "That is what comes out when a draw that equals the confidence counts as right. A "
            "draw that equals the confidence is not below it, so that prediction is wrong.",
        ),
        Mistake(
            lambda c, o, draws: _as_large(c, o, draws > c) / len(draws),
            "That is what comes out when a simulated prediction is right with probability 1 - "
            "confidence, and the observed data are not counted as one more test set.",
        ),
        Mistake(
            lambda c, o, d: (1 + len(d) - _as_large(c, o, d < c, 1e-12)) / (1 + len(d)),
            "That is what comes out when you count the simulated ECEs that are at most the "
            "observed one. Should a large ECE give a large p-value, or a small one?",
        ),
    ),
    hints=(
        "Each row of `draws` makes one test set on which the model is calibrated.",
        "`row < confidence` is that test set's `correct`. Pass it to `uq.ece(confidence, ...)`.",
        "Count the test sets whose ECE is at least `uq.ece(confidence, correct)`. Add 1 to "
        "that count, and 1 to the number of test sets.",
    ),
    praise="The same recipe gives a test for any measure of calibration, at any sample size.",
    forbidden=(uq.calibration_test,),
)

BASE_RATE_MODEL = choice(
    name="base_rate_forecast",
    title="Predict: the model that ignores its input",
    answer="c",
    explanations={
        "a": "ECE does not reward telling cases apart. Model A says 10%, and 10% are ill.",
        "b": "Model A does have the lower ECE. But the Brier score penalises it for giving ill "
        "and healthy patients the same probability.",
        "c": "A is calibrated but useless, with an ECE near 0 and a Brier score of 0.09. B is "
        "slightly miscalibrated but very informative. Never choose a model by ECE alone.",
        "d": "Both halves are the wrong way round. What does A's only bin hold?",
    },
    hints=(
        "All of model A's predictions land in one bin. What share of that bin is ill?",
        "A's Brier score is 0.1 × 0.9² + 0.9 × 0.1². B is wrong by only 0.05 for each patient.",
    ),
)

ASSIGNMENT = Assignment(
    name="03_calibration",
    title="Calibration",
    tasks=(
        CONFIDENCE_GAP,
        BASE_RATE_MODEL,
        EQUAL_MASS_ECE,
        REPAIRED_ECE,
        GAP_BY_PREDICTION,
        SIMULATED_P_VALUE,
    ),
    written=(
        Written(
            name="vendor_reply",
            title="Reply to a vendor",
            rubric=(
                "Says that on 200 examples even a calibrated model can have an ECE of this size, "
                "so the two figures cannot be compared directly.",
                "Asks for both models on the same examples and bins, with a noise floor or a test.",
                "Asks for a proper scoring rule or accuracy too, since ECE ignores sharpness.",
            ),
        ),
    ),
)
