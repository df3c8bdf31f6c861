"""The steps of project 1."""

from functools import partial

import numpy as np
import scipy

import uqcourse as uq
from open_steps import triage
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Group, Mistake, Task, Written, expose


def _members(rng: np.random.Generator) -> Cases:
    yield (np.array([[[2.0, 0.0]], [[0.0, 1.0]]]),)
    for shape in [(3, 4, 2), (2, 30, 5)]:
        yield (rng.normal(scale=3, size=shape),)


def _extreme_members(rng: np.random.Generator) -> Cases:
    yield (np.array([[[900.0, 0.0]], [[1000.0, 50.0]]]),)
    yield (rng.normal(scale=2_000, size=(3, 6, 4)),)


def _pooled(member_logits: Floats) -> Floats:
    log_probs = scipy.special.log_softmax(member_logits, axis=2)
    return scipy.special.logsumexp(log_probs, axis=0) - np.log(len(member_logits))


POOLED_LOGITS = Task(
    name="pooled_logits",
    title="Combine three networks",
    points=2,
    inputs=(Group("Ordinary logits", 1, _members), Group("Extreme logits", 1, _extreme_members)),
    reference=_pooled,
    mistakes=(
        Mistake(
            lambda z: np.log(uq.softmax(z).mean(axis=0)),
            "That is what comes out when a probability too small for a float became 0, and its "
            "logarithm -inf. Stay with logarithms all the way.",
        ),
        Mistake(
            lambda z: scipy.special.log_softmax(z, axis=2).mean(axis=0),
            "That is the mean of the logarithms. The step asks for the logarithm of the mean.",
        ),
        Mistake(
            lambda z: scipy.special.log_softmax(z.mean(axis=0), axis=1),
            "That is what comes out when you average the logits. That is another way to pool, and "
            "worth trying in step 6, but this step averages probabilities.",
        ),
        Mistake(
            lambda z: _pooled(z) + np.log(len(z)),
            "That is the logarithm of the sum. Dividing by M is subtracting log M.",
        ),
    ),
    hints=(
        "First get it right for ordinary logits. Then look for the place where "
        "a number underflows.",
        "`scipy.special.log_softmax` and `logsumexp` never leave the "
        "logarithms, and take an `axis`.",
    ),
    praise="These can go wherever logits go, so the ensemble can have a temperature of its own.",
)


def _days(rng: np.random.Generator) -> Cases:
    yield np.array([0, 1, 1, 2]), np.array([True, True, True, False]), np.array([0, 1, 2, 0]), 4
    for n_rows, wrong_cost in [(40, 3), (300, 7.5)]:
        predicted, labels = rng.integers(3, size=(2, n_rows))
        yield predicted, rng.random(n_rows) < 0.6, labels, wrong_cost


def _idle_days(rng: np.random.Generator) -> Cases:
    yield np.array([0, 1]), np.array([False, False]), np.array([1, 1]), 4


def _bill(predicted: Ints, answered: Bools, labels: Ints, wrong_cost: float) -> tuple[float, float]:
    n_wrong = np.sum(answered & (predicted != labels))
    cost = (np.sum(~answered) + wrong_cost * n_wrong) / len(labels)
    return cost, n_wrong / max(answered.sum(), 1)


TRIAGE_BILL = Task(
    name="triage_bill",
    title="The cost and the risk",
    points=2,
    inputs=(Group("Some are answered", 1, _days), Group("None is answered", 1, _idle_days)),
    reference=_bill,
    mistakes=(
        Mistake(
            lambda p, a, y, c: (_bill(p, a, y, c)[0], np.mean(a & (p != y))),
            "That is what comes out when your risk is a share of all the photographs. It should "
            "be a share of the answered ones.",
        ),
        Mistake(
            lambda p, a, y, c: (np.mean(~a) + c * np.mean(p != y), _bill(p, a, y, c)[1]),
            "That is what comes out when you pay for mistakes on photographs that went to a "
            "person. Those were never sent out.",
        ),
        Mistake(
            lambda p, a, y, c: (_bill(p, a, y, c)[0], np.mean((p != y)[a])),
            "That is what comes out when the risk with nothing answered is computed as 0 / 0. The "
            "step asks for 0 there.",
        ),
    ),
    hints=(
        "Count two things: the photographs that went to a person, and the wrong labels sent out.",
        "Divide the bill by all the rows, and the wrong labels by the answered rows.",
    ),
    praise="Use it in step 6 to try a system on labelled rows that you held back.",
)


def _distinct(rng: np.random.Generator) -> Cases:
    yield np.array([0.6, 0.9, 0.7, 0.8]), np.array([False, True, True, True]), 4
    yield np.array([0.9, 0.8, 0.7, 0.6]), np.array([True, False, True, False]), 2
    yield np.array([0.95, 0.9, 0.8, 0.7, 0.6]), np.array([True, False, True, True, True]), 3
    yield np.array([1 - 1e-9, 1 - 2e-9]), np.array([True, False]), 4
    for wrong_cost in (2, 5):
        confidence = rng.beta(5, 1, 200)
        yield confidence, rng.random(200) < confidence, wrong_cost


def _tied(rng: np.random.Generator) -> Cases:
    yield np.array([0.9, 0.7, 0.7, 0.7, 0.7]), np.array([True, True, True, False, True]), 5
    yield np.array([0.9, 0.7, 0.7, 0.7, 0.7]), np.array([True, False, True, True, True]), 5
    confidence = rng.beta(5, 1, 200).round(1)
    yield confidence, rng.random(200) < confidence, 3


def _hopeless(rng: np.random.Generator) -> Cases:
    yield np.array([0.9, 0.8]), np.array([False, True]), 4
    yield np.array([0.9, 0.8]), np.array([False, True]), 2


def _cheapest(confidence: Floats, correct: Bools, wrong_cost: int) -> float:
    thresholds = np.append(np.inf, np.unique(confidence)[::-1])
    answered = confidence >= thresholds[:, None]
    bills = (~answered).sum(axis=1) + wrong_cost * (answered & ~correct).sum(axis=1)
    return thresholds[bills.argmin()]


def _by_prefix(confidence: Floats, correct: Bools, wrong_cost: int) -> float:
    order = np.argsort(-confidence, kind="stable")
    extra = np.append(0, np.cumsum(wrong_cost * ~correct[order] - 1))
    return np.append(np.inf, confidence[order])[extra.argmin()]


def _among(confidence: Floats, correct: Bools, wrong_cost: int, thresholds: Floats) -> float:
    return min(thresholds, key=lambda t: np.where(confidence >= t, wrong_cost * ~correct, 1).sum())


CHEAPEST_THRESHOLD = Task(
    name="cheapest_threshold",
    title="The cheapest threshold",
    points=3,
    inputs=(
        Group("Different confidences", 1, _distinct),
        Group("Tied confidences", 1, _tied),
        Group("Best to answer nothing", 1, _hopeless),
    ),
    reference=_cheapest,
    mistakes=(
        Mistake(
            lambda c, ok, cost: 1 - 1 / cost,
            "That is Chow's threshold, which trusts the confidences. Here the labels decide.",
        ),
        Mistake(
            _by_prefix,
            "That is what comes out when you cut between rows of equal confidence, which no "
            "threshold can do.",
        ),
        Mistake(
            lambda c, ok, cost: _among(c, ok, cost, np.unique(c)[::-1]),
            "That is what comes out when something has to be answered. Answering nothing is a "
            "choice too. Try `np.inf` beside the confidences.",
        ),
        Mistake(
            lambda c, ok, cost: _among(c, ok, cost, np.append(np.unique(c), np.inf)),
            "That is what comes out when the lowest of several equally cheap thresholds is "
            "chosen. Return the highest.",
        ),
    ),
    hints=(
        "The bill changes only where the threshold passes one of the confidences.",
        "List `np.inf` and then the confidences, falling. `argmin` takes the first of equal bills.",
    ),
    praise="It needs no calibration, but it is fitted to these rows and "
    "promises nothing of others.",
)


def _no_errors(rng: np.random.Generator) -> Cases:
    yield 0, 0.5, 0.2
    yield 0, 0.5, 0.125
    yield 0, round(rng.uniform(0.01, 0.05), 3), 0.1


def _some_errors(rng: np.random.Generator) -> Cases:
    yield 1, 0.5, 0.2
    yield 1, 0.9, 0.5
    for n_errors in (3, 12):
        yield n_errors, round(rng.uniform(0.02, 0.08), 3), 0.05


def _rows_needed(n_errors: int, max_risk: float, delta: float) -> int:
    n = n_errors
    while scipy.special.bdtr(n_errors, n, max_risk) > delta:
        n += 1
    return n


def _first_rare(n_errors: int, max_risk: float, delta: float) -> int:
    sizes = np.arange(n_errors + 1, 5_000)
    chances = scipy.special.binom(sizes, n_errors) * max_risk**n_errors
    chances *= (1 - max_risk) ** (sizes - n_errors)
    return int(sizes[np.flatnonzero(chances > delta).max(initial=-1) + 1])


ROWS_FOR_A_PROMISE = Task(
    name="rows_for_a_promise",
    title="How many examples does a guarantee need?",
    points=3,
    inputs=(Group("No errors seen", 1, _no_errors), Group("Some errors seen", 2, _some_errors)),
    reference=_rows_needed,
    mistakes=(
        Mistake(
            lambda n_errors, max_risk, delta: np.ceil(n_errors / max_risk),
            "That is what comes out when the observed rate only has to meet the promise. A system "
            "at the limit would look that good half the time.",
        ),
        Mistake(
            _first_rare,
            "That is what comes out when you use the chance of exactly that many errors. Fewer "
            "would have convinced you too, so add up the chances from 0 to `n_errors`.",
        ),
        Mistake(
            lambda n_errors, max_risk, delta: _rows_needed(0, max_risk, delta),
            "That is what comes out when the errors that were seen are ignored. Each error that "
            "was seen calls for more rows.",
        ),
    ),
    hints=(
        "Suppose that the true risk is exactly `max_risk`. How is the number "
        "of errors distributed?",
        "Raise `n` until `scipy.stats.binom.cdf(n_errors, n, max_risk)` is at most `delta`.",
    ),
    praise="A tight promise from a few hundred rows is expensive. Step 6 has only 600.",
)


def _lowest_safe(confidence: Floats, correct: Ints, whole_ties: bool = True) -> float:
    order = np.argsort(-confidence, kind="stable")
    falling, n_answered = confidence[order], np.arange(1, len(order) + 1)
    is_safe = 5 * np.cumsum(1 - correct[order]) <= n_answered
    if whole_ties:
        is_safe &= np.append(np.diff(falling) < 0, True)
    return falling[is_safe].min(initial=np.inf)


def _rows_objection(found: tuple[Floats, Ints], n_rows: int) -> str | None:
    confidence, correct = found
    if not np.shape(confidence) == np.shape(correct) == (n_rows,):
        return f"`confidence` and `correct` must each hold {n_rows} values."
    if confidence.min() < 0 or confidence.max() > 1 or not np.isin(correct, (0, 1)).all():
        return "A confidence lies from 0 to 1, and `correct` holds True or False."
    return None


BREAK_THE_THRESHOLD = expose(
    name="break_the_threshold",
    title="Expose the bug in a colleague's threshold",
    points=2,
    inputs=lambda rng: ((int(n),) for n in (6, *rng.choice(range(7, 200), 3, replace=False))),
    reference=lambda n_rows: (np.full(n_rows, 0.8), np.arange(n_rows) == 0),
    faulty=partial(_lowest_safe, whole_ties=False),
    right=lambda confidence, correct: _lowest_safe(confidence, correct),
    objection=_rows_objection,
    tolerance=1e-9,
    hints=(
        "The function thinks of answering the first k rows. Can a threshold always do just that?",
        "Let several rows share one confidence, with the right ones listed before the wrong ones.",
    ),
    praise="Ties are common: a float32 softmax gives exactly 1, and files round their numbers.",
)

TRIAGE = Task(
    name="triage",
    title="The whole system",
    points=7,
    inputs=triage.shops,
    reference=triage.strong,
    fault=triage.fault,
    scoring=triage.SCORING,
    seconds=60,
    hints=(
        "Begin with one network, `uq.fit_temperature` and `uq.risk_threshold`. Check it, and then "
        "change one thing at a time.",
        "Pool the networks both ways, by probabilities and by logits, and compare the ECE.",
        "If confidences are calibrated, the mean of 1 - confidence over the "
        "rows that you answer is "
        "the risk to expect. Keep that well under the promise.",
    ),
    praise="That is a system that you could ship, with evidence for each thing that it claims.",
)

ASSIGNMENT = Assignment(
    name="project_1_triage",
    title="Project 1: triage",
    tasks=(
        POOLED_LOGITS,
        TRIAGE_BILL,
        CHEAPEST_THRESHOLD,
        ROWS_FOR_A_PROMISE,
        BREAK_THE_THRESHOLD,
        TRIAGE,
    ),
    written=(
        Written(
            name="triage_launch_note",
            title="A note to the shops",
            rubric=(
                "States the promise exactly: a share of the answered "
                "photographs, kept in most shops.",
                "Says what the promise rests on: a guarantee from counting, or "
                "calibration and a margin.",
                "Gives the measured cost, and what a safer or a bolder margin would trade.",
                "Names a change that would void the promise, and how a shop would notice.",
            ),
        ),
    ),
)
