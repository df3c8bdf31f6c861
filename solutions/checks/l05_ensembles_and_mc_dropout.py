"""The tasks of lecture 05."""

from functools import partial
from itertools import product

import numpy as np

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.metrics import row_nll
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _growth_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[[6.0, 0.0]], [[0.0, 2.0]]]), np.array([1])
    for members, rows, classes in [(3, 2, 3), (5, 40, 4)]:
        yield rng.normal(0, 2, (members, rows, classes)), rng.integers(classes, size=rows)


def _growth(member_logits: Floats, labels: Ints) -> Floats:
    totals = uq.softmax(member_logits).cumsum(axis=0)
    return np.array([uq.nll(total / size, labels) for size, total in enumerate(totals, 1)])


def _each_alone(member_logits: Floats, labels: Ints) -> Floats:
    return np.array([uq.nll(probs, labels) for probs in uq.softmax(member_logits)])


def _counts(members: Floats) -> Ints:
    return np.arange(1, len(members) + 1)


ENSEMBLE_GROWTH = Task(
    name="ensemble_growth",
    title="The NLL for each ensemble size",
    points=1,
    inputs=_growth_inputs,
    reference=_growth,
    mistakes=(
        Mistake(
            lambda z, y: _each_alone(z.cumsum(axis=0) / _counts(z)[:, None, None], y),
            "That is what comes out when you average the logits. That is an ensemble too, but the "
            "lecture's formula averages probabilities: take the softmax first.",
        ),
        Mistake(
            lambda z, y: _each_alone(z, y).cumsum() / _counts(z),
            "That is what comes out when you average the members' NLLs. Average their "
            "probabilities, then take the NLL: the difference between the two is the ensemble's "
            "whole gain.",
        ),
        Mistake(
            lambda z, y: _growth(z, y)[:-1],
            "That is what comes out when you stop one member short. The last number is the NLL of "
            "all M together.",
        ),
        Mistake(
            _each_alone,
            "That is what comes out when you take each member alone. Average the first m members.",
        ),
        Mistake(
            lambda z, y: _growth(z, y) + np.log(len(z) / _counts(z)),
            "That is what comes out when you divide every running total by M. The first m "
            "members' total is divided by m.",
        ),
        Mistake(
            lambda z, y: _growth(z, y)[1:],
            "That is what comes out when you start with two members. The first number is the NLL "
            "of the first member alone.",
        ),
        Mistake(
            lambda z, y: _growth(z, y) - np.log(_counts(z)),
            "That is what comes out when you use the running total of the probabilities, whose "
            "rows add up to m. What makes it a mean?",
        ),
    ),
    hints=(
        "`uq.softmax` works along the last axis, so one call handles every member.",
        "For m = 1, ..., M, take the NLL of `probs[:m].mean(axis=0)`.",
    ),
    praise="Draw this curve on validation data, and stop adding members where it flattens.",
)

ENDLESS_PASSES = choice(
    name="endless_passes",
    title="Predict: a hundred times as many passes",
    answer="d",
    explanations={
        "a": "That is how the error of the average shrinks. Mutual information measures how "
        "much the passes differ from each other, and later passes differ as much as early ones.",
        "b": "More passes are not more training data: the weights and the rate stay the same. "
        "And the mutual information is not a variance of the mean.",
        "c": "It is the entropy of a mean minus a mean of entropies. Neither is a sum, and it "
        "can never exceed log K.",
        "d": "The spread belongs to the network and its rate. More passes only measure it more "
        "precisely, and remove a small downward bias.",
    },
    hints=(
        "Does asking more people make a population less divided?",
        "Keep two things apart: how much the passes vary, and how much their average varies.",
    ),
)


def _layer(rng: np.random.Generator, rows: int, units: int, classes: int) -> tuple[Floats, Floats]:
    return np.maximum(rng.normal(0.5, 1, (rows, units)), 0), rng.normal(0, 1, (units, classes))


def _bug_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[3.0, 1.0]]), np.eye(2), 0.25, np.array([[0.9, 0.1], [0.6, 0.8]])
    # The first draw equals the rate.
    yield np.array([[3.0, 1.0]]), np.eye(2), 0.25, np.array([[0.25, 0.1], [0.6, 0.8]])
    for rate in (0.1, 0.5, 0.7):
        yield *_layer(rng, 4, 8, 3), rate, rng.random((20, 8))


def _passes(hidden: Floats, W: Floats, masks: Floats) -> Floats:
    """Each mask's logits, (S, N, K)."""
    return (hidden * masks[:, None]) @ W


def _mc_dropout(hidden: Floats, W: Floats, rate: float, draws: Floats) -> Floats:
    return uq.softmax(_passes(hidden, W, (draws >= rate) / (1 - rate))).mean(axis=0)


BUGS = {
    "swapped": "The mask keeps the units that it should drop: `rate` is the share that is dropped.",
    "unscaled": "The units that stay are not scaled up, so the logits are too small.",
    "logits": "The logits are averaged, which just imitates the network with dropout off.",
}


def _with_bugs(hidden: Floats, W: Floats, rate: float, draws: Floats, bugs: list[str]) -> Floats:
    kept = draws < rate if "swapped" in bugs else draws >= rate
    logits = _passes(hidden, W, kept / (1 if "unscaled" in bugs else 1 - rate))
    return uq.softmax(logits.mean(axis=0)) if "logits" in bugs else uq.softmax(logits).mean(axis=0)


def _bugs_left(*bugs: str) -> Mistake:
    count = ("one bug is", "two bugs are", "all three bugs are")[len(bugs) - 1]
    words = f"That is what comes out when {count} left. {BUGS[bugs[0]]}"
    return Mistake(partial(_with_bugs, bugs=list(bugs)), words)


REPAIRED_MC_DROPOUT = Task(
    name="repaired_mc_dropout",
    title="Bug hunt in a colleague's MC dropout",
    points=2,
    inputs=_bug_inputs,
    reference=_mc_dropout,
    mistakes=(
        _bugs_left("swapped", "unscaled", "logits"),
        _bugs_left("swapped", "unscaled"),
        _bugs_left("logits", "swapped"),
        _bugs_left("unscaled", "logits"),
        *(_bugs_left(bug) for bug in BUGS),
        Mistake(
            lambda h, W, rate, draws: _mc_dropout(h * (1 - rate) / rate, W, rate, draws),
            "That is what comes out when you divide by the share that is dropped. Divide by the "
            "share that stays.",
        ),
        Mistake(
            lambda h, W, rate, draws: _mc_dropout(h, W, rate, np.nextafter(draws, 0)),
            "That is what comes out when a unit whose draw equals `rate` is dropped. A unit is "
            "dropped only if its draw is below `rate`. One that equals it stays: use >=.",
        ),
        Mistake(
            lambda h, W, rate, draws: _mc_dropout(h * (1 - rate) ** 2, W, rate, draws),
            "That is what comes out when you multiply the units that stay by 1 - rate, which "
            "weakens the layer a second time. They have to make up for the dropped units.",
        ),
        Mistake(
            lambda h, W, rate, draws: uq.softmax(_mc_dropout(h, W, rate, draws)),
            "That is what comes out when a softmax is applied to each pass, and again to their "
            "mean. A mean of probabilities already sums to 1.",
        ),
    ),
    hints=(
        "At a rate of 0, every pass should be the ordinary network. Is it?",
        "Over many passes, a masked unit should average to its value without a mask. Does it?",
        "Look at the comparison, at the size of the units that stay, and at where the softmax "
        "is taken.",
    ),
    praise="None of these bugs raises an error, and the swapped mask is invisible at rate 0.5.",
)


def _pilot_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.2, 0.9], [0.6, 0.9], [0.7, 0.8]]), 0.06
    yield np.array([[0.5, 1.0], [0.5, 1.0]]), 0.01
    yield np.array([[0.25], [0.5], [0.75]]), 0.125  # exactly 4, with no rounding error
    for tolerance in (0.03, 0.01, 0.02):
        yield rng.beta(2, rng.uniform(1, 20, 6), (12, 6)), tolerance


def _needed(pilot: Floats, tolerance: float) -> int:
    return _enough(pilot.var(axis=0, ddof=1).max() / tolerance**2)


def _enough(passes: float) -> int:
    return max(int(np.ceil(passes)), 1)


PASSES_NEEDED = Task(
    name="passes_needed",
    title="How many passes are enough?",
    points=2,
    inputs=_pilot_inputs,
    reference=_needed,
    mistakes=(
        Mistake(
            lambda pilot, tolerance: _enough(pilot.std(axis=0, ddof=1).max() / tolerance),
            "That is what comes out when the ratio is not squared. The error falls like 1 / "
            "sqrt(S), not 1 / S. Halving it takes four times the passes.",
        ),
        Mistake(
            lambda pilot, tolerance: _enough(pilot.var(axis=0).max() / tolerance**2),
            "That is what comes out when the spread is computed with numpy's default, which "
            "divides by the number of passes. Use `ddof=1`.",
        ),
        Mistake(
            lambda pilot, tolerance: _enough(pilot.var(axis=0, ddof=1).mean() / tolerance**2),
            "That is enough for the average input. The most disputed one needs more.",
        ),
        Mistake(
            lambda pilot, tolerance: _enough(pilot.var(axis=1, ddof=1).max() / tolerance**2),
            "That is what comes out when you measure the spread across inputs. The passes are on "
            "axis 0.",
        ),
        Mistake(
            lambda pilot, tolerance: np.ceil(pilot.var(axis=0, ddof=1).max() / tolerance**2),
            "That is what comes out when the number may be 0. Even when all passes agree, you "
            "need one to get an answer.",
        ),
        Mistake(
            lambda pilot, tolerance: max(int(pilot.var(axis=0, ddof=1).max() / tolerance**2), 1),
            "That is what comes out when you round down, which just misses the tolerance. Round "
            "up.",
        ),
        Mistake(
            lambda pilot, tolerance: int(pilot.var(axis=0, ddof=1).max() / tolerance**2) + 1,
            "That is what comes out when you round down and add 1, which is one too many for a "
            "whole ratio. An error that equals the tolerance is allowed: use `np.ceil`.",
        ),
        Mistake(
            lambda pilot, t: _enough(pilot.var(axis=0, ddof=1).max() / len(pilot) / t**2),
            "That is what comes out when you start from the standard error of the pilot's mean. "
            "The formula needs the spread of a single pass.",
        ),
        Mistake(
            lambda pilot, t: np.maximum(np.ceil(pilot.var(axis=0, ddof=1) / t**2), 1),
            "That is a number for each input. Which one number is enough for them all?",
        ),
        Mistake(
            lambda pilot, t: max(pilot.var(axis=0, ddof=1).max() / t**2, 1),
            "That is not rounded to a whole number of passes. Which whole number is enough?",
        ),
    ),
    hints=(
        "The input with the largest standard deviation decides.",
        "Solve `s / sqrt(S) <= tolerance` for S, round up, and never go below 1.",
    ),
    praise="An average over examples settles in a few passes. One disputed prediction can take "
    "hundreds.",
)


def _paired_inputs(rng: np.random.Generator) -> Cases:
    old = np.array([[0.8, 0.2], [0.9, 0.1], [0.4, 0.6]])
    yield old, np.array([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7]]), np.array([0, 1, 1])
    poor = np.array([[0.1, 0.9], [0.95, 0.05], [0.9, 0.1]])
    yield old, poor, np.array([0, 1, 1])  # the new model is the worse
    yield poor, old, np.array([0, 1, 1])
    logits, labels = uq.datasets.convnet_logits("test", int(rng.integers(1000)))
    probs = uq.softmax(logits[:, :300], temperature=2.5)
    yield probs[rng.integers(len(probs))], probs.mean(axis=0), labels[:300]


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def _paired(old_probs: Floats, new_probs: Floats, labels: Ints) -> Floats:
    gains = row_nll(old_probs, labels) - row_nll(new_probs, labels)
    return np.array([gains.mean(), _standard_error(gains)])


def _unpaired(old_probs: Floats, new_probs: Floats, labels: Ints) -> tuple[float, float]:
    old, new = row_nll(old_probs, labels), row_nll(new_probs, labels)
    return float(np.mean(old - new)), np.hypot(_standard_error(old), _standard_error(new))


def _mean_and_error(values: Floats) -> tuple[float, float]:
    return float(values.mean()), _standard_error(values)


PAIRED_NLL_GAIN = Task(
    name="paired_nll_gain",
    title="Is the ensemble really better?",
    points=2,
    inputs=_paired_inputs,
    reference=_paired,
    mistakes=(
        Mistake(
            _unpaired,
            "That is what comes out when you combine two separate standard errors, as if each "
            "model had its own test set. First subtract the losses example by example, so that "
            "the difficulty of each cancels.",
        ),
        Mistake(
            lambda old, new, y: _paired(new, old, y),
            "That is what comes out when the sign is reversed. A loss is minus the log of a "
            "probability, and the gain is the old loss minus the new one.",
        ),
        Mistake(
            lambda old, new, y: _paired(old, new, y) * [1, np.sqrt(len(y))],
            "That is the spread of single examples. Their mean is more precise, by sqrt(N).",
        ),
        Mistake(
            lambda old, new, y: _paired(old, new, y) * [1, np.sqrt(1 - 1 / len(y))],
            "That is what comes out when the standard deviation divides by N. Use `ddof=1`.",
        ),
        Mistake(
            lambda old, new, y: np.abs(_paired(old, new, y)),
            "That is what comes out when you drop the sign. When the new model is worse, the gain "
            "is negative.",
        ),
        Mistake(
            lambda old, new, y: _mean_and_error((new - old)[np.arange(len(y)), y]),
            "That is what comes out when you compare the true class's probabilities. An example's "
            "loss is minus the log of that.",
        ),
        Mistake(
            lambda old, new, y: [_paired(old, new, y)[0], _standard_error(row_nll(new, y))],
            "That is the standard error of the new model's NLL. We want that of the gain.",
        ),
    ),
    hints=(
        "Make one array of N numbers: how much each example's loss went down.",
        "An example's loss is `-np.log(probs[np.arange(len(labels)), labels])`.",
    ),
    praise="Two intervals can overlap while the paired difference is far from zero.",
)


def _exact_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[3.0]]), np.array([[1.0, 0.0]]), 0.25
    yield np.array([[3.0, 1.0]]), np.eye(2), 0.25
    for units, rate in [(3, 0.0), (5, 0.5), (8, 0.3)]:
        yield *_layer(rng, 3, units, 4), rate


def _over_all_masks(hidden: Floats, W: Floats, scale: float, chance_dropped: float) -> Floats:
    kept = np.array(list(product([0, 1], repeat=len(W))))
    chances = np.where(kept, 1 - chance_dropped, chance_dropped).prod(axis=1)
    return np.tensordot(chances, uq.softmax(_passes(hidden, W, kept * scale)), 1)


def _exact(hidden: Floats, W: Floats, rate: float) -> Floats:
    return _over_all_masks(hidden, W, 1 / (1 - rate), rate)


EXACT_DROPOUT = Task(
    name="exact_dropout",
    title="Infinitely many passes",
    points=3,
    inputs=_exact_inputs,
    reference=_exact,
    mistakes=(
        Mistake(
            lambda hidden, W, rate: uq.softmax(hidden @ W),
            "That is the network with dropout off: the softmax of the mean logits. "
            "The softmax is not linear, so the mean of the softmaxes is something else.",
        ),
        Mistake(
            lambda hidden, W, rate: _over_all_masks(hidden, W, 1 / (1 - rate), 0.5),
            "That is what comes out when you count all masks equally, which is right only at a "
            "rate of 0.5. How likely is a mask that drops d of the units?",
        ),
        Mistake(
            lambda hidden, W, rate: _over_all_masks(hidden, W, 1 / (1 - rate), 1 - rate),
            "That is what comes out when the chances are swapped: a unit is kept with probability "
            "1 - rate.",
        ),
        Mistake(
            lambda hidden, W, rate: _over_all_masks(hidden, W, 1, rate),
            "That is what comes out when the units that stay are not divided by 1 - rate.",
        ),
        Mistake(
            lambda hidden, W, rate: _over_all_masks(hidden, W, 1, 0.5),
            "That is what comes out when you count all masks equally, and do not scale up the "
            "units that stay. Where should `rate` come in?",
        ),
        Mistake(
            lambda h, W, rate: _exact(h, W, rate) - rate ** len(W) / W.shape[1],
            "That is what comes out when your rows add up to less than 1: the mask that drops "
            "every unit is missing. It predicts something too.",
        ),
    ),
    hints=(
        "With U units there are only 2**U masks. Visit each once, weighted by its chance.",
        "`itertools.product([0, 1], repeat=U)` lists them.",
        "A mask that keeps k units has chance `(1 - rate) ** k * rate ** (U - k)`.",
    ),
    praise="MC dropout samples from this ensemble of 2**U members, too many to list in a real "
    "network.",
)

ASSIGNMENT = Assignment(
    name="05_ensembles_and_mc_dropout",
    title="Ensembles and MC dropout",
    tasks=(
        ENSEMBLE_GROWTH,
        ENDLESS_PASSES,
        REPAIRED_MC_DROPOUT,
        PASSES_NEEDED,
        PAIRED_NLL_GAIN,
        EXACT_DROPOUT,
    ),
    written=(
        Written(
            name="dropout_proposal_review",
            title="Review a proposal",
            rubric=(
                "Asks for fair baselines: the single network with a temperature, and the "
                "dropout network with dropout off.",
                "Says that the error bar covers only the masks, and asks for repeated "
                "training or a paired comparison over test examples.",
                "Rejects the claim about unfamiliar inputs: passes can agree far from the "
                "data, or their spread is set by the rate.",
            ),
        ),
    ),
)
