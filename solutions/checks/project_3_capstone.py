"""The steps of project 3."""

from itertools import combinations, permutations

import numpy as np
import scipy

import uqcourse as uq
from open_steps import capstone
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Group, Mistake, Task, Written, expose

MIN_SITE_ROWS = 50


def _leaky(rng: np.random.Generator) -> Cases:
    yield np.array([True, True, False, True]), np.array([7, 3, 9, 5]), np.array([1, 3, 7])
    for n_rows in (30, 200):
        ids = rng.permutation(1_000)
        yield rng.random(n_rows) < 0.7, ids[:n_rows], ids[2 * n_rows // 3 : 400]


def _repeated(rng: np.random.Generator) -> Cases:
    yield np.array([True, True, False, True]), np.array([5, 5, 9, 5]), np.array([1])
    ids = rng.integers(60, size=200)
    yield (rng.random(60) < 0.7)[ids], ids, rng.permutation(100)[:30]


def _fresh(correct: Bools, ids: Ints, train_ids: Ints) -> tuple[float, int]:
    distinct, first = np.unique(ids, return_index=True)
    kept = first[~np.isin(distinct, train_ids)]
    return correct[kept].mean(), len(kept)


FRESH_ACCURACY = Task(
    name="fresh_accuracy",
    title="Accuracy without leaked or repeated rows",
    points=2,
    inputs=(Group("Training rows", 1, _leaky), Group("Repeated rows", 1, _repeated)),
    reference=_fresh,
    mistakes=(
        Mistake(
            lambda correct, ids, train_ids: _fresh(correct, ids, train_ids[:0]),
            "That is what comes out when the rows that the model was trained on are still counted.",
        ),
        Mistake(
            lambda correct, ids, train: _fresh(
                correct, np.arange(len(ids)), np.isin(ids, train).nonzero()[0]
            ),
            "That is what comes out when repeated rows are all counted. A row that is listed "
            "three times is still one piece of evidence.",
        ),
    ),
    hints=(
        "`np.isin(ids, train_ids)` marks the rows to drop.",
        "`np.unique(ids, return_index=True)` also gives each id's first position.",
    ),
    praise="Do this first. Every later fit would learn from the leaked rows to be too sure.",
)


def _shuffled(rng: np.random.Generator, order: list[int], bias: float = 0) -> tuple[Floats, Ints]:
    labels = rng.permutation(np.arange(60 * len(order)) % len(order))
    logits = 3 * np.eye(len(order))[labels] + rng.normal(size=(len(labels), len(order)))
    logits[:, 0] += bias
    return uq.softmax(logits)[:, order], labels


def _swaps(rng: np.random.Generator) -> Cases:
    yield np.array([[0.2, 0.8], [0.7, 0.3]]), np.array([0, 1])
    yield _shuffled(rng, [0, 1, 2])
    yield _shuffled(rng, [0, 3, 2, 1])


def _cycles(rng: np.random.Generator) -> Cases:
    yield _shuffled(rng, [1, 2, 0])
    yield _shuffled(rng, rng.permutation(5).tolist())


def _lopsided(rng: np.random.Generator) -> Cases:
    # Class 1's rows favour column 0 too, but class 0's favour it more.
    yield np.array([[0.9, 0.1], [0.6, 0.4]]), np.array([0, 1])
    yield np.array([[0.7, 0.3], [0.7, 0.3], [0.7, 0.3], [0.9, 0.1]]), np.array([0, 0, 0, 1])
    yield _shuffled(rng, rng.permutation(4).tolist(), bias=4)


def _mean_probs(probs: Floats, labels: Ints) -> Floats:
    return np.array([probs[labels == k].mean(axis=0) for k in range(probs.shape[1])])


def _order(probs: Floats, labels: Ints) -> Ints:
    return scipy.optimize.linear_sum_assignment(_mean_probs(probs, labels), maximize=True)[1]


COLUMN_ORDER = Task(
    name="column_order",
    title="Which column is which class?",
    points=3,
    inputs=(
        Group("Two columns swapped, or none", 1, _swaps),
        Group("Any order", 1, _cycles),
        Group("A column that every class favours", 1, _lopsided),
    ),
    reference=_order,
    mistakes=(
        Mistake(
            lambda probs, labels: _mean_probs(probs, labels).argmax(axis=1),
            "That is what comes out when each class takes its favourite column, so two can take "
            "the same one. Choose them together.",
        ),
        Mistake(
            lambda probs, labels: np.argsort(_order(probs, labels)),
            "That gives the class of each column. The step asks for the column of each class.",
        ),
    ),
    hints=(
        "Make a K by K table: for the rows of each class, the mean of each column.",
        "Try every `itertools.permutations(range(K))`, or use "
        "`scipy.optimize.linear_sum_assignment`.",
    ),
    praise="No calibrator fixes this, and a class list in another order is a very common fault.",
)


def _sites(rng: np.random.Generator, sizes: list[int]) -> tuple[Floats, Ints, Ints, int]:
    site = rng.permutation(np.repeat(range(len(sizes)), sizes))
    logits, labels = uq.datasets.simulated_logits(len(site), 1, 3, spread=1.5, seed=rng)
    return logits * rng.uniform(0.5, 3, len(sizes))[site, None], labels, site, len(sizes)


def _large_sites(rng: np.random.Generator) -> Cases:
    yield _sites(rng, [200, 300])
    yield _sites(rng, [200, 150, 250])


def _small_sites(rng: np.random.Generator) -> Cases:
    yield _sites(rng, [300, 49, 50])
    yield _sites(rng, [0, 300, 200, 0])


def _temperatures(logits: Floats, labels: Ints, site: Ints, n_sites: int) -> Floats:
    temperatures = np.full(n_sites, uq.fit_temperature(logits, labels))
    for each in np.flatnonzero(np.bincount(site) >= MIN_SITE_ROWS):
        temperatures[each] = uq.fit_temperature(logits[site == each], labels[site == each])
    return temperatures


SITE_TEMPERATURES = Task(
    name="site_temperatures",
    title="A temperature for each site",
    points=2,
    inputs=(
        Group("Large sites", 1, _large_sites),
        Group("Small and absent sites", 1, _small_sites),
    ),
    reference=_temperatures,
    tolerance=1e-3,
    mistakes=(
        Mistake(
            lambda z, y, site, n: [
                uq.fit_temperature(z[site == s], y[site == s]) for s in np.unique(site)
            ],
            "That is what comes out when a small site gets its own temperature. A site with fewer "
            "than 50 rows, or none, should get the temperature of all the rows.",
        ),
        Mistake(
            lambda z, y, site, n: np.full(n, uq.fit_temperature(z, y)),
            "That is what comes out when every site has the same temperature. Fit each large one "
            "on its own rows.",
        ),
    ),
    hints=(
        "Fill the result with the temperature of all the rows, and then overwrite some entries.",
        "`rows = site == s` picks one site, and `rows.sum()` counts it.",
    ),
    praise="One temperature for all would leave one site too sure and make the others too timid.",
)


def _shifts(rng: np.random.Generator) -> Cases:
    yield np.array([[0.9, 0.1], [0.8, 0.2]]), np.array([0.5, 0.5]), np.array([0.4, 0.6])
    old = rng.dirichlet([50, 100, 30])
    yield uq.softmax(8 * np.eye(3) + rng.random((3, 3))), old, rng.dirichlet([30, 50, 100])


def _large_shifts(rng: np.random.Generator) -> Cases:
    yield np.array([[0.6, 0.4], [0.2, 0.8]]), np.array([0.5, 0.5]), np.array([0.1, 0.9])
    yield rng.dirichlet(np.ones(4), 50), rng.dirichlet(np.full(4, 9)), np.array([0.7, 0.2, 0.1, 0])


def _reweighted(probs: Floats, old_shares: Floats, new_shares: Floats) -> Floats:
    weights = probs * new_shares / old_shares
    return weights / weights.sum(axis=1, keepdims=True)


def _forecasts(probs: Floats, old_shares: Floats, new_shares: Floats) -> tuple[float, float]:
    true_probs = _reweighted(probs, old_shares, new_shares)
    as_it_is = true_probs[np.arange(len(probs)), probs.argmax(axis=1)]
    return as_it_is.mean(), true_probs.max(axis=1).mean()


ACCURACY_FORECAST = Task(
    name="accuracy_forecast",
    title="Accuracy without labels",
    points=3,
    inputs=(
        Group("A small shift", 1, _shifts),
        Group("A shift that changes answers", 2, _large_shifts),
    ),
    reference=_forecasts,
    mistakes=(
        Mistake(
            lambda probs, *shares: (probs.max(axis=1).mean(), _forecasts(probs, *shares)[1]),
            "That is what comes out when the old probabilities judge the old answers. Keep the "
            "old answers, but judge them by the corrected probabilities.",
        ),
        Mistake(
            lambda *case: [_forecasts(*case)[1]] * 2,
            "That is what comes out when the answers change too. The model as it is keeps its old "
            "answers, even where the correction prefers another.",
        ),
        Mistake(
            lambda probs, old, new: _forecasts(probs, np.ones_like(old), new),
            "That is what comes out when the old shares stay in the probabilities. The "
            "probabilities already hold the old shares. Divide those out first.",
        ),
    ),
    hints=(
        "Correct each row by Bayes' rule: multiply by new / old, and make it sum to 1 again.",
        "An answer is right with the corrected probability of the class that was answered.",
    ),
    praise="A calibrated model can forecast its own accuracy. That is the number for its card.",
)


def _best_match(counts: Ints) -> int:
    return max(int(counts[range(3), order].sum()) for order in permutations(range(3)))


def _match_by_swaps(counts: Ints) -> int:
    for i, j in [*combinations(range(3), 2)] * 6:  # enough rounds to pass through every order
        if counts[i, j] + counts[j, i] > counts[i, i] + counts[j, j]:
            counts = counts.copy()
            counts[:, [i, j]] = counts[:, [j, i]]
    return int(np.trace(counts))


def _trapping_table(n_rows: int) -> Ints:
    counts = 2 * np.eye(3, dtype=int) + 3 * np.roll(np.eye(3, dtype=int), 1, axis=1)
    counts *= n_rows // 15
    counts[0, 0] += n_rows % 15
    return counts


def _table_objection(found: tuple[Ints], n_rows: int) -> str | None:
    (counts,) = found
    if np.shape(counts) != (3, 3) or counts.min() < 0 or np.any(counts % 1):
        return "Return a 3 by 3 table of whole numbers, none of them negative."
    return (
        None if counts.sum() == n_rows else f"Your counts add up to {counts.sum()}, not {n_rows}."
    )


BREAK_THE_MATCHING = expose(
    name="break_the_matching",
    title="Expose the bug in a colleague's matching",
    points=2,
    inputs=lambda rng: ((int(n),) for n in (150, *rng.integers(151, 5_000, 3))),
    reference=_trapping_table,
    faulty=_match_by_swaps,
    right=_best_match,
    objection=_table_objection,
    tolerance=1e-9,
    hints=(
        "Three columns have six orders. Which of them are more than one swap from where it starts?",
        "Make a rotation of all three best, while any single swap loses more than it gains.",
    ),
    praise="No single step improving does not mean that nothing is better.",
)

AUDIT_AND_REPAIR = Task(
    name="audit_and_repair",
    title="Audit and repair twenty models",
    points=7,
    inputs=capstone.models,
    reference=capstone.strong,
    fault=capstone.fault,
    scoring=capstone.SCORING,
    seconds=60,
    hints=(
        "Begin with steps 1 and 2 and `uq.VectorScaling`. The check then shows "
        "which faults remain.",
        "After two softmaxes no probability is above e / (e + 4). Exercise 13 undoes the second.",
        "`uqcourse.ood.estimate_prior` finds the new class shares from calibrated probabilities.",
    ),
    praise="You can now do this to a model of your own, where nobody lists the faults.",
)

ASSIGNMENT = Assignment(
    name="project_3_capstone",
    title="Project 3: capstone",
    tasks=(
        FRESH_ACCURACY,
        COLUMN_ORDER,
        SITE_TEMPERATURES,
        ACCURACY_FORECAST,
        BREAK_THE_MATCHING,
        AUDIT_AND_REPAIR,
    ),
    written=(
        Written(
            name="capstone_model_card",
            title="The model card",
            rubric=(
                "Says which rows the audit used and which it dropped, with their numbers.",
                "Names each fault that was found, with the evidence for it.",
                "Lists the steps of the repair in order, so that someone else could apply it.",
                "Gives the accuracy to expect, and says that it is a forecast "
                "and what that assumes.",
                "Says what was not tested, and when to audit again.",
            ),
        ),
    ),
)
