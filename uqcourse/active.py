"""Active learning: let the model choose which rows of a pool are worth a label.

An acquisition function maps (M, N, K) member probabilities to N scores; higher is more wanted.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.blocks import by_row_blocks, row_top_two
from uqcourse._internal.checks import Floats, Ints
from uqcourse.nets import Network
from uqcourse.uncertainty import decompose

Acquisition = Callable[[Floats], Floats]


class History(NamedTuple):
    """What `label_pool` labelled, and the model that it trained after each batch."""

    rows: Ints  # of the pool, in the order that they were labelled
    sizes: Ints  # models[i] was trained on rows[: sizes[i]]
    models: list[Network]


def entropy(member_probs: ArrayLike) -> Floats:
    """H(mean prediction), in nats: uncertainty of either kind. Settles 2009."""
    return decompose(member_probs).total


@by_row_blocks(checks.member_probs)
def margin(member_probs: ArrayLike) -> Floats:
    """1 - (largest - second largest) of the mean prediction: 1 for a tie. Settles 2009."""
    mean = checks.probabilities(member_probs).mean(axis=0, dtype=np.float64)
    checks.count(mean.shape[1], "The number of classes", least=2)
    first, second = row_top_two(mean)
    return 1 - (first - second)


def bald(member_probs: ArrayLike) -> Floats:
    """H(mean prediction) - mean H(member's prediction), in nats. Houlsby et al. 2011."""
    return decompose(member_probs).epistemic


def label_pool(
    X: ArrayLike,
    y: ArrayLike,
    train: Callable[[Floats, Ints], Network],
    acquire: Acquisition | None,
    *,
    start: int,
    budget: int,
    batch: int = 1,
    shortlist: int | None = None,
    seed: int = 0,
) -> History:
    """Labels `start` random rows, then the `batch` best-scoring at a time, up to `budget` in all.

    `y` plays the annotator: `train(X, y)` sees only the labels bought so far. `acquire=None`
    chooses at random. With a `shortlist`, a batch is a random draw from that many best rows.
    The first rows depend on `seed` alone, so runs with one seed are paired. Settles 2009.
    """
    pool = checks.features(X)
    labels = checks.labels(y, len(pool), None, "y")
    checks.count(budget, "budget", most=len(pool))
    checks.count(start, "start", most=budget)
    checks.count(batch, "batch")
    if shortlist is not None:
        checks.count(shortlist, "shortlist", least=batch)
    if acquire is not None and not callable(acquire):
        raise ValueError(f"acquire must be a function such as active.bald; got {acquire!r}.")

    rng = np.random.default_rng(seed)
    queue = rng.permutation(len(pool))  # labelled rows in front, the others behind
    sizes = np.append(np.arange(start, budget, batch), budget)
    models = []
    for size in sizes:
        bought, waiting = queue[:size], queue[size:]
        models.append(train(pool[bought], labels[bought]))
        if acquire is not None and size < budget:
            scores = acquire(models[-1].sample_proba(pool[waiting]))
            scores = checks.targets(scores, "the result of acquire", len(waiting))
            waiting[:] = waiting[np.argsort(-scores, kind="stable")]
            if shortlist is not None:
                rng.shuffle(waiting[:shortlist])
    return History(queue[:budget], sizes, models)
