"""Project 2: each Monday's intervals for the week's arrival delays, from the year so far."""

from functools import cache
from typing import Any

import numpy as np

import uqcourse as uq
from open_steps import arrays
from uqcourse._internal.checks import Floats
from uqcourse.tasks import Cases, Scoring, Tier, with_truth

COLUMNS = ["day", "hour", "distance", "humid", "wind_speed", "precip", "visib"]
DAY, HOUR, DISTANCE, HUMID, WIND_SPEED, PRECIP, VISIB = range(len(COLUMNS))
ALPHA = 0.1
LEVELS = (0.043, 0.957)  # a little wide, since next week is not quite like the last
MONDAYS = range(63, 358, 7)  # days of 2013, from March on
N_PAST, N_COMING = 3_000, 600
SUMMER, AUTUMN = range(152, 213), range(244, 335)  # June and July; September to November
Band = tuple[Floats, Floats]


@cache
def _arrivals() -> tuple[Floats, Floats]:
    arrived = uq.datasets.flights().dropna(subset="arr_delay")
    return arrived[COLUMNS].to_numpy(np.float32), arrived["arr_delay"].to_numpy(np.float32)


def weeks(rng: np.random.Generator) -> Cases:
    X, delays = _arrivals()
    is_scored = rng.random(len(X)) < 0.3  # so that no week's past holds another's answers
    scored, known = np.flatnonzero(is_scored), np.flatnonzero(~is_scored)
    for monday in MONDAYS:
        so_far = known[: np.searchsorted(X[known, DAY], monday)]
        first, last = np.searchsorted(X[scored, DAY], [monday, monday + 7])
        past = np.sort(rng.choice(so_far, N_PAST, replace=False))
        coming = np.sort(rng.choice(scored[first:last], N_COMING, replace=False))
        usual = _interval_score(*naive(X[past], delays[past], X[coming]), delays[coming])
        yield with_truth(X[past], delays[past], X[coming], truth=(X[coming], delays[coming], usual))


def fault(result: Any, *_: Any) -> str | None:
    band = arrays(result, (N_COMING,), (N_COMING,))
    if band is None:
        return f"Return `low, high`: each has {N_COMING} finite values, one for each coming flight."
    crossed = np.flatnonzero(band[0] > band[1])
    if len(crossed):
        return f"`low` is above `high` for {len(crossed)} flights, the first in row {crossed[0]}."
    return None


def measure(result: Any, truth: tuple[Floats, Floats, float]) -> dict[str, float]:
    (low, high), (X, delays, usual) = np.array(result, float), truth
    covered = (low <= delays) & (delays <= high)
    numbers = {
        "interval score": _interval_score(low, high, delays) / usual,
        "coverage": covered.mean(),
        "before 10:00": covered[X[:, HOUR] < 10].mean(),
        "from 17:00": covered[X[:, HOUR] >= 17].mean(),
    }
    for name, days in [("in June and July", SUMMER), ("in autumn", AUTUMN)]:
        if int(X[0, DAY]) in days:
            numbers[name] = covered.mean()
    return numbers


def _interval_score(low: Floats, high: Floats, delays: Floats) -> float:
    outside = np.maximum(low - delays, 0) + np.maximum(delays - high, 0)
    return float(np.mean(high - low + 2 / ALPHA * outside))


def naive(past: Floats, delays: Floats, coming: Floats) -> Band:
    """One band for everyone, from the whole year so far."""
    low, high = np.quantile(delays, [ALPHA / 2, 1 - ALPHA / 2])
    return np.full(len(coming), low), np.full(len(coming), high)


def sound(past: Floats, delays: Floats, coming: Floats) -> Band:
    """A band for each part of the day, from the last four weeks."""
    is_recent = past[:, DAY] > past[-1, DAY] - 28
    part, new_part = (np.digitize(X[:, HOUR], [10, 14, 17]) for X in (past, coming))
    bands = np.array([np.quantile(delays[is_recent & (part == p)], LEVELS) for p in range(4)])
    return bands[new_part, 0], bands[new_part, 1]


def strong(past: Floats, delays: Floats, coming: Floats) -> Band:
    """Quantiles among the past flights most like this one, in hour, weather and season."""
    risk, new_risk = _delay_risk(past, delays, coming)
    grid = np.quantile(risk, np.linspace(0.01, 0.99, 25))
    weights = np.exp(-0.5 * ((grid[:, None] - risk) / (0.35 * risk.std())) ** 2)
    weights *= 0.5 ** ((past[-1, DAY] - past[:, DAY]) / 14)
    ends = np.array(
        [np.quantile(delays, LEVELS, weights=w, method="inverted_cdf") for w in weights]
    )
    return np.interp(new_risk, grid, ends[:, 0]), np.interp(new_risk, grid, ends[:, 1])


def _delay_risk(past: Floats, delays: Floats, coming: Floats) -> Band:
    def features(X: Floats) -> Floats:
        hour, damp = np.minimum(X[:, HOUR], 19) - 5, np.maximum(X[:, HUMID] - 50, 0)
        weather = np.c_[np.ones(len(X)), damp, X[:, WIND_SPEED], X[:, PRECIP] > 0, X[:, VISIB]]
        return np.c_[weather, hour[:, None] * weather]

    slopes = np.linalg.lstsq(features(past), delays.clip(max=180))[0]
    return features(past) @ slopes, features(coming) @ slopes


SCORING = Scoring(
    measure=measure,
    baselines={"naive": naive, "sound": sound, "strong": strong},
    too_good={"interval score": 0.8},
    tiers=(
        Tier(
            "Covers new flights, in the evening too",
            2,
            above={"coverage": 0.88, "from 17:00": 0.87},
            below={"interval score": 0.99},
            advice={
                "interval score": "That is no better than one band for all flights. If your model "
                "is flexible, it may be fitting noise, or following the day column beyond the "
                "days that it has seen. The hour alone gains several percent.",
                "coverage": "Too many delays fall outside your intervals. Measure that on "
                "flights that you did not fit to, and correct it as in step 3.",
                "from 17:00": "Delays pile up through the day, so the evening needs a wider band.",
            },
        ),
        Tier(
            "Holds in every season",
            2,
            above={"in June and July": 0.875},
            below={"in autumn": 0.933},
            advice="Summer storms make January a poor guide to July, and July to October. Set the "
            "width from recent days (step 1), or find the columns in which the storms show.",
        ),
        Tier(
            "Is narrow",
            3,
            below={"interval score": 0.942},
            advice="The intervals could fit each flight more closely. Both the hour and the "
            "weather help to predict a delay. But a model that is too flexible fits noise.",
        ),
    ),
)
