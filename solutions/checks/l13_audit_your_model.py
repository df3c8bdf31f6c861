"""The tasks of lecture 13."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import uqcourse as uq
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.metrics import gap_by_slice
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice
from uqcourse.tasks.engine.comparing import same
from uqcourse.tasks.l13_audit_your_model import honest_model, with_fault

CLUES = {
    "none": "Here every group and every class is within 3 standard errors: that can be chance.",
    "overconfident": "Here every group is too sure, and no class is favoured by much.",
    "underconfident": "Here every group is underconfident, yet there are mistakes, and the "
    "highest confidence is above the ceiling of a second softmax.",
    "class bias": "Here one class gets far more probability than it has labels.",
    "bad group": "Here one group is too sure, and the other two are within chance.",
    "softmax twice": "Here no confidence is above e / (e + K - 1).",
    "training rows": "Here there is not one mistake.",
}


def _group_surprise(probs: Floats, labels: Ints, groups: Ints) -> Floats:
    gap, standard_error = gap_by_slice(probs, labels, groups)
    return gap / standard_error


def _surplus(probs: Floats, labels: Ints) -> Floats:
    return probs.sum(axis=0) - np.bincount(labels, minlength=probs.shape[1])


def _spread(probs: Floats) -> Floats:
    return np.sqrt((probs * (1 - probs)).sum(axis=0))


def _class_surprise(probs: Floats, labels: Ints) -> Floats:
    return _surplus(probs, labels) / _spread(probs)


def _leak_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[1, 2], [3, 4], [5, 6]]), np.array([[3, 4], [2, 1], [1, 6]])
    yield np.array([[0, 7], [7, 7]]), np.array([[7, 7], [0, 0], [7, 7]])
    # Different rows that give one number when their digits are joined, or weighted by tens.
    yield np.array([[1, 23], [4, 5]]), np.array([[12, 3], [2, 13], [11, 22], [1, 23]])
    yield rng.integers(0, 3, (60, 5)), rng.integers(0, 3, (40, 5))


def _leaked(train: Ints, held_out: Ints) -> Bools:
    return np.asarray((held_out[:, None] == train).all(axis=2).any(axis=1))


def _by_joined_digits(train: Ints, held_out: Ints) -> list[bool]:
    seen = {"".join(map(str, row)) for row in train}
    return ["".join(map(str, row)) in seen for row in held_out]


LEAKED_ROWS = Task(
    name="leaked_rows",
    title="Find training rows in the test set",
    points=1,
    inputs=_leak_inputs,
    reference=_leaked,
    mistakes=(
        Mistake(
            lambda train, held_out: np.isin(held_out, train).all(axis=1),
            "That is what comes out when you ask whether each value occurs somewhere in `train`. "
            "A copy needs the whole row to match one training row.",
        ),
        Mistake(
            lambda train, held_out: [row in train for row in held_out],
            "That is what comes out when one equal entry is enough, as with `row in array` in "
            "numpy. The whole row has to match.",
        ),
        Mistake(
            lambda train, held_out: _leaked(held_out, train),
            "That is what comes out when you flag the training rows. Give one answer for each "
            "held-out row.",
        ),
        Mistake(
            lambda train, held_out: np.flatnonzero(_leaked(train, held_out)),
            "Those are the positions of the copies. Give True or False for every held-out row.",
        ),
        Mistake(
            _by_joined_digits,
            "That is what comes out when you join a row's digits, so [1, 23] and [12, 3] look "
            "alike. Compare rows as tuples.",
        ),
        Mistake(
            lambda train, held_out: np.isin(held_out.sum(axis=1), train.sum(axis=1)),
            "That is what comes out when you compare the rows' sums, and different rows can have "
            "the same sum.",
        ),
        Mistake(
            lambda train, held_out: (held_out[:, None] == train).any(axis=1).all(axis=1),
            "That is what comes out when each entry may match a different training row. One row "
            "has to match them all: which of `all` and `any` comes first?",
        ),
        Mistake(
            lambda train, held_out: _leaked(np.sort(train), np.sort(held_out)),
            "That is what comes out when you ignore the order within a row, so [1, 2] passes for "
            "a copy of [2, 1].",
        ),
    ),
    hints=(
        "A held-out row has leaked if all of its entries equal those of any one training row.",
        "A set of `tuple(row)` for the training rows makes each look-up quick.",
    ),
    praise="That finds exact copies. A second photograph of the same coat needs an item number.",
)


def _twice_inputs(rng: np.random.Generator) -> Cases:
    yield (uq.softmax(np.array([[0.9, 0.1], [0.5, 0.5]])),)
    yield (uq.softmax(np.array([[0.7, 0.2, 0.1], [0.0, 1.0, 0.0]])),)
    yield (uq.softmax(rng.dirichlet(np.full(10, 0.3), 50)),)


def _centred_logs(twice: Floats) -> Floats:
    return np.log(twice) - np.log(twice).mean(axis=1, keepdims=True)


def _first_softmax(twice: Floats) -> Floats:
    return _centred_logs(twice) + 1 / len(twice[0])


def _shifted_and_rescaled(twice: Floats) -> Floats:
    shifted = np.log(twice / twice.min(axis=1, keepdims=True))
    return np.asarray(shifted / shifted.sum(axis=1, keepdims=True))


FIRST_SOFTMAX = Task(
    name="first_softmax",
    title="Undo the second softmax",
    points=2,
    inputs=_twice_inputs,
    reference=_first_softmax,
    mistakes=(
        Mistake(
            np.log,
            "That is what comes out when the logarithms are returned as they are. The logarithm "
            "gives the first probabilities only up to a constant in each row. What must each row "
            "add up to?",
        ),
        Mistake(
            lambda twice: np.log(twice / twice.min(axis=1, keepdims=True)),
            "That is what comes out when you take each row's smallest probability to be 0. All "
            "you know is the row's sum.",
        ),
        Mistake(
            _centred_logs,
            "That is what comes out when your rows add up to 0. Probabilities add up to 1.",
        ),
        Mistake(
            lambda twice: np.log(twice) / np.log(twice).sum(axis=1, keepdims=True),
            "That is what comes out when you divide to make each row add up to 1. Softmax loses a "
            "constant that is added, so add one.",
        ),
        Mistake(
            lambda twice: np.log(twice) - np.log(twice).mean() + 1 / len(twice[0]),
            "That is what comes out when you use one constant for the whole array. Each row has "
            "lost its own.",
        ),
        Mistake(
            lambda twice: _first_softmax(twice) + 1 - 1 / len(twice[0]),
            "That is what comes out when your rows add up to K. The missing total has to be "
            "shared among the K entries.",
        ),
        Mistake(
            _shifted_and_rescaled,
            "That is what comes out when you move each row's smallest value to 0 and then "
            "rescale, which changes the differences. The logarithm already had those right.",
        ),
        Mistake(
            lambda twice: twice,
            "These are the probabilities that you were given. A softmax of their logarithms just "
            "gives them back.",
        ),
    ),
    hints=(
        "If q = softmax(p), then log q_k = p_k - a, where a is the same for a whole row.",
        "The K values p_k have a mean of 1 / K. That fixes a.",
    ),
    praise="The right fix restores every probability exactly, and needs no labels.",
)


def _class_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.8, 0.2], [0.6, 0.4], [0.9, 0.1]]), np.array([1, 1, 0])
    yield np.array([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]]), np.array([0, 0])
    logits, labels = uq.datasets.simulated_logits(300, 1, 5, seed=rng)
    yield uq.softmax(logits + rng.normal(size=5)), labels


CLASS_SURPRISE = Task(
    name="class_surprise",
    title="A detector of class bias",
    points=2,
    inputs=_class_inputs,
    reference=_class_surprise,
    mistakes=(
        Mistake(
            lambda p, y: -_class_surprise(p, y),
            "That is what comes out when the signs are reversed. A class that the model expects "
            "too often is positive.",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / _spread(p) ** 2,
            "That is what comes out when you divide by the variance. A standard deviation is its "
            "square root.",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / np.sqrt(p * (1 - p)).sum(axis=0),
            "That is what comes out when you add up standard deviations. Add the variances, then "
            "take one square root.",
        ),
        Mistake(
            lambda p, y: _surplus(np.eye(p.shape[1])[p.argmax(axis=1)], y) / _spread(p),
            "That is what comes out when you count top predictions. Even a calibrated model "
            "seldom predicts a rare class: the count that it expects is the sum of that class's "
            "probabilities.",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / np.sqrt(len(y) * p.mean(axis=0) * (1 - p.mean(axis=0))),
            "That is what comes out when you give every example the mean probability. Each has "
            "its own, and a confident example adds almost no variance.",
        ),
        Mistake(
            lambda p, y: (p.sum(axis=0) - np.bincount(y)) / _spread(p),
            "That is what comes out when your counts stop at the highest label that occurs. Give "
            "`np.bincount` a `minlength`.",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / np.sqrt(p.sum(axis=0)),
            "That is what comes out when you take the variance to be the expected count, which "
            "holds only for small probabilities. What is one coin's variance?",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / len(y) / _spread(p),
            "That is what comes out when you divide a difference of shares by the standard "
            "deviation of a count. Use counts for both.",
        ),
        Mistake(
            lambda p, y: _surplus(p, y) / np.sqrt(len(y) * p.var(axis=0)),
            "That is what comes out when you use the spread of the probabilities across examples. "
            "The chance is in the labels: each is like the toss of a coin.",
        ),
    ),
    hints=(
        "Row i is a coin that lands on class k with probability `probs[i, k]`.",
        "A coin with probability p has mean p and variance p (1 - p). Both add up over examples.",
        "`np.bincount(labels, minlength=K)` counts the labels, even of a class that has none.",
    ),
    praise="Far above 3, the model favours that class. A bias for each class can fix that.",
)


def _card_inputs(rng: np.random.Generator) -> Cases:
    logits = np.array([[6.0, 0], [0, 5], [2, 0], [0, 1]])
    yield logits, np.array([0, 0, 1, 1]), 2.0, 0.8
    yield logits, np.array([0, 1, 1, 1]), 4.0, 0.9
    yield logits[:3], np.array([0, 0, 1]), 2.0, 0.8
    yield np.array([[100.0, 0], [1, 0]]), np.array([0, 1]), 2.0, 1.0  # exactly on the threshold
    for temperature in (0.5, 3.0):
        yield *uq.datasets.simulated_logits(400, temperature, 4, seed=rng), temperature, 0.7


def _figures(
    logits: Floats, labels: Ints, t: float, tau: float, pooled: bool = False, empty: float = np.nan
) -> list[float]:
    confidence, correct = uq.top_label(uq.softmax(logits, t), labels)
    answered = confidence >= tau
    errors = np.sum(answered & ~correct)
    count = len(labels) if pooled else answered.sum()
    return [answered.mean(), errors / count if count else empty]


def _card(logits: Floats, labels: Ints, temperature: float, threshold: float) -> list[float]:
    return _figures(logits, labels, temperature, threshold)


REPAIRED_CARD = Task(
    name="repaired_card",
    title="Bug hunt in a model card",
    points=2,
    inputs=_card_inputs,
    reference=_card,
    mistakes=(
        Mistake(
            lambda z, y, t, tau: _figures(z, y, 1, tau, pooled=True),
            "That is what comes out when both bugs are still there. Which confidence meets the "
            "threshold, and among which cases is the risk a share?",
        ),
        Mistake(
            lambda z, y, t, tau: _figures(z, y, 1, tau),
            "That is what comes out when the threshold is compared with the raw confidences. It "
            "was chosen for calibrated ones.",
        ),
        Mistake(
            partial(_figures, pooled=True),
            "That is what comes out when you divide the errors by all cases, so abstaining counts "
            "as being right. Risk is a share of the answered cases.",
        ),
        Mistake(
            partial(_figures, empty=0.0),
            "That is what comes out when the risk is 0 with nothing answered, which reads as "
            "perfect. Give NaN.",
        ),
        Mistake(
            lambda z, y, t, tau: _figures(z, y, t, np.nextafter(tau, 2)),
            "That is what comes out when a confidence has to exceed the threshold. A confidence "
            "exactly on the threshold is answered too: use >=.",
        ),
        Mistake(
            lambda z, y, t, tau: _figures(z, y, 1 / t, tau),
            "That is what comes out when you multiply the logits by the temperature. Divide them.",
        ),
        Mistake(
            lambda *case: _card(*case) if _card(*case)[0] else np.nan,
            "That is what comes out when a single NaN is returned with nothing answered. The "
            "coverage is still known, so return a pair.",
        ),
        Mistake(
            lambda *case: _card(*case) if _card(*case)[0] else [np.nan, np.nan],
            "That is what comes out when both values are NaN with nothing answered. What is the "
            "coverage?",
        ),
        Mistake(
            lambda z, y, t, tau: _figures(uq.softmax(z), y, t, tau),
            "That is what comes out when the temperature divides probabilities, which then get a "
            "second softmax. It belongs on the logits.",
        ),
    ),
    hints=(
        "A temperature never changes the predicted class. So what is it doing in that line?",
        "If a model answers one case in a hundred and gets it wrong, what is its risk?",
    ),
    praise="A threshold means something only together with the temperature it was chosen for.",
)


def _mystery_inputs(rng: np.random.Generator) -> Cases:
    honest = [honest_model(rng) for _ in range(2)]
    for index, fault in enumerate(rng.permutation([*CLUES, *CLUES])):
        yield with_fault(fault, honest[index % 2], rng)


def _diagnosis(probs: Floats, labels: Ints, groups: Ints) -> str:
    if np.all(probs.argmax(axis=1) == labels):
        return "training rows"
    if probs.max() <= np.e / (np.e + probs.shape[1] - 1):
        return "softmax twice"
    if _class_surprise(probs, labels).max() > 12:
        return "class bias"
    surprise = _group_surprise(probs, labels, groups)
    if np.all(surprise > 3):
        return "overconfident"
    if np.all(surprise < -3):
        return "underconfident"
    return "bad group" if np.any(surprise > 3) else "none"


def _misdiagnosis(value: Any, probs: Floats, labels: Ints, groups: Ints) -> str | None:
    truth = _diagnosis(probs, labels, groups)
    if same(value, truth, 0):
        return None
    if not any(same(value, name, 0) for name in CLUES):
        return f"Return one of these strings: {', '.join(CLUES)}."
    return CLUES[truth]


def _confusing(truth: str, said: str) -> Callable[..., str]:
    def diagnosis(probs: Floats, labels: Ints, groups: Ints) -> str:
        fault = _diagnosis(probs, labels, groups)
        return said if fault == truth else fault

    return diagnosis


def _by_the_pooled_gap(probs: Floats, labels: Ints, groups: Ints) -> str:
    fault = _diagnosis(probs, labels, groups)
    too_sure = probs.max(axis=1).mean() > uq.accuracy(probs, labels)
    return fault if fault == "none" else "overconfident" if too_sure else "underconfident"


NAME_THE_FAULT = Task(
    name="name_the_fault",
    title="Name a model's fault automatically",
    points=3,
    inputs=_mystery_inputs,
    reference=_diagnosis,
    fault=_misdiagnosis,
    mistakes=(
        Mistake(
            _confusing("softmax twice", "underconfident"),
            "A second softmax looks like underconfidence. Test for the ceiling first.",
        ),
        Mistake(
            _confusing("training rows", "underconfident"),
            "A model that is never wrong looks underconfident. Count its mistakes first.",
        ),
        Mistake(
            _confusing("class bias", "overconfident"),
            "A class bias makes the top label overconfident too. Test the classes first.",
        ),
        Mistake(
            _confusing("overconfident", "class bias"),
            "Overconfidence understates the variances, and so inflates the classes' z-scores "
            "a little. Ask more of a class bias.",
        ),
        Mistake(
            _confusing("bad group", "overconfident"),
            "One bad group drags the pooled gap up. Are all the groups off, or only one?",
        ),
        Mistake(
            _confusing("none", "bad group"),
            "That is what comes out when you accuse a healthy model. Some group is always the "
            "worst: allow for chance.",
        ),
        Mistake(
            _by_the_pooled_gap,
            "That is what comes out when you judge the model as a whole too early. Several faults "
            "move the pooled gap, so rule out the specific ones first.",
        ),
        Mistake(
            _confusing("overconfident", "bad group"),
            "That is what comes out when one surprising group is enough to blame that group. What "
            "if all of them are too sure?",
        ),
        Mistake(
            _confusing("class bias", "bad group"),
            "A class bias upsets the groups too. Look at the classes before the groups.",
        ),
        Mistake(
            _confusing("underconfident", "softmax twice"),
            "Not every underconfident model had a second softmax. That one has a ceiling "
            "which no confidence can pass: where is it?",
        ),
        Mistake(
            _confusing("bad group", "none"),
            "That is what comes out when you miss a fault that only some of the examples have. "
            "Look at each group by itself.",
        ),
        Mistake(
            _confusing("underconfident", "none"),
            "That is what comes out when you look only for too much confidence. A gap can have "
            "either sign.",
        ),
    ),
    hints=(
        "Write one test for each fault, and put the most specific first: the two faults of the "
        "file, then the classes, then the groups.",
        "Compute the lecture's z-score for each group. Are all beyond 3, all below -3, or is "
        "only one off?",
        "A planted bias gives its class a z-score above 12 in task 5's detector. No other "
        "fault here does.",
    ),
    praise="File first, then classes, then groups, and only then the model as a whole.",
)

SECOND_OPINION = choice(
    name="mystery_a_repair",
    title="What does model A need?",
    answer="d",
    explanations={
        "a": "Its pooled gap may be modest, but it is an average. Work it out for each group.",
        "b": "One temperature would lower the confidence of the calibrated groups too. Are all "
        "groups equally off?",
        "c": "Vector scaling fixes a favoured class. Here the classes are all alike.",
        "d": "One group is overconfident and two are calibrated, so scale that group alone.",
    },
    hints=(
        "`audit(probs, labels, groups=groups)` has a table of classes and a table of groups.",
        "Look for the table in which one line differs from all the others.",
    ),
)

HEALTHY_MODEL = choice(
    name="mystery_d_sentence",
    title="What may you say of model D?",
    answer="b",
    explanations={
        "a": "No test can prove calibration. A small enough fault hides under any noise floor.",
        "b": "An audit that finds nothing sets a limit on the fault, for data like these.",
        "c": "A calibrated model's ECE is above zero too. Set D's beside its noise floor.",
        "d": "Some group is always the worst. Is its gap more than three standard errors?",
    },
    hints=(
        "Compare D's ECE with its noise floor, and each group's gap with its standard error.",
        "What would you have seen if D were off by a tenth of a percentage point?",
    ),
)

ASSIGNMENT = Assignment(
    name="13_audit_your_model",
    title="Audit your model",
    tasks=(
        LEAKED_ROWS,
        SECOND_OPINION,
        HEALTHY_MODEL,
        FIRST_SOFTMAX,
        CLASS_SURPRISE,
        REPAIRED_CARD,
        NAME_THE_FAULT,
    ),
    written=(
        Written(
            name="model_card_rewrite",
            title="Rewrite a model card",
            rubric=(
                "Says which data the figures came from, and that they were used both to tune "
                "and to test, so that a new test set is needed.",
                "Replaces 'calibrated' and 'safe' by what was measured, with its uncertainty: the "
                "noise floor, and the coverage and an interval beside the risk.",
                "Limits the use to the clinic that was audited, and names a check for other "
                "clinics, groups or later dates.",
            ),
        ),
    ),
)
