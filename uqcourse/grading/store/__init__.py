"""Step 3: the store of graded work, in `kept/`. Every later release must read these files."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from uqcourse.grading import work as records
from uqcourse.grading.files import retire, save
from uqcourse.grading.work import Code, Doubt, Item, Outline, OwnCell, Remark, Result, Student, Work
from uqcourse.tasks.engine.judging import Verdict

KEPT, ANSWER_KEYS, FORMAT = "kept", "answer_keys.json", 1
PLAIN_FIELDS = "absence file late attempt saved source answers version conditions".split()  # noqa: SIM905


class Store:
    """All the work in an output folder, and the answer key that each assignment last had."""

    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / KEPT
        self.works: dict[str, Work] = {}
        outlines: dict[Outline, Outline] = {}  # one for the class, not one for each student
        path = self.folder / ANSWER_KEYS
        try:
            self.answer_keys = dict(json.loads(path.read_bytes())) if path.exists() else {}
            for path in sorted(self.folder.glob("k*.json")):
                work = _from_json(json.loads(path.read_bytes()), outlines)
                self.works[work.key] = work
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"{path} is damaged, or from a later release ({error})"
            raise ValueError(f"{cause}. Delete it, and grade the downloads again.") from None

    def of(self, assignment: str) -> list[Work]:
        """The work on one assignment."""
        return [work for work in self.works.values() if work.assignment.name == assignment]

    def put(self, work: Work, code: Code | None = None) -> None:
        """Saves the work at once. Without `code`, the code that is stored for it stays."""
        stored = {"format": FORMAT, **vars(work), "code": code or self.code(work)}
        outline, result = work.assignment, stored.pop("result")
        stored.pop("key", None)
        stored.update(student=work.student._asdict(), tasks=outline.tasks, written=outline.written)
        stored.update(assignment={"name": outline.name, "title": outline.title})
        stored.update(verdicts=result.verdicts, run_doubts=result.doubts, run_notes=result.notes)
        save(self.folder / f"{work.key}.json", json.dumps(stored))
        self.works[work.key] = work

    def code(self, work: Work) -> Code | None:
        """The code that is stored under this work's key. Earlier releases stored none."""
        path = self.folder / f"{work.key}.json"
        stored = json.loads(path.read_bytes()).get("code") if path.exists() else None
        return stored and Code(
            stored[0], tuple(records.MisplacedAnswer(*each) for each in stored[1])
        )

    def withdraw(self, work: Work) -> None:
        """Moves the work to `backups/`."""
        retire(self.out, self.folder / f"{work.key}.json")
        del self.works[work.key]

    def is_current(self, work: Work) -> bool:
        """Whether the work was marked like everyone else's in its assignment's last run."""
        latest = self.answer_keys.get(work.assignment.name, {}).get("conditions")
        return bool(work.absence) or work.conditions == latest

    def save_answer_keys(self) -> None:
        """Saves `answer_keys`. A folder that has this file needs no migration."""
        save(self.folder / ANSWER_KEYS, json.dumps(self.answer_keys, indent=1))

    def seed(self, wanted: int | None) -> int:
        """The folder's seed, which is drawn when it is first needed."""
        path = self.out / "seed.txt"
        if not path.exists():
            save(path, f"{secrets.randbits(63) if wanted is None else wanted}\n")
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not text.isdecimal():
            raise ValueError(f"{path} should hold one whole number. Delete it to draw a new seed.")
        if wanted not in (None, int(text)):
            raise ValueError(f"{self.out} has the seed {text}. Delete {path} to use another.")
        return int(text)


def checksums(folder: Path, paths: Iterable[Path]) -> dict[str, str]:
    """The SHA-256 of each file that exists, by its path from `folder`."""
    files = (path for path in sorted(paths) if path.is_file())
    return {seen_from(folder, f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def seen_from(folder: Path, path: Path) -> str:
    """A path that still holds when both are moved together. Windows has none between drives."""
    folder, path = folder.resolve(), path.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _from_json(stored: Any, outlines: dict[Outline, Outline]) -> Work:
    def each(kind: Any, name: str) -> tuple[Any, ...]:
        return tuple(kind(*fields) for fields in stored.get(name, ()))

    if stored["format"] != FORMAT:
        raise ValueError(f"format {stored['format']}")
    tasks, written = (
        tuple(Item(name, title, points, tuple(rubric)) for name, title, points, rubric in items)
        for items in (stored["tasks"], stored["written"])
    )
    outline = Outline(**stored["assignment"], tasks=tasks, written=written)
    verdicts = {name: Verdict(*fields) for name, fields in stored["verdicts"].items()}
    return Work(
        Student(**stored["student"]),
        outlines.setdefault(outline, outline),
        cells=each(OwnCell, "cells"),
        refusals=tuple(stored["refusals"]),
        doubts=each(Doubt, "doubts"),
        notes=each(Remark, "notes"),
        supersedes=tuple(stored["supersedes"]),
        result=Result(verdicts, each(Doubt, "run_doubts"), each(Remark, "run_notes")),
        **{name: stored[name] for name in PLAIN_FIELDS if name in stored},
    )
