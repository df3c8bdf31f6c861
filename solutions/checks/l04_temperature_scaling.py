"""The tasks of lecture 04."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _probability_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.9, 0.1]]), 2.0
    yield np.array([[0.6, 0.2, 0.2], [0.75, 0.25, 0.0]]), 0.5
    yield np.array([[0.75, 0.25, 0.0]]), 8.0  # heat magnifies anything that stands in for 0
    yield rng.dirichlet(np.ones(5), 20), rng.uniform(2, 5)


def _reheated(probs: Floats, temperature: float) -> Floats:
    powers = probs ** (1 / temperature)
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _with_guard(probs: Floats, temperature: float, guard: float) -> Floats:
    return _reheated(probs + guard, temperature)


REHEATED_PROBS = Task(
    name="reheated_probs",
    title="A temperature without logits",
    points=1,
    inputs=_probability_inputs,
    reference=_reheated,
    mistakes=(
        Mistake(
            lambda probs, temperature: uq.softmax(probs, temperature),
            "That is what comes out when you treat the probabilities as logits. Which function "
            "undoes the exp in a softmax?",
        ),
        Mistake(
            lambda probs, temperature: _reheated(probs, 1 / temperature),
            "That is what comes out when your temperature works backwards: above 1 it should even "
            "the probabilities out.",
        ),
        Mistake(
            lambda probs, temperature: probs ** (1 / temperature),
            "That is what comes out when the rows are not normalised after the power.",
        ),
        Mistake(
            lambda probs, temperature: probs,
            "These are the probabilities that you were given. Dividing them by T cancels when you "
            "normalise: it is their logarithms that must be divided.",
        ),
        *(
            Mistake(
                partial(_with_guard, guard=guard),
                f"That is what comes out when {guard:g} takes the place of a 0, and a high "
                "temperature then makes it large. Can you do without the logarithm?",
            )
            for guard in (1e-8, 1e-9, 1e-10, 1e-12, 1e-15)
        ),
        Mistake(
            lambda probs, t: uq.softmax(np.where(probs > 0, probs, -1e9), t),
            "That is what comes out when you treat the probabilities above 0 as logits. At T = 1, "
            "do you get back what you were given?",
        ),
        Mistake(
            lambda probs, temperature: uq.softmax(probs ** (1 / temperature)),
            "That is what comes out when a softmax follows the power. What simpler step makes a "
            "row sum to 1?",
        ),
        Mistake(
            lambda probs, temperature: probs / temperature,
            "That is what comes out when you divide the probabilities themselves, so the rows no "
            "longer sum to 1. A temperature divides logits.",
        ),
    ),
    hints=(
        "log(p) differs from the lost logits by one constant in each row. Does that change "
        "the softmax?",
        "exp(log(p) / T) is `p ** (1 / T)`, which copes with zeros. Then normalise each row.",
    ),
    praise="Probabilities are enough, unless they were rounded: no temperature can change a zero.",
)

DOUBLED_LOGITS = choice(
    name="doubled_logits_forecast",
    title="Predict: a new export format",
    answer="b",
    explanations={
        "a": "The predictions are the same, but the gaps between the logits have doubled, and "
        "the gaps set the confidence.",
        "b": "Softmax ignores a constant that is added to every class, and T = 3 undoes the "
        "doubling. So T describes the scale of the logits, not the quality of the model.",
        "c": "The logits are divided by T. Should larger logits be divided by less?",
        "d": "You kept the 5. What happens to exp(5 / T) in the numerator and the denominator?",
    },
    hints=(
        "Softmax depends only on the differences between a row's logits.",
        "Which T gives (2 z + 5) / T the same differences as z / 1.5?",
    ),
)


def _nll_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[2.0, 0.0], [0.0, 1.0]]), np.array([0, 0]), 2.0
    yield np.array([[40.0, 0.0], [3.0, 0.0]]), np.array([1, 0]), 1.0
    yield np.array([[90.0, 0.0], [1.0, 2.0]]), np.array([1, 1]), 0.1
    yield np.array([[30.0, 0.0], [1.0, 2.0]]), np.array([1, 1]), 0.01
    for temperature in (0.7, 3.0):
        yield *uq.datasets.simulated_logits(100, 6, 5, seed=rng), temperature


def _scaled_nll(logits: Floats, labels: Ints, temperature: float) -> float:
    log_probs = scipy.special.log_softmax(logits / temperature, axis=1)
    return float(-log_probs[np.arange(len(labels)), labels].mean())


def _through_probs(
    logits: Floats, labels: Ints, temperature: float, scaled_sum: bool, guard: float
) -> float:
    z = logits - logits.max(axis=1, keepdims=True)
    total = np.exp(z / temperature if scaled_sum else z).sum(axis=1)
    with np.errstate(divide="ignore"):
        given = np.exp(z[np.arange(len(labels)), labels] / temperature) / total
        return float(-np.log(given + guard).mean())


def _sum_left_unscaled(logits: Floats, labels: Ints, temperature: float) -> float:
    z = logits - logits.max(axis=1, keepdims=True)
    true = z[np.arange(len(labels)), labels]
    return float(np.mean(scipy.special.logsumexp(z, axis=1) - true / temperature))


REPAIRED_NLL = Task(
    name="repaired_scaled_nll",
    title="Bug hunt in a colleague's NLL",
    points=2,
    inputs=_nll_inputs,
    reference=_scaled_nll,
    mistakes=(
        Mistake(
            partial(_through_probs, scaled_sum=False, guard=1e-12),
            "That is what comes out when both bugs are still there. To begin: do the "
            "probabilities sum to 1 when T is 2?",
        ),
        Mistake(
            partial(_through_probs, scaled_sum=True, guard=1e-12),
            "That is what comes out when 1e-12 is added to the probability. It limits each loss "
            "to about 27.6, so the worst mistakes count for too little.",
        ),
        Mistake(
            partial(_through_probs, scaled_sum=True, guard=0.0),
            "That is what comes out when exp rounds to 0 or overflows before you take the log. "
            "Subtract each row's largest logit, and write log p directly: the scaled logit minus "
            "the log of the sum.",
        ),
        Mistake(
            partial(_through_probs, scaled_sum=True, guard=1e-300),
            "That is what comes out when a smaller number is added, which only moves the limit. "
            "Write log p directly, and you need to add nothing.",
        ),
        Mistake(
            _sum_left_unscaled,
            "That is what comes out when you work with logs, and the logits inside the sum are "
            "not divided by the temperature.",
        ),
        Mistake(
            partial(_through_probs, scaled_sum=False, guard=0.0),
            "That is what comes out when the temperature is missing from the sum in the "
            "denominator.",
        ),
        *(
            Mistake(
                partial(_through_probs, scaled_sum=True, guard=guard),
                f"That is what comes out when an added value of {guard:g} limits each loss. Do "
                "you need the probabilities, or only their logs?",
            )
            for guard in (1e-15, 1e-30)
        ),
        Mistake(
            lambda z, y, t: np.mean(scipy.special.logsumexp(z, axis=1) - z[range(len(y)), y]) / t,
            "That is what comes out when you divide the log-probabilities by T, and then they no "
            "longer belong to a row that sums to 1. Divide before you normalise.",
        ),
    ),
    hints=(
        "Print the row sums of `probs` at T = 2. Then work out logits [40, 0], label 1, by hand.",
        "Divide by T once, at the start. And do you need the probabilities, or only their logs?",
        "With z the shifted, scaled logits, log p is `z - log(sum(exp(z)))`, row by row.",
    ),
    praise="With logarithms nothing needs clipping, so each confident mistake counts in full.",
)

QUEUE_ORDER = choice(
    name="review_queue_forecast",
    title="Predict: two review queues",
    answer="d",
    explanations={
        "a": "Each example keeps its predicted class. But a queue compares one example with "
        "another.",
        "b": "With two classes, confidence is a rising function of one number, the gap between "
        "the logits. Can dividing every gap by 3 change their order?",
        "c": "It is the other way round. In which model does the confidence depend on more than "
        "one difference of logits?",
        "d": "With two classes every gap shrinks alike, so the order holds. With ten, a higher "
        "temperature makes the lower logits count too, and they differ between examples.",
    },
    hints=(
        "For two classes, write the confidence in terms of the gap between the logits.",
        "Compare the logits [2, 0, 0] and [1, 0, -9]. Could you build such a pair with two "
        "classes?",
    ),
)


def _fold_inputs(rng: np.random.Generator) -> Cases:
    logits = np.tile([4.0, 0.0], (7, 1))
    yield logits, np.array([0, 0, 0, 0, 1, 0, 1]), np.array([0, 1, 0, 1, 0, 1, 1])
    nets, labels = uq.datasets.convnet_logits("validation", int(rng.integers(1000)))
    for n_folds in (3, 5):
        rows = rng.choice(len(labels), 900, replace=False)
        yield nets[0, rows], labels[rows], rng.permutation(900) % n_folds


def _fitted_on(
    logits: Floats, labels: Ints, fold: Ints, chosen: Callable[[int], Ints | slice]
) -> Floats:
    fits = [uq.fit_temperature(logits[chosen(f)], labels[chosen(f)]) for f in np.unique(fold)]
    return uq.softmax(logits / np.array(fits)[fold, None])


def _cross_fitted(logits: Floats, labels: Ints, fold: Ints) -> Floats:
    return _fitted_on(logits, labels, fold, lambda f: np.flatnonzero(fold != f))


def _temperatures(logits: Floats, labels: Ints, fold: Ints) -> list[float]:
    return [uq.fit_temperature(logits[fold != f], labels[fold != f]) for f in np.unique(fold)]


CROSS_FITTED_PROBS = Task(
    name="cross_fitted_probs",
    title="Fit and test a temperature by cross-validation",
    points=2,
    inputs=_fold_inputs,
    reference=_cross_fitted,
    tolerance=5e-3,  # room for another optimiser
    mistakes=(
        Mistake(
            lambda z, y, fold: _fitted_on(z, y, fold, lambda f: np.flatnonzero(fold == f)),
            "That is what comes out when each fold is scaled by a temperature fitted on its own "
            "labels. Fit on the others.",
        ),
        Mistake(
            lambda z, y, fold: _fitted_on(z, y, fold, lambda f: slice(None)),
            "That is what comes out when you fit one temperature on all examples, so each label "
            "helps to scale its own prediction.",
        ),
        Mistake(
            lambda z, y, fold: _cross_fitted(z, y, fold)[np.argsort(fold, kind="stable")],
            "That is what comes out when the rows come back fold by fold, and no longer match the "
            "labels. Keep their order.",
        ),
        Mistake(
            lambda z, y, fold: _cross_fitted(z, y, fold) * (fold < fold.max())[:, None],
            "That is what comes out when the rows of the last fold are never filled in. Does your "
            "loop reach `fold.max()`?",
        ),
        Mistake(
            lambda z, y, fold: uq.softmax(z, float(np.mean(_temperatures(z, y, fold)))),
            "That is what comes out when you average the folds' temperatures, and most of them "
            "have seen any given example's label. Each fold needs its own.",
        ),
        Mistake(
            lambda z, y, fold: uq.softmax(z, _temperatures(z, y, fold)[-1]),
            "That is what comes out when the last fold's temperature scales every row. Scale each "
            "fold inside the loop.",
        ),
        Mistake(
            lambda z, y, fold: z / np.array(_temperatures(z, y, fold))[fold, None],
            "These are the scaled logits. One step turns them into probabilities.",
        ),
        Mistake(
            lambda z, y, fold: np.vstack(
                [
                    uq.softmax(z[fold == f], uq.fit_temperature(z[fold == f], y[fold == f]))
                    for f in np.unique(fold)
                ]
            ),
            "That is what comes out when each fold is scaled by a temperature that has seen its "
            "own labels. And the rows come back fold by fold, so they no longer match the labels.",
        ),
    ),
    hints=(
        "Loop over the folds. In each round, which examples may the fit see, and which are scaled?",
        "With `held = fold == f`, fit on `~held` and write the result into `probs[held]`.",
    ),
    praise="Every example was used both to fit and to test, but never for the same fit.",
)


def _bias_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[2.0, 0.0], [2.0, 0.0]]), np.array([0, 1]), 0
    yield np.array([[3.0, 0, 1], [0, 2, 0], [1, 0, 4], [0, 1, 2]]), np.array([0, 1, 2, 1]), 1
    yield np.array([[3.0, 0, 1], [1, 2, 0], [2, 1, 0]]), np.array([0, 1, 1]), 0  # no label is 2
    for sign in (1, -1):
        logits, labels = uq.datasets.simulated_logits(200, 1, 4, seed=rng)
        k = int(rng.integers(4))
        logits[:, k] += sign * rng.uniform(2, 6)
        yield logits, labels, k


def _offset(logits: Floats, labels: Ints, k: int) -> float:
    column, share = np.eye(logits.shape[1])[k], np.mean(labels == k)

    def excess(bias: float) -> float:
        return float(uq.softmax(logits + bias * column)[:, k].mean() - share)

    return float(scipy.optimize.brentq(excess, -20, 20, xtol=1e-6))


def _one_step(logits: Floats, labels: Ints, k: int, link: Callable[[float], float]) -> float:
    return link(float(np.mean(labels == k))) - link(float(uq.softmax(logits)[:, k].mean()))


def _classes_from_labels(logits: Floats, labels: Ints, k: int) -> float:
    if labels.max() + 1 < logits.shape[1]:
        raise ValueError("the shapes do not match")
    return _offset(logits, labels, k)


def _offset_fault(value: float, logits: Floats, labels: Ints, k: int) -> str | None:
    bias = np.asarray(value, dtype=float).item()
    return None if abs(bias - _offset(logits, labels, k)) <= 0.01 else "That is over 0.01 away."


CLASS_OFFSET = Task(
    name="class_offset",
    title="Fix a class bias",
    points=2,
    inputs=_bias_inputs,
    reference=_offset,
    fault=_offset_fault,
    tolerance=0.02,  # only for recognising mistakes that were made with a coarse search
    mistakes=(
        Mistake(
            lambda logits, labels, k: -_offset(logits, labels, k),
            "That is the bias itself. Return the number to add to the logit, which removes it.",
        ),
        Mistake(
            partial(_one_step, link=np.log),
            "That is the log of (true share / mean probability). It is a step in the right "
            "direction, but normalising takes part of it back. Repeat the step, or search.",
        ),
        Mistake(
            partial(_one_step, link=scipy.special.logit),
            "That is what comes out when you match the log-odds of the mean. Confident "
            "predictions hardly move, so you need to search.",
        ),
        Mistake(
            _classes_from_labels,
            "That is what comes out when the classes are counted in the labels. No example here "
            "has the last class, so use `logits.shape[1]`.",
        ),
        Mistake(
            lambda logits, labels, k: 0.0,
            "Your result is 0. Does each try start from the original logits, or from an array "
            "that an earlier try changed? And does the offset reach class k alone?",
        ),
        Mistake(
            partial(_one_step, link=float),
            "That is the difference between the true share and the mean probability. The offset "
            "is added to a logit, which is on another scale.",
        ),
    ),
    hints=(
        "As b grows, the mean probability of class k only ever rises.",
        "Halve the range repeatedly: try its middle, and keep the half that holds the answer.",
        "`logits + b * np.eye(K)[k]` shifts one column and leaves the input as it was.",
    ),
    praise="The NLL's slope in b is mean probability minus true share, so you have minimised it.",
    forbidden=(uq.VectorScaling, uq.PlattScaling),
)


def _pooling_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([1.0, 2, 3, 4]), np.array([0, 1, 0, 1])
    yield np.array([1.0, 2, 3, 4, 5]), np.array([0, 1, 1, 0, 0])
    yield np.array([3.0, -1, 2, 0]), np.array([1, 0, 0, 1])
    for n in (30, 200):
        scores = rng.normal(0, 2, n)
        yield scores, (rng.random(n) < scipy.special.expit(scores / 2)).astype(int)


def _rising(outcomes: Ints) -> Floats:
    return np.asarray(scipy.optimize.isotonic_regression(outcomes).x)


def _by_score(scores: Floats, outcomes: Ints, fit: Callable[[Ints], Floats]) -> Floats:
    order = np.argsort(scores)
    return fit(outcomes[order])[np.argsort(order)]


def _staircase(scores: Floats, outcomes: Ints) -> Floats:
    return _by_score(scores, outcomes, _rising)


def _careless_pooling(outcomes: Ints, weighted: bool, look_back: bool) -> Floats:
    shares: list[float] = []
    sizes: list[int] = []
    for outcome in outcomes:
        shares.append(float(outcome))
        sizes.append(1)
        while len(shares) > 1 and shares[-2] > shares[-1]:
            weight = sizes[-1] / sum(sizes[-2:]) if weighted else 0.5
            shares[-2:] = [(1 - weight) * shares[-2] + weight * shares[-1]]
            sizes[-2:] = [sum(sizes[-2:])]
            if not look_back:
                break
    return np.repeat(shares, sizes)


ISOTONIC_STAIRCASE = Task(
    name="isotonic_staircase",
    title="Write isotonic regression",
    points=3,
    inputs=_pooling_inputs,
    reference=_staircase,
    mistakes=(
        Mistake(
            partial(_by_score, fit=partial(_careless_pooling, weighted=False, look_back=True)),
            "That is what comes out when you average two blocks' shares as equals. Weight each by "
            "its size.",
        ),
        Mistake(
            partial(_by_score, fit=partial(_careless_pooling, weighted=True, look_back=False)),
            "That is what comes out when a merged block is not compared with the block before it. "
            "A merged block can fall below the block before it. Keep merging backwards.",
        ),
        Mistake(
            lambda scores, outcomes: _rising(outcomes[np.argsort(scores)]),
            "That is what comes out when the staircase is left in sorted order. Give each example "
            "its own value.",
        ),
        Mistake(
            lambda scores, outcomes: _rising(outcomes[np.argsort(scores)])[np.argsort(scores)],
            "That is what comes out when the sort is applied a second time, as by "
            "`values[order]`. To undo the sort, assign: `result[order] = values`.",
        ),
        Mistake(
            lambda scores, outcomes: _rising(outcomes),
            "That is what comes out when you pool the examples in the order that they came. Sort "
            "them by score first.",
        ),
        Mistake(
            partial(_by_score, fit=np.maximum.accumulate),
            "That is what comes out when you lift each value to the highest so far. Blocks that "
            "are out of order should both get their mean.",
        ),
        Mistake(
            partial(_by_score, fit=np.sort),
            "That is what comes out when you sort the outcomes, which moves them to other "
            "examples. Pool neighbours that are out of order.",
        ),
        Mistake(
            lambda scores, outcomes: _staircase(-scores, outcomes),
            "That is what comes out when your staircase falls as the score rises. Which pairs of "
            "blocks are out of order?",
        ),
    ),
    hints=(
        "Go through the sorted examples. For each block, keep its number of ones and its size.",
        "After adding an example as a new block, merge the last two blocks *while* they are "
        "out of order.",
        "`np.repeat(shares, sizes)` gives sorted values; `result[order] = values` puts them back.",
    ),
    praise="This is the pool-adjacent-violators algorithm. Its first block is usually an exact 0.",
    forbidden=(uq.IsotonicCalibration, scipy.optimize.isotonic_regression),
)

ASSIGNMENT = Assignment(
    name="04_temperature_scaling",
    title="Temperature scaling",
    tasks=(
        REHEATED_PROBS,
        DOUBLED_LOGITS,
        REPAIRED_NLL,
        QUEUE_ORDER,
        CROSS_FITTED_PROBS,
        CLASS_OFFSET,
        ISOTONIC_STAIRCASE,
    ),
    written=(
        Written(
            name="calibration_plan_review",
            title="Review a calibration plan",
            rubric=(
                "Says that an ECE on the examples that fitted the calibrator shows nothing, "
                "and asks for other data or for cross-fitting.",
                "Says that 150 examples are too few for ten staircases, which overfit or give "
                "exact zeros, and proposes a temperature fitted by NLL.",
                "Says that isotonic calibration can change predictions, so accuracy must be "
                "checked again, whereas a temperature cannot.",
            ),
        ),
    ),
)
