"""The page's pictures, as SVG: a plotting library would double a small report's time."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.special import logit

from uqcourse.report.analyse.findings import Point

LOG_ODDS_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.25)
MAX_TICKS = 8
Pair = tuple[float, float]


class Axis(NamedTuple):
    """One axis of a chart."""

    label: str
    ticks: Sequence[float]  # the first and the last are its ends
    scale: Callable[[float], float] = float

    def place(self, value: float) -> float:
        """Where a value lies, from 0 at one end to 1 at the other."""
        low, high = self.ticks[0], self.ticks[-1]
        inside = self.scale(min(max(value, low), high))
        return (inside - self.scale(low)) / (self.scale(high) - self.scale(low))


class Chart(NamedTuple):
    """The model's line, beside the ideal one."""

    x: Axis
    y: Axis
    ideal: Sequence[Pair]
    ideal_name: str
    line: Sequence[Pair]
    points: Sequence[Point] = ()


def reliability(points: Sequence[Point], of_class: str | None) -> Chart:
    """A reliability diagram, of one class or of the top label."""
    stated, seen = "confidence", "accuracy"
    if of_class:
        stated, seen = f"stated probability of class {of_class}", "share that were that class"
    fifths = [k / 5 for k in range(6)]
    return _against_the_diagonal(points, Axis(stated, fifths), Axis(seen, fifths))


def on_log_odds(points: Sequence[Point], of_class: str) -> Chart:
    """The same diagram with its ends stretched, where a rare event lives."""
    shown = [v for point in points for v in (point.stated, point.seen) if 0 < v < 1] or [0.5]
    ticks = [*LOG_ODDS_TICKS, 0.5, *(1 - tick for tick in reversed(LOG_ODDS_TICKS))]
    first = max([0, *(k for k, tick in enumerate(ticks) if tick < 0.8 * min(shown))])
    above = [k for k, tick in enumerate(ticks) if 1 - tick < 0.8 * (1 - max(shown))]
    ticks = ticks[first : min([len(ticks) - 1, *above]) + 1]
    if len(ticks) > MAX_TICKS:
        step = math.ceil(len(ticks) / MAX_TICKS)
        ticks = [*ticks[:-step:step], ticks[-1]]
    x = Axis(f"stated probability of class {of_class}", ticks, logit)
    return _against_the_diagonal(points, x, Axis("share that were that class", ticks, logit))


def risk_and_coverage(curve: Sequence[Pair]) -> Chart:
    """The risk-coverage curve."""
    worst, error_rate = max(risk for _, risk in curve), curve[-1][1]
    steps = [digit * 10.0**power for power in range(-6, 0) for digit in (1, 2, 5)]
    step = next(step for step in steps if 5 * step >= worst)
    ticks = [k * step for k in range(max(math.ceil(worst / step), 1) + 1)]
    # A perfect ranking makes no mistake until it runs out of right answers.
    rest = [1 - error_rate * k / 20 for k in range(20, -1, -1)]
    perfect = [(share, 1 - (1 - error_rate) / share) for share in rest if share > 0]
    return Chart(
        x=Axis("examples answered, the most confident first", [k / 5 for k in range(6)]),
        y=Axis("error rate among them", ticks),
        ideal=[(0.0, 0.0), *perfect],
        ideal_name="a perfect ranking",
        line=[(0.0, curve[0][1]), *curve],
    )


def _against_the_diagonal(points: Sequence[Point], x: Axis, y: Axis) -> Chart:
    line = [(point.stated, point.seen) for point in points]
    return Chart(x, y, [(0, 0), (1, 1)], "calibrated", line, points)
