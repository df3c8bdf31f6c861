"""A Year of Delays."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse.conformal import track_quantile
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, steps
from uqcourse.plots import CALIBRATED, RAW, TRUTH
from uqcourse.plots.drift import FIRST_DAYS, MONTHS, month_axis

ALPHA = 0.1
TICKS = (0, 50, 100, 300, 1000, 5000)
DAYS = np.arange(FIRST_DAYS[3], 366)
MONTH_STARTS = np.array(FIRST_DAYS[3:]) - DAYS[0]
# Each choice names the flights that are shown, and those whose misses steer the threshold.
CHOICES = {
    "all": ("all", "all"),
    "morning, shared threshold": ("morning", "all"),
    "morning, own threshold": ("morning", "morning"),
    "evening, shared threshold": ("evening", "all"),
    "evening, own threshold": ("evening", "evening"),
}
HOURS = {"all": (0, 23), "morning": (0, 11), "evening": (17, 23)}


class YearOfDelays(Demo):
    """The width of a delay interval through the year, beside its coverage in each month."""

    def __init__(self) -> None:
        flights = uq.datasets.flights().dropna(subset="arr_delay")
        X, delay = uq.datasets.flight_features(flights).to_numpy(), flights["arr_delay"].to_numpy()
        month, day = flights["month"].to_numpy(), flights["day"].to_numpy()
        scores = np.abs(delay - X @ np.linalg.lstsq(X[month <= 2], delay[month <= 2])[0])
        self._start, self._daily = {}, {}
        for group, hours in HOURS.items():
            rows = flights["hour"].between(*hours).to_numpy()
            self._start[group] = uq.conformal_quantile(scores[rows & (month == 3)], ALPHA)
            self._daily[group] = np.split(scores[rows], np.searchsorted(day[rows], DAYS))[1:]
        super().__init__(
            step=steps("step (minutes)", 100, [0, 5, 10, 20, 50, 100, 200, 400]),
            delay=steps("days late", 0, [0, 1, 2, 4, 7, 14]),
            flights=menu("flights", CHOICES),
        )

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        (self._fixed_width,) = left.plot([], [], color=RAW, linewidth=1.3, label="fixed in March")
        (self._width,) = left.plot([], [], color=CALIBRATED, linewidth=1.3, label="online")
        left.set_yscale("symlog", linthresh=100)  # late outcomes can push it into the thousands
        left.set_yticks(TICKS, [str(minutes) for minutes in TICKS])
        left.set(xlim=(DAYS[0], DAYS[-1]), ylim=(-3, 7000), ylabel="give or take (minutes)")
        month_axis(left).set_title("The interval, day by day")
        figure.legend(loc="outside lower center", ncols=2)
        flat = np.zeros(len(MONTH_STARTS))
        (self._fixed_coverage,) = right.plot(MONTHS[3:], flat, "o-", color=RAW)
        (self._coverage,) = right.plot(MONTHS[3:], flat, "o-", color=CALIBRATED)
        right.axhline(1 - ALPHA, color=TRUTH, linestyle="--", linewidth=1)
        right.yaxis.set_major_formatter("{x:.0%}")
        right.set(ylim=(0.3, 1.01), ylabel="coverage", title="Its coverage, month by month")
        return [self._fixed_width, self._width, self._fixed_coverage, self._coverage]

    def update(self) -> str:
        shown, steering = CHOICES[self["flights"]]
        start = self._start[steering]
        thresholds, _ = track_quantile(
            self._daily[steering], ALPHA, start=start, step=self["step"], delay=self["delay"]
        )
        thresholds = np.maximum(thresholds, 0)  # a negative threshold gives an empty interval
        sizes = [len(each) for each in self._daily[shown]]
        scores, margin = np.concatenate(self._daily[shown]), np.repeat(thresholds, sizes)
        months = np.append(0, np.cumsum(sizes))[MONTH_STARTS]
        flights_in_month = np.diff(months, append=len(scores))
        by_month = np.add.reduceat(scores <= margin, months) / flights_in_month

        self._fixed_width.set_data(DAYS[[0, -1]], [start, start])
        self._width.set_data(DAYS, thresholds)
        self._fixed_coverage.set_ydata(np.add.reduceat(scores <= start, months) / flights_in_month)
        self._coverage.set_ydata(by_month)

        width, overshoot = 2 * margin.mean(), np.maximum(scores - margin, 0).mean()
        numbers = {
            "coverage": f"{np.average(by_month, weights=flights_in_month):.1%}",
            "worst month": f"{by_month.min():.1%}",
            "mean width": f"{width:.0f} min",
            "interval score": f"{width + 2 / ALPHA * overshoot:.0f}",
        }
        return readout(numbers, "The target is 90%. Above 100 minutes, the scale is logarithmic.")
