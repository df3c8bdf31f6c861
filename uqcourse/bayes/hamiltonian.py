"""Hamiltonian Monte Carlo (Neal 2011), and checks of its chains (Vehtari et al. 2021)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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


def r_hat(values: ArrayLike) -> Floats:
    """How far (chains, draws, ...) values disagree between chains. Gelman and Rubin 1992.

    It is sqrt(overall variance / variance within half a chain), which is near 1 if they agree.
    """
    _, within, overall = _halves(values)
    with np.errstate(divide="ignore"):  # chains stuck at different places give infinity
        return np.sqrt(overall / within)


def effective_draws(values: ArrayLike) -> Floats:
    """How many independent draws would give as exact a mean: draws / (1 + 2 sum of correlations).

    The sum over lags stops at the first negative pair, and the result is at most the draws made.
    """
    halves, within, overall = _halves(values)
    n = halves.shape[1]
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * n, axis=1)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0), axis=0)[: n - n % 2] / (n - 1)
    correlation = 1 - (within - covariance) / overall
    pairs = correlation[::2] + correlation[1::2]
    positive_so_far = np.logical_and.accumulate(pairs > 0, axis=0)
    draws_per_independent = 2 * pairs.sum(axis=0, where=positive_so_far) - 1
    return len(halves) * n / np.maximum(draws_per_independent, 1)


def _halves(values: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Each chain cut in two, so that a drift shows, and the variances within and over them."""
    array = checks.finite(values, "values").astype(np.float64)
    if array.ndim < 2 or array.shape[1] < 4:
        raise ValueError(f"values must be (chains, 4 or more draws, ...); got {array.shape}.")
    if (np.ptp(array, axis=(0, 1)) == 0).any():
        raise ValueError("A value is the same in every draw, so its chains cannot be judged.")
    n = array.shape[1] // 2
    halves = np.concatenate([array[:, :n], array[:, -n:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return halves, within, within * (n - 1) / n + halves.mean(axis=1).var(axis=0, ddof=1)
