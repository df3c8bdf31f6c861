"""Hamiltonian Monte Carlo. Neal 2011."""

from typing import NamedTuple

import numpy as np

from uqcourse._internal import checks
from uqcourse._internal.checks import Floats
from uqcourse.bars import progress
from uqcourse.bayes.model import Model


class Chains(NamedTuple):
    """The samples that `hmc` drew, with its diagnostics."""

    weights: Floats  # (chains, draws, P), after warm-up
    acceptance: Floats  # (chains,): the share of moves that were kept
    divergences: int  # moves after warm-up whose simulation blew up


def leapfrog(model: Model, w: Floats, v: Floats, step: Floats, leaps: int) -> tuple[Floats, Floats]:
    """Simulate motion from position w and velocity v over the energy, in leapfrog steps."""
    v = v - step / 2 * model.gradient(w)
    for leap in range(1, leaps + 1):
        w = w + step * v
        v = v - (step if leap < leaps else step / 2) * model.gradient(w)
    return w, v


def hmc(
    model: Model,
    chains: int = 8,
    draws: int = 400,
    warm_up: int = 100,
    leaps: int = 150,
    seed: int = 0,
) -> Chains:
    """Sample the posterior, keeping each move with probability min(1, exp(-rise in energy)).

    Chains start at prior draws. Warm-up tunes the step, and is thrown away.
    """
    rng, leaps = np.random.default_rng(seed), checks.count(leaps, "leaps")
    w = model.draw_prior(checks.count(chains, "chains"), rng)
    size, history = np.full(chains, 0.01), []
    warm_up, draws = checks.count(warm_up, "warm_up", 0), checks.count(draws, "draws")
    for turn in progress(range(-warm_up, draws), "HMC"):
        v = rng.standard_normal(w.shape)
        # A varying step keeps a puck from circling back to its start every time.
        step = np.outer(size * rng.uniform(0.7, 1.3, chains), model.prior_sd)
        with np.errstate(over="ignore", invalid="ignore"):
            new_w, new_v = leapfrog(model, w, v, step, leaps)
            rise = model.energy(new_w)[0] - model.energy(w)[0] + (new_v**2 - v**2).sum(axis=1) / 2
        rise[np.isnan(rise)] = np.inf
        chance = np.exp(-np.maximum(rise, 0))
        kept = rng.random(chains) < chance
        w = np.where(kept[:, None], new_w, w)
        if turn < 0:  # aim to keep 90% of moves, with ever smaller corrections
            size *= np.exp(2 * (chance - 0.9) / (1 + (turn + warm_up) / 5))
            # A rough start can shrink one chain's step for good, so the chains pool what they know.
            if turn % 25 == 24:
                size[:] = np.median(size)
        else:
            history.append((w, kept, rise > 1000))
    weights, accepted, diverged = (np.stack(part, axis=1) for part in zip(*history, strict=True))
    return Chains(weights, accepted.mean(axis=1), int(diverged.sum()))
