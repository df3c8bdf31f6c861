"""What passes between the judge, the server and a student's process: files in one folder."""

import json
import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from uqcourse.tasks.engine.calling import Outcome

JOB = "job"  # a pickled Job. Pickles travel only towards the student's process
START = "start"  # its id and any low `ulimit`, or why it failed; closed before any cell runs
PROGRESS = "progress"  # the Step that it is taking, and the seconds that are allowed for it
REPORT = "report"  # what it found, one StepReport to a line of JSON
SCRATCH = "scratch"  # its working folder, and the only one that it may write in

PROGRESS_BYTES = 96
MAX_REPORT_BYTES = 8_000_000
EXHAUSTED = 75  # its exit code, if a step has used up the memory or the files that later ones need

Access = tuple[Sequence[str], Sequence[str]]  # the paths that it may read, and may only list


class Settings(NamedTuple):
    """How notebooks are run: their limits, what they may read, and how many at a time."""

    statement_seconds: float = 10.0  # each task has a limit of its own
    megabytes: int = 2_000
    access: Access | None = None  # None runs them unconfined
    jobs: int = min(os.cpu_count() or 1, 8)
    spawn: bool = sys.platform != "linux"  # macOS's libraries are not safe to fork


class Call(NamedTuple):
    """How to call one task's answer."""

    name: str
    parameters: list[str]
    cases: bytes  # pickled once for the whole class
    seconds: float
    forbidden: list[str]


class Step(NamedTuple):
    """One statement, one task's answer, or the other versions of that answer."""

    kind: str  # "start", "statement", "answer" or "versions"
    number: int = 0  # of the cell, or of the task
    statement: int = 0


class Job(NamedTuple):
    """All that a student's process is told."""

    code: list[str]
    calls: list[Call]
    settings: Settings
    seconds: float  # for the whole process
    examples: bytes  # what `example` gives, by task, pickled: the checks cannot be read
    skip: frozenset[Step] = frozenset()  # these are done, or ended an earlier process
    only_definitions: bool = False


class Ending(StrEnum):
    """Why a student's process is gone. Each value completes the sentence "Cell 3 ..."."""

    LEFT = "ended the Python process"
    TIME = "ran out of time"
    TOTAL_TIME = "ran out of the time for the whole notebook"
    MEMORY = "used too much memory"
    EXHAUSTED = "used up the memory or the files allowed"
    PROCESSES = "started too many processes"
    DISK = "wrote too much to disk"


class StepReport(NamedTuple):
    """What a student's process found in one step."""

    step: Step
    # For each version of the answer that was called: its outcome on every case, and what it was.
    attempts: list[tuple[list[Outcome], str]]
    doubt: str = ""  # why lost points may be undeserved
    uses: Sequence[str] = ()  # the tasks whose functions the answer depends on


class Run(NamedTuple):
    """What all the processes of one notebook came to."""

    reports: dict[Step, StepReport]
    stopped: dict[Step, Ending]  # calls of answers, and of their other versions
    incidents: list[str]  # what was stopped in the cells


def parse_report(line: bytes) -> StepReport | None:
    """A line of the report, or None if it is malformed. It is believed only about its results."""
    try:
        (kind, number, _), attempts, doubt, uses = json.loads(line)
        attempts = [([Outcome(*each) for each in some], str(origin)) for some, origin in attempts]
        return StepReport(Step(str(kind), int(number)), attempts, str(doubt), list(uses))
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
