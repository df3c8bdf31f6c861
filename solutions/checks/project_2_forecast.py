"""The steps of project 2."""

import numpy as np

import uqcourse as uq
from open_steps import forecast
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Group, Mistake, Task, Written, expose

MIN_GROUP_ROWS = 5


def _enough_days(rng: np.random.Generator) -> Cases:
    yield np.array([1, 2, 2, 2, 3]), 2
    yield np.array([7, 1, 7, 4, 4, 2]), 4
    yield np.array([7, 1, 6, 4]), 1
    for at_least in (10, 60):
        yield rng.integers(1, 40, 150), at_least


def _short_years(rng: np.random.Generator) -> Cases:
    yield np.array([3, 1, 2]), 5
    yield np.array([3, 1, 2]), 4


def _latest(day: Ints, at_least: int) -> Bools:
    return day >= np.sort(day)[max(len(day) - at_least, 0)]


LATEST_DAYS = Task(
    name="latest_days",
    title="Split by time",
    points=2,
    inputs=(Group("Enough flights", 1, _enough_days), Group("Too few flights", 1, _short_years)),
    reference=_latest,
    mistakes=(
        Mistake(
            lambda day, n: np.argsort(np.argsort(day, kind="stable")) >= len(day) - n,
            "That cuts a day in two. Flights of one day share its weather, so keep them together.",
        ),
        Mistake(
            lambda day, n: day > day.max() - n,
            "That is what comes out when `at_least` is read as days. `at_least` counts flights, "
            "not days.",
        ),
        Mistake(
            lambda day, n: day >= np.sort(day)[-n],
            "That is what comes out when there are fewer flights than were asked for. There may "
            "be fewer flights than were asked for. Then mark them all.",
        ),
    ),
    hints=(
        "Which is the earliest day that you have to include?",
        "It is the day of the `at_least`-th latest flight. Mark every flight from that day on.",
    ),
    praise="A random split would test each day's flights on others from the same storm.",
)


def _full_groups(rng: np.random.Generator) -> Cases:
    yield np.array([0.0, 1, 2, 3, 4, 10, 20, 30, 40, 50]), np.repeat([0, 1], 5), 2, 0.5
    for alpha in (0.1, 0.3):
        group = rng.permutation(np.arange(120) % 3)
        yield rng.exponential(10 * (1 + group)) - 15, group, 3, alpha


def _thin_groups(rng: np.random.Generator) -> Cases:
    yield np.array([0.0, 1, 2, 3, 4, 10, 20, 30, 40]), np.repeat([0, 1], [5, 4]), 2, 0.5
    yield rng.exponential(20, 32), np.repeat([0, 2], [30, 2]), 4, 0.2


def _bands(delays: Floats, group: Ints, n_groups: int, alpha: float) -> Floats:
    bands = []
    for each in range(n_groups):
        own = delays[group == each]
        rows = own if len(own) >= MIN_GROUP_ROWS else delays
        bands.append(np.quantile(rows, [alpha / 2, 1 - alpha / 2]))
    return np.array(bands)


BANDS_BY_GROUP = Task(
    name="bands_by_group",
    title="A band for each group",
    points=3,
    inputs=(Group("Well-filled groups", 2, _full_groups), Group("Thin groups", 1, _thin_groups)),
    reference=_bands,
    mistakes=(
        Mistake(
            lambda delays, group, n, alpha: _bands(delays, group, n, 2 * alpha),
            "That is what comes out when you leave out `alpha` at each end. The two ends share it.",
        ),
        Mistake(
            lambda d, g, n, a: [np.quantile(d[g == k], [a / 2, 1 - a / 2]) for k in np.unique(g)],
            "That is what comes out when a small group gets its own band. A group with fewer than "
            "five flights, or none, should get the band of all the flights.",
        ),
    ),
    hints=(
        "Loop over `range(n_groups)`, and not over the groups that happen to occur.",
        "`np.quantile(values, [alpha / 2, 1 - alpha / 2])` gives both ends.",
    ),
    praise="Finer groups fit better until they run out of rows. Step 6 has to strike that balance.",
)


def _checked_bands(rng: np.random.Generator) -> Cases:
    yield np.zeros(3), np.full(3, 10.0), np.array([2.0, 7, 30]), 0.5
    for n_rows, alpha in [(40, 0.25), (300, 0.125)]:
        low = rng.normal(-30, 5, n_rows)
        yield low, low + rng.uniform(40, 90, n_rows), rng.exponential(30, n_rows) - 20, alpha


def _few_checks(rng: np.random.Generator) -> Cases:
    yield np.zeros(6), np.full(6, 10.0), np.arange(6.0), 0.25


def _margins(low: Floats, high: Floats, delays: Floats, alpha: float) -> tuple[float, float]:
    below = uq.conformal_quantile(low - delays, alpha / 2)
    return below, uq.conformal_quantile(delays - high, alpha / 2)


TWO_MARGINS = Task(
    name="two_margins",
    title="A margin for each end",
    points=3,
    inputs=(Group("Enough flights", 2, _checked_bands), Group("Too few flights", 1, _few_checks)),
    reference=_margins,
    mistakes=(
        Mistake(
            lambda low, high, delays, alpha: [
                uq.conformal_quantile(abs(end - delays), alpha / 2) for end in (low, high)
            ],
            "That is what comes out when the scores are absolute distances. A delay on the safe "
            "side of an end should get a negative score.",
        ),
        Mistake(
            lambda low, high, y, alpha: _margins(low, high, y, 2 * alpha),
            "That is what comes out when each end is given all of `alpha`. Each end may be missed "
            "by `alpha / 2` of the flights, not by `alpha`.",
        ),
        Mistake(
            lambda *case: np.maximum(_margins(*case), 0),
            "That is what comes out when a margin cannot be negative. A margin can be negative: "
            "an end that is too far out should move in.",
        ),
        Mistake(
            lambda low, high, y, a: [uq.conformal_quantile(np.maximum(low - y, y - high), a)] * 2,
            "That is one margin for both ends. Delays have a long tail on one side only.",
        ),
        Mistake(
            lambda low, high, y, alpha: np.quantile([low - y, y - high], 1 - alpha / 2, axis=1),
            "That is what comes out when you use a plain quantile, which fits only these flights. "
            "A new one needs the conformal rank of lecture 10.",
        ),
    ),
    hints=(
        "Give each flight a score for each end: how far that end would have to move to reach it.",
        "The scores are `low - delays` and `delays - high`. `uq.conformal_quantile` does the rest.",
    ),
    praise="The guarantee is for flights exchangeable with these. Next week's are only nearly so.",
)


def _records(rng: np.random.Generator) -> Cases:
    covered = np.array([True, True, True, False, True, True, False, False])
    yield covered, np.repeat([0, 1], 4), np.array([0, 0, 1, 1, 0, 0, 1, 1]), 1
    for _ in range(2):
        month, group = rng.integers(3, size=(2, 400))
        yield rng.random(400) < 0.95 - 0.08 * month * group, month + 5, group, 1


def _sparse_records(rng: np.random.Generator) -> Cases:
    covered = np.array([True, False, True, True, True, False])
    yield covered, np.array([0, 0, 1, 1, 1, 1]), np.array([0, 0, 0, 0, 0, 2]), 2
    yield rng.random(90) < 0.8, rng.integers(1, 5, 90), rng.integers(4, size=90), 6


def _worst_cell(covered: Bools, month: Ints, group: Ints, min_rows: int) -> float:
    cells = [covered[(month == m) & (group == g)] for m, g in set(zip(month, group, strict=True))]
    return min(cell.mean() for cell in cells if len(cell) >= min_rows)


WORST_CELL = Task(
    name="worst_cell",
    title="Find the lowest coverage",
    points=2,
    inputs=(Group("Full cells", 1, _records), Group("Small and empty cells", 1, _sparse_records)),
    reference=_worst_cell,
    mistakes=(
        Mistake(
            lambda c, m, g, n: min(_worst_cell(c, m, 0 * g, n), _worst_cell(c, 0 * m, g, n)),
            "That is what comes out when you look at months and at groups, but not at each group "
            "within each month.",
        ),
        Mistake(
            lambda covered, month, group, _: _worst_cell(covered, month, group, 1),
            "That is what comes out when small cells are counted. A cell with fewer than "
            "`min_rows` flights is too noisy to count.",
        ),
    ),
    hints=(
        "A cell is one month and one group together.",
        "Loop over `np.unique(month)` and, inside that, over `np.unique(group)`.",
    ),
    praise="The worst of many noisy cells looks bad by luck too, so compare it across methods.",
)


def _by_rounding_down(scores: Floats, alpha: float) -> float:
    rank = int((len(scores) + 1) * (1 - alpha)) + 1
    return np.inf if rank > len(scores) else np.sort(scores)[rank - 1]


def _requests(rng: np.random.Generator) -> Cases:
    yield 0.25, 4
    for alpha in (1 / 8, 3 / 32, 5 / 64):  # exact as floats, so that rounding plays no part
        yield alpha, int(rng.integers(100, 2_000))


def _lucky_scores(alpha: float, at_least: int) -> tuple[Floats, float]:
    period = alpha.as_integer_ratio()[1]
    return np.arange(at_least + -(at_least + 1) % period, dtype=float), alpha


def _scores_objection(found: tuple[Floats, float], alpha: float, at_least: int) -> str | None:
    if found[1] != alpha:
        return "Return the `alpha` that you were given, after the scores."
    if np.ndim(found[0]) != 1 or not at_least <= len(found[0]) <= at_least + 100:
        return f"Give from {at_least} to {at_least + 100} scores, in one array."
    return None


BREAK_THE_MARGIN = expose(
    name="break_the_margin",
    title="Expose the bug in a colleague's margin",
    points=2,
    inputs=_requests,
    reference=_lucky_scores,
    faulty=_by_rounding_down,
    right=uq.conformal_quantile,
    objection=_scores_objection,
    tolerance=1e-9,
    hints=(
        "The right rank is (n + 1)(1 - alpha), rounded up. When is `int(x) + 1` not that?",
        "Search for an n that makes the product a whole number. And equal scores would hide it.",
    ),
    praise="It errs on the safe side, and only at some sizes, so a test on one size would miss it.",
)

FORECAST_DELAYS = Task(
    name="forecast_delays",
    title="A year of forecasts",
    points=7,
    inputs=forecast.weeks,
    reference=forecast.strong,
    fault=forecast.fault,
    scoring=forecast.SCORING,
    seconds=90,
    hints=(
        "Begin with step 2 on three or four parts of the day, and check it.",
        "Fit the band on the older flights, and its margins (step 3) on the latest days.",
        "Predict the delay from the hour and the weather by least squares. Then group the flights "
        "by that prediction, in place of the hour.",
    ),
    praise="Most of a delay stays unforeseen, so an honest interval is wide, and a simple one hard "
    "to beat.",
)

ASSIGNMENT = Assignment(
    name="project_2_forecast",
    title="Project 2: forecast",
    tasks=(LATEST_DAYS, BANDS_BY_GROUP, TWO_MARGINS, WORST_CELL, BREAK_THE_MARGIN, FORECAST_DELAYS),
    written=(
        Written(
            name="forecast_small_print",
            title="The small print",
            rubric=(
                "Says that 90% is an average over many flights and weeks, not a "
                "chance for each one.",
                "Explains why the conformal guarantee does not hold here, and "
                "what stands in for it.",
                "Says that misses come together, on the same bad days.",
                "Names something that the test had and a real forecast would lack, "
                "or that it left out.",
            ),
        ),
    ),
)
