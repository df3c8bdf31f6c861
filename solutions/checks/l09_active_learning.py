"""The tasks of lecture 09."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import entr

import uqcourse as uq
from uqcourse import active
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _vote_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[[0.51, 0.49], [0.6, 0.4]], [[0.49, 0.51], [0.7, 0.3]]]),)
    for members, rows, classes in [(5, 4, 3), (7, 30, 10)]:
        yield (rng.dirichlet(np.ones(classes), (members, rows)),)


def _vote_shares(member_probs: Floats) -> Floats:
    return np.asarray(np.eye(member_probs.shape[2])[member_probs.argmax(axis=2)].mean(axis=0))


def _vote_entropy(member_probs: Floats) -> Floats:
    return uq.entropy(_vote_shares(member_probs))


VOTE_ENTROPY = Task(
    name="vote_entropy",
    title="The entropy of an ensemble's votes",
    points=1,
    inputs=_vote_inputs,
    reference=_vote_entropy,
    mistakes=(
        Mistake(
            active.entropy,
            "That is the entropy of the mean probabilities. First turn each member's "
            "probabilities into one vote.",
        ),
        Mistake(active.bald, "That is BALD, which uses the probabilities. Use only the votes."),
        Mistake(
            lambda members: _vote_entropy(members) / np.log(2),
            "Those are bits. The course measures entropy in nats, with `np.log`.",
        ),
        Mistake(
            lambda p: np.where((_vote_shares(p) == 0).any(axis=1), np.nan, _vote_entropy(p)),
            "That is what comes out when 0 × log 0 is computed for a class without votes, which "
            "numpy makes NaN. It counts as 0.",
        ),
        Mistake(
            lambda p: entr(_vote_shares(p) * len(p) / p.shape[2]).sum(axis=1),
            "That is what comes out when you divide the votes by the number of classes. How many "
            "votes does each example get?",
        ),
        Mistake(
            lambda p: entr(_vote_shares(p) * len(p)).sum(axis=1),
            "That is what comes out when you take the entropy of counts. Turn each example's "
            "votes into shares first.",
        ),
        Mistake(
            lambda p: 1 - _vote_shares(p).max(axis=1),
            "That is the share of members that are outvoted. The entropy also sees how their "
            "votes are spread.",
        ),
    ),
    hints=(
        "`member_probs.argmax(axis=2)` holds the votes, one for each member and example.",
        "`np.eye(K)[votes]` makes them one-hot. Average over members, then use `uq.entropy`.",
    ),
    praise="Votes work for any model, but they count 51% against 49% as complete disagreement.",
)

TWO_CLASS_SCORES = choice(
    name="two_class_shopping",
    title="Predict: two classes, three scores",
    answer="a",
    explanations={
        "a": "With two classes both scores fall as the mean moves away from 50%, so they rank "
        "the pool alike. BALD also looks at the members behind the mean.",
        "b": "BALD subtracts the members' own entropy, which differs between examples and so "
        "changes the order. Which scores look at the mean alone?",
        "c": "Take one example on which both members say 50%, and one on which they say 1% and "
        "95%. Does BALD prefer the same one as entropy?",
        "d": "Their values differ, but only the order decides what is chosen. Sketch entropy and "
        "the margin score against the mean probability of class 1.",
    },
    hints=(
        "With two classes, the mean prediction is one number. Which scores depend on it alone?",
        "Two scores choose the same examples if one is an increasing function of the other.",
    ),
)


def _batch_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.9, 0.1, 0.7, 0.3, 0.8]), np.array([0]), 2
    yield np.array([-0.5, -0.1, -0.9, -0.3, -0.7]), np.array([3, 1]), 2
    yield np.array([-5.0, -1.5, -9.0, -3.0, -7.0]), np.array([3, 1]), 2
    for rows, bought, batch in [(12, 4, 3), (200, 30, 10)]:
        yield rng.random(rows), rng.choice(rows, bought, replace=False), batch


def _next_batch(scores: Floats, labelled: Ints, batch: int) -> Ints:
    order = np.argsort(-scores)
    return order[~np.isin(order, labelled)][:batch]


def _batch_fault(value: object, scores: Floats, labelled: Ints, batch: int) -> str | None:
    rows = np.asarray(value)
    if rows.shape != (batch,):
        return f"Return {batch} row numbers, in a flat array or list."
    if np.isin(rows, labelled).any():
        return "That pays again for an example that has its label."
    best = np.sort(_next_batch(scores, labelled, batch))
    return (
        None
        if np.array_equal(np.sort(rows), best)
        else "Those are not the best unlabelled examples."
    )


def _positions(scores: Floats, labelled: Ints, batch: int) -> Ints:
    return np.argsort(-np.delete(scores, labelled))[:batch]


def _labelled_set_to(low: float, scores: Floats, labelled: Ints, batch: int) -> Ints:
    return np.argsort(-np.where(np.isin(np.arange(len(scores)), labelled), low, scores))[:batch]


REPAIRED_BATCH = Task(
    name="repaired_batch",
    title="Bug hunt in a labelling loop",
    points=2,
    inputs=_batch_inputs,
    reference=_next_batch,
    fault=_batch_fault,
    mistakes=(
        Mistake(
            lambda scores, labelled, batch: _positions(-scores, labelled, batch),
            "That is what comes out when both bugs are still there. Which end of `argsort` holds "
            "the highest scores, and which array do its numbers point into?",
        ),
        Mistake(
            _positions,
            "These are positions in the shortened array. Turn them back into rows of the pool.",
        ),
        Mistake(
            lambda scores, labelled, batch: _next_batch(-scores, labelled, batch),
            "These are the rows with the lowest scores. `argsort` puts the lowest first.",
        ),
        Mistake(
            lambda scores, labelled, batch: np.argsort(-scores)[:batch],
            "That is what comes out when you rank the whole pool. Leave out the rows that are "
            "labelled.",
        ),
        Mistake(
            lambda scores, labelled, batch: np.delete(np.arange(len(scores)), labelled)[
                np.argsort(-scores)[:batch]
            ],
            "That is what comes out when you sort the scores of the whole pool, and look those "
            "positions up among the rows that are left. Sort only the scores of the rows that are "
            "left.",
        ),
        Mistake(
            partial(_labelled_set_to, 0),
            "That is what comes out when labelled rows get a score of 0, which can be higher than "
            "the others. Use -inf, or drop them.",
        ),
        Mistake(
            partial(_labelled_set_to, -1),
            "That is what comes out when you give the labelled rows a score of -1, but real "
            "scores can be lower still. What is below every score?",
        ),
        Mistake(
            lambda s, labelled, n: [row for row in np.argsort(-s)[:n] if row not in labelled],
            "That is what comes out when you take the best rows first and then drop the labelled "
            "ones, so the batch is too small. Which step should come first?",
        ),
        Mistake(
            lambda scores, labelled, batch: _positions(scores, labelled, batch)[::-1],
            "These are the best scores now, but their numbers still count within the shortened "
            "array. Which rows of the pool are they?",
        ),
    ),
    hints=(
        "Try it by hand on scores [0.9, 0.1, 0.7] with row 0 labelled and a batch of 1.",
        "After `np.delete`, position 0 is no longer row 0.",
        "Keep `waiting = np.delete(np.arange(len(scores)), labelled)`, and index into it.",
    ),
    praise="The index bug never crashes: it quietly turns any method into near-random choice.",
)


def _curve_inputs(rng: np.random.Generator) -> Cases:
    sizes = np.array([10, 20, 30, 40])
    yield sizes, np.array([[70.0, 92, 88, 95], [60, 80, 90, 93]]), 90.0
    yield sizes, np.array([[91.0, 92, 93, 94], [60, 85, 91, 89], [50, 60, 70, 80]]), 90.0
    sizes = np.arange(10, 130, 10)
    yield sizes, 97 - 300 / sizes + rng.normal(0, 2, (20, len(sizes))), 91.0


def _to_target(sizes: Ints, accuracy: Floats, target: float, never: float = np.inf) -> Floats:
    holds = np.minimum.accumulate(accuracy[:, ::-1], axis=1)[:, ::-1] >= target
    return np.where(holds[:, -1], sizes[holds.argmax(axis=1)], never)


def _labels_to_target(sizes: Ints, accuracy: Floats, target: float) -> Floats:
    return _to_target(sizes, accuracy, target)


LABELS_TO_TARGET = Task(
    name="labels_to_target",
    title="How many labels reach a target accuracy?",
    points=2,
    inputs=_curve_inputs,
    reference=_labels_to_target,
    mistakes=(
        Mistake(
            lambda sizes, accuracy, target: np.where(accuracy >= target, sizes, np.inf).min(axis=1),
            "That is the first time that a run touches the target. It has to stay there.",
        ),
        Mistake(
            lambda sizes, accuracy, target: _to_target(sizes, accuracy, target + 1e-9),
            "That is what comes out when an accuracy has to exceed the target. An accuracy "
            "exactly at the target counts as reaching it.",
        ),
        Mistake(
            lambda sizes, accuracy, target: _to_target(sizes, accuracy, target, sizes[0]),
            "That is what comes out when a run that ends below the target gets the first size. "
            "`argmax` gives 0 when nothing is true. Give `np.inf`.",
        ),
        Mistake(
            lambda sizes, accuracy, target: _to_target(sizes, accuracy, target, sizes[-1]),
            "That is what comes out when a run that ends below the target gets the whole budget, "
            "as if it had reached the target. Give `np.inf`.",
        ),
        Mistake(
            lambda sizes, accuracy, target: _to_target(np.arange(len(sizes)), accuracy, target),
            "Those are the numbers of the rounds. Look up their labels in `sizes`.",
        ),
        Mistake(
            lambda n, a, t: np.where((a >= t) & (a[:, -1:] >= t), n, np.inf).min(axis=1),
            "That is what comes out when you check that a run ends at the target, and then take "
            "its first touch. What if it dips in between?",
        ),
        Mistake(
            lambda sizes, a, t: _to_target(np.append(sizes[0], sizes[:-1]), a, t),
            "That is the last round below the target. The run reaches it one round later.",
        ),
        Mistake(
            lambda sizes, a, t: _to_target(sizes, a.mean(axis=0, keepdims=True), t)[0],
            "That is what comes out when you average the runs into one curve. Each run needs an "
            "answer of its own.",
        ),
        Mistake(
            lambda n, a, t: np.maximum(_to_target(n, a, t), n[1]),
            "That is what comes out when a run that is never below the target gets the second "
            "size. Can your code tell a failure in the first round from no failure at all?",
        ),
    ),
    hints=(
        "Go backwards from the end of each run, for as long as it is at or above the target.",
        "Round `i` qualifies if `accuracy[r, i:].min() >= target`. Take the first that does.",
    ),
    praise="One or two percentage points of accuracy can be worth many labels, because learning "
    "curves flatten.",
)


def _spread_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.0, 0], [1, 0], [4, 0], [9, 0], [10, 0]]), np.array([0]), 2
    yield np.array([[0.0, 0], [3, 3], [5, 0], [-1, 0]]), np.array([0]), 1
    yield np.array([[0.0, 0], [0.1, 0], [0.4, 0], [0, 0.3]]), np.array([0]), 2  # all are close
    for rows, features, bought, batch in [(15, 2, 3, 4), (80, 5, 6, 10)]:
        yield rng.normal(size=(rows, features)), rng.choice(rows, bought, replace=False), batch


def _greedy(
    X: Floats,
    labelled: Ints,
    batch: int,
    combine: Callable[..., Floats] = np.min,
    norm: int = 2,
    remember: bool = True,
) -> list[int]:
    distances = np.linalg.norm(X[:, None] - X, norm, axis=2)
    bought: list[int] = []
    for _ in range(batch):
        taken = [*labelled, *bought]
        gaps = combine(distances[:, taken if remember else labelled], axis=1)
        gaps[taken] = -1
        bought.append(int(gaps.argmax()))
    return bought


def _farthest_first(X: Floats, labelled: Ints, batch: int) -> list[int]:
    return _greedy(X, labelled, batch)


def _with_powers(X: Floats, labelled: Ints, batch: int, first: int, later: int) -> list[int]:
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    gaps, bought = distances[labelled].min(axis=0) ** first, []
    for _ in range(batch):
        bought.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, distances[bought[-1]] ** later)
    return bought


FARTHEST_FIRST = Task(
    name="farthest_first",
    title="Choose a diverse batch",
    points=2,
    inputs=_spread_inputs,
    reference=_farthest_first,
    mistakes=(
        Mistake(
            partial(_greedy, remember=False),
            "That is what comes out when you measure distances once, so the batch can hold close "
            "neighbours. Each chosen example must count as labelled when you choose the next.",
        ),
        Mistake(
            partial(_greedy, combine=np.mean),
            "That is what comes out when you use the mean or total distance to the labelled "
            "examples. Use the nearest one.",
        ),
        Mistake(
            partial(_greedy, combine=np.max),
            "That is what comes out when you use the distance to the farthest labelled example. "
            "Use the nearest one.",
        ),
        Mistake(
            partial(_greedy, norm=1),
            "That is what comes out when you add up absolute differences. Euclidean distance adds "
            "up their squares.",
        ),
        Mistake(
            lambda X, labelled, batch: [*labelled, *_greedy(X, labelled, batch)],
            "These are the right picks, together with the rows that were labelled before. Return "
            "only the picks.",
        ),
        Mistake(
            partial(_with_powers, first=1, later=2),
            "That is what comes out when the first distances are plain, and the later ones are "
            "squared. Either kind will do, but do not mix them.",
        ),
        Mistake(
            partial(_with_powers, first=2, later=1),
            "That is what comes out when the first distances are squared, and the later ones are "
            "not. Either kind will do, but do not mix them.",
        ),
        Mistake(
            lambda X, labelled, batch: _greedy(X, labelled, 1) * batch,
            "That is what comes out when you pick the same row again and again. What is a row's "
            "distance to the labelled set once it is picked?",
        ),
    ),
    hints=(
        "Keep one number for each row: its distance to the nearest labelled or picked row.",
        "After picking row `i`: `gap = np.minimum(gap, np.linalg.norm(X - X[i], axis=1))`.",
    ),
    praise="This batch has no close neighbours. But think what it would choose from a pool with "
    "outliers.",
)


def _joint_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[[1.0, 0], [1, 0]], [[0, 1], [0, 1]]]),)
    yield (np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.2, 0.8], [0.7, 0.3]]]),)
    yield (np.eye(3)[:, None],)  # three sure members who disagree: more than one nat
    for members, rows, classes in [(4, 1, 3), (5, 3, 3), (8, 5, 2)]:
        yield (rng.dirichlet(np.full(classes, 0.5), (members, rows)),)


def _joint(member_probs: Floats) -> Floats:
    """Each member's probability of every labelling of the batch, (M, K ** N)."""
    _, rows, classes = member_probs.shape
    labellings = np.indices((classes,) * rows).reshape(rows, -1)
    return np.asarray(member_probs[:, np.arange(rows)[:, None], labellings].prod(axis=1))


def _batch_information(member_probs: Floats) -> float:
    return float(active.bald(_joint(member_probs)[:, None])[0])


BATCH_INFORMATION = Task(
    name="batch_information",
    title="The information in a whole batch",
    points=3,
    inputs=_joint_inputs,
    reference=_batch_information,
    mistakes=(
        Mistake(
            lambda members: active.bald(members).sum(),
            "That is the sum of the examples' BALD scores, which counts shared information "
            "twice. Multiply within each member first, and only then average over members.",
        ),
        Mistake(
            lambda members: active.bald(members).mean(),
            "That is the mean of the examples' BALD scores. Work with labellings of the whole "
            "batch.",
        ),
        Mistake(
            lambda members: uq.entropy(_joint(members).mean(axis=0)),
            "That is the total entropy of the labelling. Subtract the members' own.",
        ),
        Mistake(
            lambda p: uq.entropy(_joint(p).mean(axis=0)) - uq.entropy(p).mean(),
            "That is what comes out when you subtract the members' entropy for an average "
            "example. For the batch, the examples' entropies add up.",
        ),
        Mistake(
            lambda members: active.bald(members).max(),
            "That is the worth of the best single example. The others can add to it.",
        ),
        Mistake(
            lambda p: uq.entropy(_joint(p).mean(axis=0)) - uq.entropy(p.mean(axis=0)).sum(),
            "That is what comes out when you subtract the entropies of the mean prediction. The "
            "noise is what each member still expects by itself.",
        ),
    ),
    hints=(
        "Treat the batch as one example with K ** N classes, one for each labelling.",
        "Start from `joint = np.ones((M, 1))`. For each example, multiply every column of "
        "`joint` by each of its class probabilities, and reshape to `(M, -1)`.",
        "Then it is BALD: the entropy of the mean of `joint`, minus the mean of its entropies.",
    ),
    praise="No batch can score above log M: all that it can reveal is which member is right.",
)

ASSIGNMENT = Assignment(
    name="09_active_learning",
    title="Active learning",
    tasks=(
        VOTE_ENTROPY,
        TWO_CLASS_SCORES,
        REPAIRED_BATCH,
        LABELS_TO_TARGET,
        FARTHEST_FIRST,
        BATCH_INFORMATION,
    ),
    written=(
        Written(
            name="labelling_plan_review",
            title="Review a labelling plan",
            rubric=(
                "Says that one large batch of top scores is redundant, and proposes several "
                "rounds or a batch with randomness or diversity.",
                "Says that entropy will go to the ambiguous dark frames, and proposes filtering "
                "them, BALD with a check for outliers, or a pilot against random choice.",
                "Says that chosen labels are a biased test set, and reserves a random sample.",
            ),
        ),
    ),
)
