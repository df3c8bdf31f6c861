"""Project 3: models with hidden faults, to be repaired and described.

A real network's calibrated probabilities are taken as the truth, and the labels are drawn from them
afresh. So the best repair is known, and no label can be looked up.
"""

from functools import cache
from typing import Any

import numpy as np
import scipy

import uqcourse as uq
from open_steps import arrays
from uqcourse import ood
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Cases, Scoring, Tier, with_truth

CLASSES = [0, 2, 3, 4, 6]  # the garments that look alike
N_CLASSES, N_SITES = len(CLASSES), 3
N_FRESH, N_LEAKED, N_NEW = 1_500, 1_000, 1_000
FAULTS = ("softmax twice", "mixed-up columns", "a biased class", "one bad site", "new class shares")
Card = tuple[Floats, float]


@cache
def _honest_logits() -> Floats:
    logits, labels = uq.datasets.convnet_logits("validation")
    z = logits.mean(axis=0)[np.isin(labels, CLASSES)][:, CLASSES]
    return z.astype(float) / 3


def models(rng: np.random.Generator) -> Cases:
    alone = [(name,) for name in FAULTS * 3]
    together = [tuple(rng.choice(FAULTS, size, replace=False)) for size in (2, 2, 2, 3, 3)]
    for at in rng.permutation(len(alone + together)):
        yield _model(rng, (alone + together)[at])


def _model(rng: np.random.Generator, faults: tuple[str, ...]) -> tuple[Any, ...]:
    pool = _honest_logits()
    z = pool[rng.integers(len(pool), size=N_FRESH + N_LEAKED + 5 * N_NEW)]
    z = z + rng.normal(scale=0.2, size=z.shape)
    truth = uq.softmax(z)
    labels, site = uq.datasets.draw_labels(truth, rng), rng.integers(N_SITES, size=len(z))
    leaked = np.arange(N_FRESH, N_FRESH + N_LEAKED)
    labels[leaked] = z[leaked].argmax(axis=1)  # a network is right about what it was trained on

    audited, later = rng.permutation(N_FRESH + N_LEAKED), np.arange(N_FRESH + N_LEAKED, len(z))
    demand = np.ones(N_CLASSES)
    if "new class shares" in faults:
        demand = rng.permutation([8.0, 4, 1, 1, 0.5])
    chance = demand[labels[later]] / demand[labels[later]].sum()
    new = rng.choice(later, N_NEW, p=chance)
    best = truth[new] * demand / (truth[new] @ demand)[:, None]

    probs, ids = _reported(rng, z, site, faults), rng.permutation(10 * len(z))
    train_ids = np.sort(np.concatenate([ids[leaked], ids[len(z) : len(z) + 1_000]]))
    return with_truth(
        *(probs[audited], labels[audited], site[audited], ids[audited], train_ids),
        *(probs[new], site[new]),
        truth=(best, faults[0] if len(faults) == 1 else "several faults"),
    )


def _reported(rng: np.random.Generator, z: Floats, site: Ints, faults: tuple[str, ...]) -> Floats:
    z = z * rng.uniform(1.3, 1.8)
    if "a biased class" in faults:
        z[:, rng.integers(N_CLASSES)] += rng.choice([-1, 1]) * rng.uniform(2.5, 3.5)
    if "one bad site" in faults:
        z[site == rng.integers(N_SITES)] *= rng.choice([0.3, 3])
    if "mixed-up columns" in faults:
        moved = rng.choice(N_CLASSES, rng.integers(2, 4), replace=False)
        z[:, moved] = z[:, np.roll(moved, 1)]
    probs = uq.softmax(z)
    return uq.softmax(probs) if "softmax twice" in faults else probs


def fault(result: Any, *_: Any) -> str | None:
    card = arrays(result, (N_NEW, N_CLASSES), ())
    if card is None:
        return f"Return `repaired, accuracy`: finite numbers of shape {N_NEW, N_CLASSES}, and one."
    if card[0].min() < 0 or not np.allclose(card[0].sum(axis=1), 1, atol=1e-3):
        return "Each row of `repaired` must hold probabilities that sum to 1."
    return None if 0 <= card[1] <= 1 else "`accuracy` is a fraction, from 0 to 1."


def measure(result: Any, truth: tuple[Floats, str]) -> dict[str, float]:
    probs, (best, kind) = np.maximum(result[0], 1e-12), truth
    probs /= probs.sum(axis=1, keepdims=True)
    excess = scipy.special.rel_entr(best, probs).sum(axis=1).mean()
    accuracy = best[np.arange(N_NEW), probs.argmax(axis=1)].mean()
    return {
        "excess NLL": excess,
        "card error": abs(result[1] - accuracy),
        f"excess NLL with {kind}": excess,
    }


def naive(probs: Floats, labels: Ints, *others: Any) -> Card:
    """One temperature, and the accuracy of the rows that it was fitted to."""
    new_probs = others[-2]
    temperature = uq.fit_temperature(np.log(probs), labels)
    return uq.softmax(np.log(new_probs), temperature), uq.accuracy(probs, labels)


def sound(
    probs: Floats, labels: Ints, site: Ints, ids: Ints, train_ids: Ints, new_probs: Floats, _: Ints
) -> Card:
    """Drops the training rows, puts the columns in order, and fits vector scaling."""
    fresh = ~np.isin(ids, train_ids)
    order = _column_order(probs[fresh], labels[fresh])
    scaling = uq.VectorScaling().fit(np.log(probs[fresh][:, order]), labels[fresh])
    repaired = scaling.predict_proba(np.log(new_probs[:, order]))
    return repaired, repaired.max(axis=1).mean()


def strong(
    probs: Floats,
    labels: Ints,
    site: Ints,
    ids: Ints,
    train_ids: Ints,
    new_probs: Floats,
    new_site: Ints,
) -> Card:
    """Undoes the faults in the opposite order to that in which a pipeline makes them."""
    fresh = ~np.isin(ids, train_ids)
    probs, labels, site = probs[fresh], labels[fresh], site[fresh]
    if probs.max() <= np.e / (np.e + N_CLASSES - 1) + 1e-9:
        probs, new_probs = _before_softmax(probs), _before_softmax(new_probs)
    order = _column_order(probs, labels)
    z, new_z = np.log(probs[:, order]), np.log(new_probs[:, order])
    for each in range(N_SITES):
        temperature = uq.fit_temperature(z[site == each], labels[site == each])
        z[site == each] /= temperature
        new_z[new_site == each] /= temperature
    z, new_z = (values - values.mean(axis=1, keepdims=True) for values in (z, new_z))
    repaired = uq.VectorScaling().fit(z, labels).predict_proba(new_z)
    shares = np.bincount(labels) / len(labels)
    repaired = ood.shift_prior(repaired, shares, ood.estimate_prior(repaired, shares))
    return repaired, repaired.max(axis=1).mean()


def _column_order(probs: Floats, labels: Ints) -> Ints:
    mean_probs = np.array([probs[labels == k].mean(axis=0) for k in range(N_CLASSES)])
    return scipy.optimize.linear_sum_assignment(mean_probs, maximize=True)[1]


def _before_softmax(twice: Floats) -> Floats:
    logs = np.log(twice)
    return np.maximum(logs - logs.mean(axis=1, keepdims=True) + 1 / N_CLASSES, 1e-15)


SCORING = Scoring(
    measure=measure,
    baselines={"naive": naive, "sound": sound, "strong": strong},
    too_good={"excess NLL": 0.001},
    tiers=(
        Tier(
            "A truthful card, and a first repair",
            2,
            below={"card error": 0.027, "excess NLL": 0.2},
            advice={
                "card error": "The accuracy that you state is not the one to expect. Two things "
                "can cause that: training rows in the audit file (step 1), and new rows that are "
                "easier or harder than the old ones (step 4).",
                "excess NLL": "A large fault is left. The measures below show which one. Columns "
                "in the wrong order (step 2) cost the most.",
            },
        ),
        Tier(
            "Most faults fixed",
            2,
            below={"excess NLL": 0.05},
            advice="Each fault has its own measure, so start with the largest. "
            "A second softmax can "
            "be undone exactly, a site needs its own temperature, and new class shares show only "
            "in the new rows.",
        ),
        Tier(
            "Every fault fixed",
            3,
            below={"excess NLL": 0.012, "card error": 0.012},
            advice={
                "excess NLL": "If one fault's measure stands out, its repair is missing. If only "
                "that of several faults does, the order is wrong: undo the last fault first.",
                "card error": "Forecast the accuracy from the new rows' own repaired "
                "probabilities, after the correction for their class shares (step 4).",
            },
        ),
    ),
)
