"""Everything that a report says. The fields' names are the keys of its JSON."""

import math
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from uqcourse.report.analyse.tally import Range, Tally


class Fault(StrEnum):
    """The words of a verdict."""

    NONE = "not distinguishable from calibrated"
    UNKNOWN = "cannot tell"
    OVERCONFIDENT = "overconfident"
    UNDERCONFIDENT = "underconfident"
    BOTH = "off in both directions"
    IN_PART = "off in part of its range"
    OVERSTATES = "overstates"
    UNDERSTATES = "understates"
    BEYOND_TOP_LABEL = "miscalibrated beyond its top label"


class ClassCount(NamedTuple):
    """How many examples of one class the model expects, and how many there are."""

    name: str
    n: int  # the examples that gave this class a probability
    expected: float
    observed: float
    off: bool
    worst_range: Range


class Judgement(NamedTuple):
    """The verdict on some probabilities, and the counts that show it."""

    fault: Fault
    p_value: float
    worst_range: Range  # of a binary model's event, or else of the top label
    more_data: float | None  # by what factor the data must grow, if they cannot tell
    about: str = ""  # a binary model's event, or else the class that is furthest off
    counts: tuple[ClassCount, ...] = ()
    tally: Tally | None = None  # of that class

    @property
    def off(self) -> bool:
        """Whether a fault was found."""
        return self.fault not in (Fault.NONE, Fault.UNKNOWN)

    @property
    def is_class_bias(self) -> bool:
        """Whether one class's probabilities are too high or too low on the whole."""
        return self.fault in (Fault.OVERSTATES, Fault.UNDERSTATES)

    def __str__(self) -> str:
        return f"{self.fault} class {self.about}" if self.is_class_bias else str(self.fault)


class BinnedError(NamedTuple):
    """The ECE, what a calibrated model would score by luck, and the ECE's own test."""

    ece: float
    noise_floor: float
    p_value: float


class PredictedClass(NamedTuple):
    """The top label's confidence and accuracy, where one class is predicted."""

    name: str
    n: int
    confidence: float
    accuracy: float
    off: bool


class Group(NamedTuple):
    """The audit of one group."""

    name: str
    n: int
    verdict: Judgement
    off: bool
    confidence: float
    accuracy: float
    expected: float | None  # a binary model's events
    observed: float | None
    binned: BinnedError


class Candidate(NamedTuple):
    """How one calibrator did on examples that it was not fitted on."""

    name: str
    nll: float
    accuracy: float
    binned: BinnedError
    verdict: Judgement
    off: bool
    breaks_groups: list[str]


class Advice(NamedTuple):
    """The repair's calibrator, its rivals, and what it leaves unfixed."""

    choice: str
    parameters: dict[str, Any]
    code: str
    rows: int
    candidates: tuple[Candidate, ...]
    skipped: tuple[str, ...]
    verdict_after: Judgement
    groups_left_off: tuple[str, ...]


class ClassRate(NamedTuple):
    """Something that happened on `hits` of a true class's `n` examples."""

    name: str
    hits: int
    n: int


class Threshold(NamedTuple):
    """What the repair's `should_answer` does on the audited examples."""

    target: float
    threshold: float | None
    coverage: float
    risk: float | None
    least_right: ClassRate | None


class Sets(NamedTuple):
    """What the repair's `predict_sets` does on the audited examples."""

    method: str
    class_conditional: bool
    alpha: float
    size: float
    coverage: float
    single: float
    least_covered: ClassRate


class Decisions(NamedTuple):
    """The repair's thresholds and sets, and its (coverage, risk) at every threshold."""

    abstains_by: str
    repair_thresholds: tuple[Threshold, ...]
    repair_sets: tuple[Sets, ...] | None
    risk_curve: tuple[tuple[float, float], ...]


class ConfidentMistake(NamedTuple):
    """A wrong answer, with its row counted from 1."""

    row: int
    confidence: float
    predicted: str | None
    label: str | None


class Scores(NamedTuple):
    """The model's usual scores, before any repair."""

    accuracy: float
    mean_confidence: float
    binned: BinnedError
    nll: float | None
    brier: float | None
    aurc: float
    intervals: dict[str, tuple[float, float]]


class Point(NamedTuple):
    """Some examples' mean probability, and the rate seen on them with its 95% interval."""

    stated: float
    seen: float
    low: float
    high: float


class Curves(NamedTuple):
    """The points of the reliability diagrams."""

    binned_class: str | None  # whose probability the ECE judges, if not the top label's
    in_bins: tuple[Point, ...]
    of_class: tuple[Point, ...]  # of the class that the verdict is about


class Findings(NamedTuple):
    """One audit's results. The page, the headline and the JSON are all made from these."""

    n: int
    n_classes: int | None
    verdict: Judgement
    passes: bool
    warnings: tuple[str, ...]
    scores: Scores
    temperature: float | None
    calibrator: Advice | None
    classes: tuple[PredictedClass, ...] | None
    groups: tuple[Group, ...] | None
    n_groups: int
    n_clusters: int | None
    given_as: str
    decisions: Decisions
    mistakes: tuple[ConfidentMistake, ...]
    decomposition: list[dict[str, str | float]] | None  # mean uncertainty, if right and if wrong
    reading: tuple[str, ...]
    curves: Curves

    def as_json(self) -> dict[str, Any]:
        """The findings as plain data, without the points of the pictures."""
        figures = _plain(self)
        del figures["curves"], figures["risk_curve"]
        evidence = {"verdict_p_value": self.verdict.p_value, "counts": self.verdict.counts}
        return figures | _plain(evidence | {"more_data": self.verdict.more_data})


def _plain(value: Any) -> Any:
    if isinstance(value, Judgement):
        return str(value)
    if hasattr(value, "_asdict"):
        found: dict[str, Any] = {}
        for name, item in value._asdict().items():
            is_inline = isinstance(item, BinnedError | Scores | Decisions)
            found |= _plain(item) if is_inline else {name: _plain(item)}
        return found
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None  # JSON has no infinity
    return value
