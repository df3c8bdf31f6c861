"""What passes between the judge, the server and a student's process: files in one folder."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from uqcourse.tasks.engine.calling import Outcome

JOB = "job"  # a pickled Job. Pickles travel only towards the student's process
START = "start"  # READY and its id, or why it could not be confined; closed before any cell runs
PROGRESS = "progress"  # what that process is doing now
REPORT = "report"  # what it found, one StepReport to a line of JSON
SCRATCH = "scratch"  # its working folder, and the only one that it may write in

READY = "ready"
PROGRESS_BYTES = 96
MAX_REPORT_BYTES = 8_000_000
MAX_FILE_BYTES = 64_000_000
MAX_START_SECONDS = 30.0


@dataclass(frozen=True)
class Limits:
    """The limits that an instructor can change."""

    statement_seconds: float = 10.0  # each task has a limit of its own
    megabytes: int = 2_000


class Call(NamedTuple):
    """How to call one task's answer."""

    name: str
    parameters: list[str]
    cases: bytes  # pickled once for the whole class
    seconds: float
    forbidden: list[str]


class Access(NamedTuple):
    """The paths that confined code may read, and the folders that it may only list."""

    read: list[str]
    list_only: list[str]


class Step(NamedTuple):
    """One statement, one task's answer, or the other versions of that answer."""

    kind: Literal["start", "statement", "answer", "versions"]
    number: int = 0  # of the cell, or of the task
    statement: int = 0


@dataclass(frozen=True)
class Job:
    """All that a student's process is told."""

    code: list[str]
    calls: list[Call]
    limits: Limits
    access: Access | None  # None runs it unconfined
    examples: bytes = b""  # what `example` gives, by task, pickled: the checks cannot be read
    skip: frozenset[Step] = frozenset()  # these are done, or ended an earlier process
    only_definitions: bool = False


class Progress(NamedTuple):
    """What a student's process is doing now."""

    step: Step
    seconds: float  # allowed for this step
    exhausted: bool = False  # the step used up what later ones need, so the process has left


class Ending(StrEnum):
    """Why a student's process is gone. Each value completes the sentence "Cell 3 ..."."""

    LEFT = "ended the Python process"
    TIME = "ran out of time"
    TOTAL_TIME = "ran out of the time for the whole notebook"
    MEMORY = "used too much memory"
    EXHAUSTED = "used up the memory or the files allowed"
    PROCESSES = "started too many processes"
    DISK = "wrote too much to disk"


class Attempt(NamedTuple):
    """The outcomes of calling one version of an answer on every case."""

    outcomes: list[Outcome]
    origin: str = ""  # what was called, if not the answer as the notebook leaves it


class StepReport(NamedTuple):
    """What a student's process found in one step."""

    step: Step
    attempts: list[Attempt]
    doubt: str = ""  # why lost points may be undeserved


def read_progress(folder: Path) -> Progress:
    """What the process says it is doing. It may lie, so the server also limits the total time."""
    try:
        with (folder / PROGRESS).open("rb") as file:
            step, seconds, exhausted = json.loads(file.read(PROGRESS_BYTES))
        return Progress(_step(*step), float(seconds), bool(exhausted))
    except (OSError, ValueError, TypeError, OverflowError):
        return Progress(Step("start"), MAX_START_SECONDS)


def parse_report(line: bytes) -> StepReport | None:
    """A line of the report, or None if it is malformed. It is believed only about its results."""
    try:
        step, attempts, doubt = json.loads(line)
        attempts = [Attempt([Outcome(*o) for o in some], str(origin)) for some, origin in attempts]
        return StepReport(_step(*step), attempts, str(doubt))
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None


def _step(kind: object, number: int, statement: int) -> Step:
    if kind in ("statement", "answer", "versions"):
        return Step(kind, int(number), int(statement))
    return Step("start")
