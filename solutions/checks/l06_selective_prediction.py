"""The tasks of lecture 06."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import uqcourse as uq
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.intervals import rate_upper_bound
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _outcomes(rng: np.random.Generator, n: int, decimals: int) -> tuple[Floats, Bools]:
    """Calibrated confidences, rounded so that some are tied."""
    confidence = rng.beta(5, 1, n).round(decimals)
    return confidence, rng.random(n) < confidence


def _team_inputs(rng: np.random.Generator) -> Cases:
    model, expert = np.array([True, True, False, False]), np.array([True, True, True, False])
    yield np.array([0.95, 0.9, 0.6, 0.55]), model, expert, 0.8
    yield np.array([0.9, 0.8, 0.7]), model[:3], ~model[:3], 0.8
    for threshold in (0.0, 0.7, 0.85, 0.95, 1.5):
        confidence, correct = _outcomes(rng, int(rng.integers(150, 250)), 2)
        yield confidence, correct, rng.random(len(correct)) < 0.5 + 0.4 * confidence, threshold


def _team(confidence: Floats, correct: Bools, expert_correct: Bools, threshold: float) -> float:
    return float(np.where(confidence >= threshold, correct, expert_correct).mean())


TEAM_ACCURACY = Task(
    name="team_accuracy",
    title="The model and the expert together",
    points=1,
    inputs=_team_inputs,
    reference=_team,
    mistakes=(
        Mistake(
            lambda confidence, correct, expert_correct, threshold: np.mean(
                np.logical_or(np.logical_and(confidence >= threshold, correct), expert_correct)
            ),
            "That is what comes out when the expert also gets the cases that the model answers "
            "wrongly. Only the confidence decides who gets a case.",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(np.where(c > t, o, expert)),
            "That is what comes out when a case exactly at the threshold goes to the expert. The "
            "model should answer it.",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(np.where(c >= t, expert, o)),
            "That is what comes out when the roles are swapped: your expert gets the cases that "
            "the model is sure of.",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(np.where(c >= t, o, expert.mean())),
            "That is what comes out when you credit the expert with their overall accuracy. They "
            "see only the deferred cases, which are harder: use their results on those.",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(o | (c < t)),
            "That is what comes out when every deferred case counts as right. This expert makes "
            "mistakes too.",
        ),
        Mistake(
            lambda c, o, expert, t: o[c >= t].mean() if np.any(c >= t) else np.nan,
            "That is the accuracy on the answered cases alone. The deferred ones count too.",
        ),
        Mistake(
            lambda c, o, expert, t: np.sum(np.where(c >= t, o, expert)),
            "That is the number of cases that end up right. Return their share of all N.",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(o | expert),
            "That is what comes out when only one of them decides it.",
        ),
        Mistake(
            lambda c, o, expert, t: (o[c >= t].mean() + expert[c < t].mean()) / 2,
            "That is what comes out when you average the two accuracies as equals. Do the model "
            "and the expert get equally many cases?",
        ),
        Mistake(
            lambda c, o, expert, t: np.mean(o & (c >= t)),
            "That is what comes out when every deferred case counts as wrong. The expert gets "
            "some of them right.",
        ),
        Mistake(
            lambda c, o, expert, t: _team(c, o, expert, t) if c.min() < t <= c.max() else np.nan,
            "That is what comes out when the accuracy of no cases is computed, which is NaN. Can "
            "you count the right cases directly?",
        ),
    ),
    hints=(
        "Each case is decided by one of the two. Was that one right?",
        "`np.where(condition, a, b)` takes from `a` where the condition holds, else from `b`.",
    ),
    praise="A low selective risk is half the story: somebody still has to decide the rest.",
)

SOFTENED_DESK = choice(
    name="softened_desk",
    title="Predict: a higher temperature for a two-class model",
    answer="d",
    explanations={
        "a": "The probabilities did improve, but AURC sees only their order. Can dividing "
        "every logit by 3 change which of two cases has the larger gap between its logits?",
        "b": "The order of the cases is indeed the same. But the threshold is a fixed number, "
        "and every confidence has moved. Which way?",
        "c": "You are right about AURC. But a temperature above 1 pulls each confidence "
        "towards one half, so fewer of them reach the threshold.",
        "d": "With two classes the confidence rises with the gap between the logits at any "
        "temperature, so the curve stays. The same threshold now picks a stricter point on it.",
    },
    hints=(
        "With two classes, confidence is 1 / (1 + exp(-gap / T)), where gap is the distance "
        "between the two logits.",
        "Try gaps of 3 and 9, at T = 1 and T = 3. Which is the surer? Which reach 0.9?",
    ),
)


def _tie_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.9, 0.6, 0.8]), np.array([True, True, False])
    yield np.full(4, 0.9), np.array([True, True, False, False])
    yield np.array([0.8, 1.0, 0.8, 0.6]), np.array([False, True, True, False])
    yield np.array([0.9999999999, 0.9999999998, 0.6]), np.array([False, True, True])  # no tie
    yield np.array([2, 3, 2]) / 3, np.array([False, True, True])  # three members' votes
    for n, decimals in [(60, 1), (300, 2)]:
        yield _outcomes(rng, n, decimals)


def _aurc(confidence: Floats, correct: Bools) -> float:
    return uq.aurc(confidence, correct)


def _area(errors: Floats | Bools, over_all_rows: bool = False) -> float:
    answered = len(errors) if over_all_rows else np.arange(1, len(errors) + 1)
    return float(np.mean(np.cumsum(errors, dtype=np.float64) / answered))


def _in_row_order(confidence: Floats, correct: Bools) -> Bools:
    return ~correct[np.argsort(-confidence, kind="stable")]


def _shared(confidence: Floats, correct: Bools) -> Floats:
    _, group, size = np.unique(-confidence, return_inverse=True, return_counts=True)
    return np.repeat(np.bincount(group, ~correct) / size, size)


def _whole_groups(confidence: Floats, correct: Bools) -> float:
    curve = uq.risk_coverage(confidence, correct)
    return float(curve.risk @ np.diff(curve.coverage, prepend=0))


REPAIRED_AURC = Task(
    name="repaired_aurc",
    title="Bug hunt in a colleague's AURC",
    points=2,
    inputs=_tie_inputs,
    reference=_aurc,
    mistakes=(
        Mistake(
            lambda c, o: _area(_in_row_order(c, o), over_all_rows=True),
            "That is what comes out when both bugs are still there. Start with the risk: errors "
            "as a share of which cases?",
        ),
        Mistake(
            lambda c, o: _area(_shared(c, o), over_all_rows=True),
            "That is what comes out when you divide the errors by all N cases. Risk is a share of "
            "the cases answered.",
        ),
        Mistake(
            lambda c, o: _area(_in_row_order(c, o)),
            "That is what comes out when tied cases are taken in the order that they came, so "
            "shuffling the file changes the score. Share their errors evenly.",
        ),
        Mistake(
            lambda c, o: _area(~o[np.lexsort((~o, -c))]),
            "That is what comes out when the right answers come first among tied cases, which "
            "uses the labels.",
        ),
        Mistake(
            _whole_groups,
            "That is what comes out when you give each tied case the risk at the end of its "
            "group. Share out the group's errors first, and then count case by case.",
        ),
        Mistake(
            lambda c, o: uq.aurc(-c, o),
            "That is what comes out when you answer the least confident cases first. Start from "
            "the surest.",
        ),
        Mistake(
            lambda c, o: _area(_shared(c.round(6), o)),
            "That is what comes out when you treat confidences that are only close as tied. A "
            "sure model has many near 1, and their order counts: compare with ==.",
        ),
        Mistake(
            lambda c, o: _area(~o[np.lexsort((o, -c))]),
            "That is what comes out when the errors come first among tied cases, which uses the "
            "labels. No order is fair, so share the errors out.",
        ),
        Mistake(
            lambda c, o: uq.risk_coverage(c, o).risk.mean(),
            "That is what comes out when you take one risk for each different confidence, so a "
            "large group of ties counts as one case. Every case adds a point to the curve.",
        ),
    ),
    hints=(
        "By hand: if only the surest case is answered, and it is wrong, what is the risk?",
        "Try four cases at 0.9, two of them wrong, in two different orders.",
        "Before the cumulative sum, replace each case's error by the mean error of the cases "
        "with its confidence. Divide the sums by 1, 2, ..., N.",
    ),
    praise="Votes and rounded probabilities are full of ties. The order of the cases no longer "
    "matters.",
    forbidden=(uq.aurc, uq.risk_coverage),
)


def _action_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.99, 0.01], [0.9, 0.1], [0.1, 0.9]])
    yield probs, np.array([[0.0, 50.0], [5.0, 0.0], [1.0, 1.0]])
    for actions, classes in [(3, 3), (5, 4)]:
        costs = rng.uniform(2, 12, (actions, classes)) * (1 - np.eye(actions, classes))
        yield rng.dirichlet(np.full(classes, 0.7), 80), costs


def _cheapest(probs: Floats, costs: Floats) -> Ints:
    return np.asarray((probs @ costs.T).argmin(axis=1))


def _dearer_action(value: Any, probs: Floats, costs: Floats) -> str | None:
    chosen, expected = np.asarray(value), probs @ costs.T
    if chosen.shape != (len(probs),) or not np.isin(chosen, np.arange(len(costs))).all():
        return f"Return one action number, from 0 to {len(costs) - 1}, for each row."
    excess = expected[np.arange(len(probs)), chosen.astype(int)] - expected.min(axis=1)
    row = excess.argmax()
    return f"In row {row} another action is cheaper." if excess[row] > 1e-9 else None


CHEAPEST_ACTIONS = Task(
    name="cheapest_actions",
    title="Chow's rule for any table of costs",
    points=2,
    inputs=_action_inputs,
    reference=_cheapest,
    fault=_dearer_action,
    mistakes=(
        Mistake(
            lambda probs, costs: costs.argmin(axis=0)[probs.argmax(axis=1)],
            "That is what comes out when you act as if the most probable class were certain. An "
            "unlikely class can still decide the matter, if its cost is high enough.",
        ),
        Mistake(
            lambda probs, costs: (probs @ costs.T).argmax(axis=1),
            "That is what comes out when you pick the most expensive action. These are costs: "
            "lower is better.",
        ),
        Mistake(
            lambda probs, costs: (probs @ costs.T).min(axis=1),
            "These are the lowest expected costs. Return the actions that have them.",
        ),
        Mistake(
            lambda probs, costs: (probs[:, None] * costs).max(axis=2).argmin(axis=1),
            "That is what comes out when you judge an action by its worst class alone. Add up "
            "over all the classes.",
        ),
        Mistake(
            lambda probs, costs: probs @ costs.T,
            "That is the table of expected costs. Which action is cheapest for each case?",
        ),
        Mistake(
            lambda probs, costs: (probs @ costs[:-1].T).argmin(axis=1),
            "That is what comes out when you never choose the last action. There can be more "
            "actions than classes.",
        ),
    ),
    hints=(
        "An action's expected cost is its cost under each class, weighted by the probabilities.",
        "One matrix product gives an (N, A) table of expected costs. Mind the transpose.",
    ),
    praise="Deferring is one more row in the table, and so is ordering another test.",
)


def _budget_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.9, 0.1], [0.45, 0.55], [0.8, 0.2], [0.3, 0.7], [0.05, 0.95]])
    yield probs, np.array([0, 0, 0, 1, 1]), 2
    yield probs, np.array([0, 0, 0, 1, 1]), 1  # nothing of the last class is deferred
    logits, labels = uq.datasets.convnet_logits("test", int(rng.integers(1000)))
    for budget in (100, 600):
        yield uq.softmax(logits[rng.integers(len(logits))], 3), labels, budget


def _least_sure(probs: Floats, budget: int) -> Ints:
    return np.argsort(probs.max(axis=1))[:budget]


def _shares(rows: Ints, groups: Ints, n_classes: int) -> Floats:
    deferred = np.bincount(groups[rows], minlength=n_classes)
    return np.asarray(deferred / np.bincount(groups, minlength=n_classes))


def _deferred_share(probs: Floats, labels: Ints, budget: int) -> Floats:
    return _shares(_least_sure(probs, budget), labels, probs.shape[1])


DEFERRED_BY_CLASS = Task(
    name="deferred_by_class",
    title="The share of each class that is deferred",
    points=2,
    inputs=_budget_inputs,
    reference=_deferred_share,
    mistakes=(
        Mistake(
            lambda p, y, n: np.bincount(y[_least_sure(p, n)], minlength=p.shape[1]) / n,
            "That is each class's share of the deferred cases. Divide by the size of the class.",
        ),
        Mistake(
            lambda p, y, n: _shares(_least_sure(p, n), p.argmax(axis=1), p.shape[1]),
            "That is what comes out when you group by the predicted class. A seller of shirts "
            "waits for their shirts, whatever the model takes them for: group by the label.",
        ),
        Mistake(
            lambda p, y, n: _shares(np.argsort(p.max(axis=1))[-n:], y, p.shape[1]),
            "That is what comes out when you defer the most confident cases. `np.argsort` puts "
            "the least confident first.",
        ),
        Mistake(
            lambda p, y, n: _shares(np.argsort(p[np.arange(len(y)), y])[:n], y, p.shape[1]),
            "That is what comes out when you rank by the probability of the true class, which "
            "nobody knows when deferring. Confidence is the largest probability in the row.",
        ),
        Mistake(
            lambda p, y, n: _deferred_share(p, y, n + 1),
            "That is what comes out when you defer one case more than the budget allows.",
        ),
        Mistake(
            lambda p, y, n: 1 - _deferred_share(p, y, n),
            "That is each class's coverage. Return the share that is deferred.",
        ),
        Mistake(
            lambda p, y, n: np.bincount(y[_least_sure(p, n)]) / np.bincount(y),
            "That is what comes out when your counts stop at the highest class that is deferred. "
            "Give `np.bincount` a `minlength`.",
        ),
        Mistake(
            lambda p, y, n: np.bincount(y[_least_sure(p, n)], minlength=p.shape[1]) / len(y),
            "That is what comes out when you divide by all N cases. Of this class's cases, how "
            "many wait?",
        ),
        Mistake(
            lambda p, y, n: np.bincount(y[_least_sure(p, n)], minlength=p.shape[1]),
            "These are numbers of cases. A large class would always look worst: give shares.",
        ),
    ),
    hints=(
        "Choose the deferred cases once, over all classes together. Then look class by class.",
        "Set a mask to True at `np.argsort(confidence)[:budget]`, and average it in each class.",
    ),
    praise="One threshold for everybody is not the same service for everybody.",
)


def _walk_inputs(rng: np.random.Generator) -> Cases:
    levels = np.array([0.9, 0.8, 0.7])
    for sizes, errors in [
        ([5, 3, 2], [0, 0, 2]),
        ([4, 2, 14], [0, 2, 0]),
        ([2, 8, 4], [0, 0, 0]),
        ([6, 3, 3], [0, 0, 1]),
    ]:
        correct = np.concatenate([np.arange(n) >= e for n, e in zip(sizes, errors, strict=True)])
        yield np.repeat(levels, sizes), correct, levels, 0.4, 0.2
    for target in (0.08, 0.11, 0.14):
        thresholds = np.sort(rng.uniform(0.55, 0.93, 12))[::-1]
        yield *_outcomes(rng, 800, 3), thresholds, target, 0.1


def _passes(
    confidence: Floats, correct: Bools, thresholds: Floats, target: float, delta: float
) -> Bools:
    answered = confidence >= thresholds[:, None]
    errors = (answered & ~correct).sum(axis=1)
    return rate_upper_bound(errors, answered.sum(axis=1), delta) <= target


def _before_first_failure(thresholds: Floats, passes: Bools) -> float:
    return float(thresholds[np.logical_and.accumulate(passes)].min(initial=np.inf))


def _walk(
    confidence: Floats, correct: Bools, thresholds: Floats, target: float, delta: float
) -> float:
    passes = _passes(confidence, correct, thresholds, target, delta)
    return _before_first_failure(thresholds, passes)


def _ending(
    pick: Callable[[Floats, Bools], float], c: Floats, o: Bools, taus: Floats, *limits: float
) -> float:
    return pick(taus, _passes(c, o, taus, *limits))


def _by_observed_risk(c: Floats, o: Bools, taus: Floats, target: float, delta: float) -> float:
    return _before_first_failure(taus, np.array([np.mean(~o[c >= t]) <= target for t in taus]))


def _split_and_searched(c: Floats, o: Bools, taus: Floats, target: float, delta: float) -> float:
    return float(taus[_passes(c, o, taus, target, delta / len(taus))].min(initial=np.inf))


WALK_TO_THRESHOLD = Task(
    name="walk_to_threshold",
    title="A guarantee with fewer deferrals",
    points=3,
    inputs=_walk_inputs,
    reference=_walk,
    mistakes=(
        Mistake(
            partial(_ending, lambda taus, passes: taus[passes].min(initial=np.inf)),
            "That is what comes out when you go on after a failure. That gives unsafe thresholds "
            "several chances to pass, so the guarantee is lost. Stop at the first threshold that "
            "fails.",
        ),
        Mistake(
            partial(_ending, lambda taus, passes: taus[-1 if passes.all() else passes.argmin()]),
            "That is what comes out when you return the threshold that failed. Return the last "
            "one that passed.",
        ),
        Mistake(
            partial(_ending, lambda taus, passes: taus[0] if passes[0] else np.inf),
            "That is what comes out when you stop at the first threshold that passes. Keep going "
            "until one fails.",
        ),
        Mistake(
            lambda c, o, taus, target, delta: _walk(c, o, taus, target, delta / len(taus)),
            "That is what comes out when you divide delta among the thresholds. That is safe, but "
            "a fixed sequence does not need it.",
        ),
        Mistake(
            _by_observed_risk,
            "That is what comes out when you compare the observed risk with the target. Compare "
            "its upper bound.",
        ),
        Mistake(
            lambda c, o, taus, *limits: _walk(np.nextafter(c, 0), o, taus, *limits),
            "That is what comes out when a case exactly at the threshold is deferred. A case "
            "exactly at the threshold is answered too: use >=.",
        ),
        Mistake(
            _split_and_searched,
            "That is what comes out when you divide delta among the thresholds, and take the "
            "lowest that passes. That is the Bonferroni correction. A fixed sequence uses all of "
            "delta for each test, and stops at its first failure.",
        ),
        Mistake(
            lambda *case: np.nan_to_num(_walk(*case), posinf=case[2][0]),
            "That is what comes out when the first threshold is returned even if it fails. Which "
            "threshold answers nothing?",
        ),
    ),
    hints=(
        "Keep the best threshold so far, starting from `np.inf`, and loop over `thresholds`.",
        "At each one, count the answered cases and the errors among them, and bound their rate.",
        "`break` as soon as `rate_upper_bound(errors, answered, delta) > target`.",
    ),
    praise="This is fixed-sequence testing. Its weakness is the start: if the first threshold "
    "answers too few cases, the sequence stops at once.",
    forbidden=(uq.risk_threshold,),
)

ASSIGNMENT = Assignment(
    name="06_selective_prediction",
    title="Selective prediction",
    tasks=(
        TEAM_ACCURACY,
        SOFTENED_DESK,
        REPAIRED_AURC,
        CHEAPEST_ACTIONS,
        DEFERRED_BY_CLASS,
        WALK_TO_THRESHOLD,
    ),
    written=(
        Written(
            name="triage_review",
            title="Review a triage proposal",
            rubric=(
                "Says that the threshold was tuned on the cases that test it, so 1% is "
                "optimistic, and asks for new cases or an upper bound.",
                "Asks about the deferred cases: how many, who they are, or how well the "
                "doctors do on them.",
                "Says that the figure need not carry over to another hospital, and asks for "
                "labelled cases from there.",
            ),
        ),
    ),
)
