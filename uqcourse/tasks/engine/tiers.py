"""Judge a scored task: measure the results against the truth, and climb its tiers."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from uqcourse.tasks.engine.credit import Case, Scoring, Tier
from uqcourse.tasks.engine.showing import checklist, shown


def measured(scoring: Scoring, cases: Sequence[Case], results: Sequence[Any]) -> dict[str, float]:
    with np.errstate(all="ignore"):
        each = [
            scoring.measure(result, getattr(case, "truth", None))
            for case, result in zip(cases, results, strict=True)
        ]
        names = dict.fromkeys(name for numbers in each for name in numbers)
        return {name: float(np.mean([n[name] for n in each if name in n])) for name in names}


def reached(scoring: Scoring, numbers: Mapping[str, float]) -> list[Tier]:
    return list(takewhile(lambda tier: not tier.missed(numbers), scoring.tiers))


def too_good(scoring: Scoring, numbers: Mapping[str, float]) -> str:
    """A sentence for the instructor if a measure is far beyond the strong baseline, or nothing."""
    for name, limit in scoring.too_good.items():
        if numbers[name] < limit:
            beyond = f"is far beyond any known method (below {limit:g})"
            return f"Its {name} of {shown(numbers[name])} {beyond}. Were the labels looked up?"
    return ""


def ladder(scoring: Scoring, numbers: Mapping[str, float]) -> list[str]:
    """What was measured, each tier with its limits, and advice on the first that was missed."""
    n_reached = len(reached(scoring, numbers))
    figures = ", ".join(f"{name} {shown(number)}" for name, number in numbers.items())
    steps = []
    for position, tier in enumerate(scoring.tiers):
        is_waiting = position > n_reached and not tier.missed(numbers)
        aside = "; met, but it needs the tiers above" if is_waiting else ""
        steps.append((f"{tier.title}: {_limits(tier)}{aside}", tier.points, position < n_reached))
    advice = [line for tier in scoring.tiers[n_reached:][:1] for line in _advice(tier, numbers)]
    return [f"Measured: {figures}.", *checklist(steps), *filter(None, advice)]


def _advice(tier: Tier, numbers: Mapping[str, float]) -> list[str]:
    if isinstance(tier.advice, str):
        return [tier.advice]
    return [tier.advice.get(name, "") for name in tier.missed(numbers)]


def _limits(tier: Tier) -> str:
    limits = [f"{name} below {limit:g}" for name, limit in tier.below.items()]
    limits += [f"{name} above {limit:g}" for name, limit in tier.above.items()]
    return " and ".join(limits)
