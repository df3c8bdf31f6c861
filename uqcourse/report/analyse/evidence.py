"""How unlikely is a tally, if each event happens with the probability that was stated?

Three tests share the work. Cox's (1958) asks whether shifting and stretching the log-odds would
explain the outcomes clearly better. The second looks for a window of cells with a surprising count,
by exact binomial tails. The third adds up the cells' misfits, to find many small faults.
"""

from typing import NamedTuple

import numpy as np
import scipy

from uqcourse._internal.checks import Floats
from uqcourse.report.analyse.tally import N_CELLS, Tally

COX_SHARE, WINDOW_SHARE, MISFIT_SHARE = 0.6, 0.25, 0.15  # of the false alarms
# A column for each window of 1, 3 or 9 cells. They overlap, so that no fault hides on an edge.
CELLS = np.arange(N_CELLS)[:, None]
WINDOWS = np.hstack([abs(CELLS - CELLS[::step].T) <= r for r, step in [(0, 1), (1, 1), (4, 3)]])
FEWEST_EVENTS = 5  # with fewer, a chi-squared law does not hold
SMALLEST_RATE = 1e-12
MAX_NEWTON_STEPS = 60
GROSS_SHIFT = np.log(2)  # odds that are off by a factor of two
DECISIVE_VARIANCE = 60  # with this many events, a gross shift is either found or ruled out


class Significance(NamedTuple):
    """The tests' results, with one value for each line of a tally."""

    p_value: Floats
    gain: Floats  # twice the log-likelihood that a shift and a stretch win
    stretch: Floats  # above 0 if the log-odds should be further apart
    misfit: Floats  # what a free rate for each cell would gain, beyond luck
    p_too_few: Floats  # of the most surprising window with fewer events than expected
    p_too_many: Floats


def weigh(tally: Tally, design_effect: Floats | float, heaviest_unit: float) -> Significance:
    """Runs the three tests on each line."""
    shrunk = tally.shrunk(design_effect)
    gain, tilt = refit(shrunk, with_stretch=True)
    # One large cluster, or one heavy row, can fill a cell by itself, however small the others are.
    cautious = tally.shrunk(heaviest_unit)
    p_too_few, p_too_many = _most_surprising_windows(cautious)
    p_values = [
        _p_of_gain(gain, shrunk) / COX_SHARE,
        2 * np.minimum(p_too_few, p_too_many) / WINDOW_SHARE,
        _p_of_misfits(cautious) / MISFIT_SHARE,
    ]
    misfit = _deviances(shrunk).sum(axis=1) - np.count_nonzero(tally.rows, axis=1)
    p_value = np.min(p_values, axis=0).clip(max=1)
    return Significance(p_value, gain, tilt[:, 1], misfit, p_too_few, p_too_many)


def more_data_needed(tally: Tally) -> float | None:
    """None if one line's counts rule out a gross fault, or else the factor by which they must grow.

    Gross means twice or half the stated odds, of the event or of the likelier outcome.
    """
    stated = scipy.special.logit(tally.stated_rate.clip(SMALLEST_RATE, 1 - SMALLEST_RATE))
    likelier = np.where(stated >= 0, 1, -1)
    for direction in (1, -1, likelier, -likelier):
        rate = scipy.special.expit(stated + direction * GROSS_SHIFT)
        shortfall = np.sum(direction * (tally.rows * rate - tally.observed))
        if shortfall < 1.96 * np.sqrt(np.sum(tally.rows * rate * (1 - rate))):
            return float(max(DECISIVE_VARIANCE / max(tally.variance.sum(), 0.01), 1.5))
    return None


def refit(tally: Tally, with_stretch: bool) -> tuple[Floats, Floats]:
    """Each line's gain and (shift, stretch), by Newton's method for logistic regression."""
    used = tally.rows.any(axis=0)
    rows, observed = tally.rows[:, used], tally.observed[:, used]
    stated = scipy.special.logit(tally.stated_rate[:, used].clip(SMALLEST_RATE, 1 - SMALLEST_RATE))
    features = np.stack([np.ones_like(stated), stated * float(with_stretch)], axis=1)
    features *= (rows > 0)[:, None]
    tilt, log_odds = np.zeros((len(rows), 2)), stated.copy()
    moving = np.arange(len(rows))
    for _ in range(MAX_NEWTON_STEPS):
        x, rate = features[moving], scipy.special.expit(log_odds[moving])
        expected = rows[moving] * rate
        gradient = x @ (observed[moving] - expected)[..., None]
        curvature = (x * (expected * (1 - rate))[:, None]) @ x.swapaxes(1, 2)
        curvature += np.eye(2) * (1e-12 + 1e-10 * np.abs(curvature))
        step = np.linalg.solve(curvature, gradient)
        change = (x * step).sum(axis=1)
        damping = np.maximum(np.abs(change).max(axis=1, keepdims=True) / 2, 1)
        tilt[moving] += step[..., 0] / damping
        log_odds[moving] += change / damping
        moving = moving[(gradient * step).sum(axis=(1, 2)) > 1e-3]
        if not len(moving):
            break

    def log_likelihood(log_odds: Floats) -> Floats:
        return (observed * log_odds - rows * np.logaddexp(0, log_odds)).sum(axis=1)

    return np.maximum(2 * (log_likelihood(log_odds) - log_likelihood(stated)), 0), tilt


def _p_of_gain(gain: Floats, tally: Tally) -> Floats:
    gaps = np.abs(tally.observed - tally.expected).sum(axis=1)
    events = np.maximum(gaps, tally.variance.sum(axis=1))
    freedom = np.count_nonzero(tally.rows, axis=1).clip(1, 2)
    discounted = gain * events / (events + 0.5)  # on few events, gains run a little large
    return np.where(events >= FEWEST_EVENTS, scipy.special.chdtrc(freedom, discounted), 1)


def _p_of_misfits(tally: Tally) -> Floats:
    is_full = tally.variance >= FEWEST_EVENTS
    total = _deviances(tally).sum(axis=1, where=is_full)
    return scipy.special.chdtrc(is_full.sum(axis=1).clip(min=1), total.clip(min=0))


def _deviances(tally: Tally) -> Floats:
    rate = tally.stated_rate.clip(SMALLEST_RATE, 1 - SMALLEST_RATE)
    others, kl = (tally.rows - tally.observed).clip(min=0), scipy.special.rel_entr
    return 2 * (kl(tally.observed, tally.rows * rate) + kl(others, tally.rows * (1 - rate)))


def _most_surprising_windows(tally: Tally) -> tuple[Floats, Floats]:
    """For too few events and for too many, the least p-value times the windows tried."""
    rows, expected, observed = (counts @ WINDOWS.astype(float) for counts in tally)
    rate = (expected / np.maximum(rows, 1e-300)).clip(SMALLEST_RATE, 1 - SMALLEST_RATE)
    variance = rows * rate * (1 - rate)
    # A window that is almost certain can hardly raise a false alarm, so it counts for less.
    tried = np.maximum(np.minimum(variance, 1).sum(axis=1), 1)
    surplus = (observed - expected) / np.sqrt(variance + 1e-300)
    too_few, too_many = np.ones((2, *rows.shape))
    few, many = surplus < -1.5, surplus > 1.5  # the others cannot matter, and tails are slow
    too_few[few] = _at_least((rows - observed)[few], rows[few], 1 - rate[few])
    too_many[many] = _at_least(observed[many], rows[many], rate[many])
    return too_few.min(axis=1) * tried, too_many.min(axis=1) * tried


def _at_least(hits: Floats, n: Floats, rate: Floats) -> Floats:
    """The binomial tail, which also takes the fractional counts of clustered rows."""
    return scipy.special.betainc(np.maximum(hits, 1e-9), np.maximum(n - hits, 0) + 1, rate)
