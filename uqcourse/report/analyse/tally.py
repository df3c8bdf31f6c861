"""Events expected and observed, counted in narrow cells of stated probability."""

from typing import NamedTuple

import numpy as np

from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.report.read.predictions import TENTH, Rounding

# Cells are half a unit of log-odds wide, so 0.1% and 0.2% lie as far apart as 50% and 67%.
CELLS_PER_LOG_ODDS = 2
MIDDLE_CELL = 28
DECILES = np.arange(1, 10) / 10
N_CELLS = 2 * MIDDLE_CELL + 1 + len(DECILES)


class Range(NamedTuple):
    """Some examples with similar probabilities: their mean, and the rate that was seen."""

    n: int
    stated: float
    seen: float


class Tally(NamedTuple):
    """Counts, with a line for each event, such as "the label is cat", and a column per cell."""

    rows: Floats
    expected: Floats
    observed: Floats

    @property
    def stated_rate(self) -> Floats:
        """Each cell's mean probability."""
        return np.minimum(self.expected / np.maximum(self.rows, 1e-300), 1)

    @property
    def variance(self) -> Floats:
        """The variance of each observed count, if the stated probabilities are true."""
        return self.expected * (1 - self.stated_rate)

    def lines(self, which: slice | list[int]) -> "Tally":
        """The tally of some of the events."""
        return Tally(*(each[which] for each in self))

    def worst_range(self) -> Range:
        """The run of the first line's cells that is off by the most standard errors."""
        cells = np.stack([*self, self.variance])[:, 0, self.rows[0] > 0]
        sums = np.c_[np.zeros(4), cells.cumsum(axis=1)]
        runs = (sums[:, None] - sums[..., None]).reshape(4, -1)
        rows, expected, observed, variance = runs
        surprise = np.where(rows > 0, (observed - expected) ** 2 / (np.abs(variance) + 0.5), -1)
        n, stated, seen, _ = runs[:, surprise.argmax()].tolist()
        return Range(round(n), stated / max(n, 1e-300), seen / max(n, 1e-300))

    def pooled_without(self, other: "Tally") -> "Tally":
        """All the lines as one, less the forecasts that `other` counts."""
        rows = self.rows.sum(axis=0) - other.rows
        rows[rows < 1e-9 * self.rows.sum(axis=0)] = 0  # what rounding leaves of weights
        expected = (self.expected.sum(axis=0) - other.expected).clip(0, rows.clip(0))
        observed = (self.observed.sum(axis=0) - other.observed).clip(0, rows)
        return Tally(rows, expected, observed)

    def shrunk(self, design_effect: Floats | float) -> "Tally":
        """The counts that independent examples would need to tell as much."""
        divisor = np.reshape(design_effect, (-1, 1))
        return Tally(*(each / divisor for each in self))

    def forgiving(self, rounding: Rounding) -> "Tally":
        """Moves what was expected towards what was observed, as far as rounding allows."""
        down, up = self._rounding_room(rounding)
        least, most = self.expected - self.rows * down, self.expected + self.rows * up
        return Tally(self.rows, self.observed.clip(least, most), self.observed)

    def _rounding_room(self, rounding: Rounding) -> tuple[Floats, Floats]:
        room = np.full(self.rows.shape, rounding.step / 2)
        if rounding.step != TENTH:
            room[self.stated_rate > 1 - 1e-6] += rounding.below_one
            return room, room
        # Half a tenth would excuse most faults. But rounding shifts a cell's mean only towards
        # the fuller of its neighbours, and hardly at all if they are equally full.
        density = self.rows.copy()
        density[:, [0, 10]] *= 2  # the end cells are half as wide
        padded = np.pad(density, [(0, 0), (1, 1)])
        below, above = padded[:, :-2], padded[:, 2:]
        lean = (above - below) / np.maximum(above + below, 1)
        return room * np.clip(-lean, 0.05, 1), room * np.clip(lean, 0.05, 1)


def cells_of(stated: Floats, rounding: Rounding) -> Ints:
    """The cell of each probability."""
    if rounding.step == TENTH:
        return np.rint(stated * 10).astype(np.intp)
    with np.errstate(divide="ignore"):
        log_odds = np.log(stated / (1 - stated))
    return (CELLS_PER_LOG_ODDS * log_odds + MIDDLE_CELL + 0.5).clip(0, 2 * MIDDLE_CELL).astype(int)


def tally_of(place: Ints, lines: int, stated: Floats, seen: Bools, weights: Floats | None) -> Tally:
    """Counts forecasts. `place` is each one's line times `N_CELLS`, plus its cell."""
    counted = (stated, seen) if weights is None else (weights * stated, weights * seen)
    sums = [np.bincount(place, each, lines * N_CELLS) for each in (weights, *counted)]
    return Tally(*(each.reshape(lines, -1).astype(np.float64) for each in sums))


def tally_one_event(
    stated: Floats, happened: Bools, weights: Floats | None, rounding: Rounding
) -> Tally:
    """Counts one event. It also cuts at the deciles, since some models stay within one cell."""
    cell = cells_of(stated, rounding)
    if rounding.step != TENTH:
        sample = stated[:: max(len(stated) // 10_000, 1)]
        cuts = np.quantile(sample, DECILES, method="lower") + 1e-12  # equal values stay together
        cell += np.searchsorted(cuts, stated)
    return tally_of(cell, 1, stated, happened, weights)


class ClassCounter:
    """Tallies every class's probability in every row, a block of rows at a time."""

    def __init__(self, n_classes: int, rounding: Rounding) -> None:
        self._rounding = rounding
        self._rows, self._expected, self._observed = np.zeros((3, n_classes, N_CELLS))
        self._totals, self._n_rows = np.zeros(n_classes), 0.0
        # Of many classes nearly all are unlikely. Those share the first cell, which is quicker.
        self._least = 0.0 if n_classes <= 32 else 1 / n_classes

    def add(self, probs: Floats, labels: Ints, weights: Floats | None) -> None:
        """Counts one block."""
        found = np.flatnonzero(probs > self._least)
        row, column = np.divmod(found, probs.shape[1])
        stated, weights = probs.ravel()[found], np.ones(len(probs)) if weights is None else weights
        place = column * N_CELLS + cells_of(stated, self._rounding)
        np.add.at(self._rows.ravel(), place, weights[row])
        np.add.at(self._expected.ravel(), place, weights[row] * stated)
        given = probs[np.arange(len(labels)), labels]
        cell = np.where(given > self._least, cells_of(given, self._rounding), 0)
        np.add.at(self._observed.ravel(), labels * N_CELLS + cell, weights)
        self._totals += weights @ probs
        self._n_rows += weights.sum()

    def tally(self) -> Tally:
        """The counts of all the blocks."""
        rows, expected = self._rows.copy(), self._expected.copy()
        others = self._n_rows - rows.sum(axis=1)
        rows[:, 0] += np.where(others > 1e-9 * self._n_rows, others, 0)
        expected[:, 0] += np.maximum(self._totals - expected.sum(axis=1), 0)
        return Tally(rows, np.minimum(expected, rows), np.minimum(self._observed, rows))
