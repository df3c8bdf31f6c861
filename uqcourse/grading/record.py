"""The seed, and a cache of each result as it arrives, so that a run can be repeated or resumed."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.files import PACKAGE, digest, key_of, save
from uqcourse.grading.read.submissions import Submission
from uqcourse.grading.read.work import Work
from uqcourse.grading.remarks import Doubt, Note
from uqcourse.grading.run.marking import Settings, mark_all
from uqcourse.grading.run.paper import Paper, Result
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.judging import Verdict
from uqcourse.working_copy.editions import CHECKS


class Judged(NamedTuple):
    submission: Submission
    result: Result | None  # None if there was nothing to run
    code_digest: str  # overrides.csv depends on it, so it covers the code and nothing else


@dataclass(frozen=True)
class Conditions:
    """All that a result depends on, beside the student's code."""

    seed: int
    settings: Settings
    grader: str  # from `version_of`

    @property
    def stamp(self) -> str:
        return digest(self.seed, self.grader, self.settings.limits, self.settings.access is None)


def recorded_seed(out: Path, wanted: int | None) -> int:
    path = out / "seed.txt"
    if not path.exists():
        save(path, f"{secrets.randbits(63) if wanted is None else wanted}\n")
    text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not text.isdecimal():
        raise ValueError(f"{path} should hold one whole number. Delete it to draw a new seed.")
    if wanted not in (None, int(text)):
        raise ValueError(f"{out} was graded with seed {text}. Delete {path} to use another.")
    return int(text)


def version_of(private: Sequence[Path]) -> str:
    """Changes with any code or data that marks depend on."""
    paths = (*sorted(PACKAGE.rglob("*.py")), *sorted(CHECKS.rglob("*.py")), *private)
    return digest([(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths])


def files_behind(assignment: Assignment, seed: int) -> list[Path]:
    """An instructor's tasks file, its data, and what it imports or reads from its folder."""
    if assignment.home is None:
        return []
    Paper(assignment, seed)  # some files are opened only when the inputs are drawn
    return sorted(assignment.home.used)


def run_submissions(
    submissions: Iterable[tuple[Submission, Work]],
    conditions: Conditions,
    cache: "Cache",
) -> list[Judged]:
    """Runs those that the cache lacks. Only a few notebooks are in memory at a time."""
    judged = []

    def to_run() -> Iterator[tuple[tuple[Judged, str, str], Assignment, Work]]:
        for submission, work in submissions:
            code = [cell for cell in work.code if cell.strip()]
            unjudged = Judged(submission, None, digest(code))
            if submission.assignment is None:
                judged.append(unjudged)
                continue
            key = key_of(submission.student.label, submission.assignment.name)
            stamp = digest(conditions.stamp, work)
            cached = cache.load(key, stamp)
            if cached:
                judged.append(unjudged._replace(result=cached))
            else:
                yield (unjudged, key, stamp), submission.assignment, work

    with closing(mark_all(to_run(), conditions.seed, conditions.settings)) as results:
        for (unjudged, key, stamp), result in results:
            cache.store(key, stamp, result)
            judged.append(unjudged._replace(result=result))
    return judged


class Cache:
    """A file that is stale, damaged or in another format counts as absent."""

    def __init__(self, out: Path, regrade: bool) -> None:
        self._folder, self._regrade = out / "record", regrade

    def store(self, key: str, stamp: str, result: Result) -> None:
        save(self._folder / f"{key}.json", json.dumps({"stamp": stamp} | vars(result)))

    def load(self, key: str, stamp: str) -> Result | None:
        if self._regrade:
            return None
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            stored = json.loads((self._folder / f"{key}.json").read_bytes())
            if stamp == stored["stamp"]:
                return Result(
                    {name: Verdict(*fields) for name, fields in stored["verdicts"].items()},
                    tuple(Doubt(*fields) for fields in stored["doubts"]),
                    tuple(Note(*fields) for fields in stored["notes"]),
                )
        return None
