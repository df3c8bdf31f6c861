"""The two ways to earn part of a task's points: groups of cases, and tiers of a score."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np

Case = tuple[Any, ...]  # the arguments of one call
Cases = Iterator[Case]
Inputs = Callable[[np.random.Generator], Cases]


class MarkedCase(Case):
    """The arguments of one call, with what only the judge knows about it."""

    truth: Any = None
    group: int = 0

    def __reduce__(self) -> tuple[Any, ...]:
        # An answer is only ever handed a copy or a pickle, and neither keeps the truth.
        return tuple, (tuple(self),)


def with_truth(*arguments: Any, truth: Any) -> Case:
    """A case whose `truth`, such as the labels, goes only to `Scoring.measure`."""
    case = MarkedCase(arguments)
    case.truth = truth
    return case


@dataclass(frozen=True)
class Group:
    """Cases that earn `points` together, whatever happens on the others."""

    title: str
    points: int
    inputs: Inputs


@dataclass(frozen=True)
class Tier:
    """Reached when every named measure is within its limit, and so are the tiers before it."""

    title: str
    points: int
    below: Mapping[str, float] = field(default_factory=dict)
    above: Mapping[str, float] = field(default_factory=dict)
    # Shown when this is the first tier that is missed: one text, or one for each measure.
    advice: str | Mapping[str, str] = ""

    def missed(self, measured: Mapping[str, float]) -> list[str]:
        """The measures that are outside their limits, or are NaN."""
        too_high = [name for name, limit in self.below.items() if not measured[name] < limit]
        too_low = [name for name, limit in self.above.items() if not measured[name] > limit]
        return too_high + too_low


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How to mark a task that any method may solve."""

    # measure(result, truth) gives named numbers for one case. Each is averaged over
    # the cases that give it.
    measure: Callable[[Any, Any], Mapping[str, float]]
    tiers: tuple[Tier, ...]
    baselines: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # drawn beside it
    # By measure: a value so low that no honest method reaches it. The instructor is told.
    too_good: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for tier in self.tiers:
            if not (tier.below or tier.above):
                raise ValueError(f"The tier {tier.title!r} needs a limit, in `below` or `above`.")

    @np.errstate(all="ignore")
    def measured(self, cases: Sequence[Case], results: Sequence[Any]) -> dict[str, float]:
        """Each measure of a system's results, averaged over the cases."""
        pairs = zip(cases, results, strict=True)
        each = [self.measure(result, getattr(case, "truth", None)) for case, result in pairs]
        names = dict.fromkeys(name for numbers in each for name in numbers)
        return {name: float(np.mean([n[name] for n in each if name in n])) for name in names}

    def reached(self, numbers: Mapping[str, float]) -> list[Tier]:
        """The tiers that these measures earn."""
        return list(takewhile(lambda tier: not tier.missed(numbers), self.tiers))
