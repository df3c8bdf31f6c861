"""Step 3: the store of graded work, in `kept/`. Every later release must read these files."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

from uqcourse.grading.files import retire, save
from uqcourse.grading.work import Code, Doubt, Item, Outline, OwnCell, Remark, Result, Student, Work
from uqcourse.tasks.engine.judging import Verdict

KEPT, ANSWER_KEYS, FORMAT = "kept", "answer_keys.json", 1
PLAIN_FIELDS = "absence file late attempt saved source answers version conditions".split()  # noqa: SIM905
RECORDS = dict(cells=OwnCell, doubts=Doubt, run_doubts=Doubt, notes=Remark, run_notes=Remark)  # noqa: C408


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

    def assignments(self) -> list[str]:
        """The names of the assignments that there is work on."""
        return sorted({work.assignment.name for work in self.works.values()} - {""})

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
        return stored and Code(*stored)

    def withdraw(self, works: Iterable[Work]) -> None:
        """Moves the works to `backups/`."""
        for key in {work.key for work in works}:
            retire(self.out, self.folder / f"{key}.json")
            del self.works[key]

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


def joined(old: Work | None, new: Work) -> tuple[Work, bool]:
    """The upload that counts, with the flags of both, and whether it is the new one."""
    if old is None or old.absence == "missing":
        return new, True
    is_numbered = 0 != old.attempt != new.attempt != 0  # the platform says which is later
    is_older = new.attempt < old.attempt if is_numbered else new.saved < old.saved
    was_replaced = new.version in old.supersedes
    refusals = _union(old.refusals, new.refusals)

    if new.absence:
        is_history = is_older and (is_numbered or was_replaced)
        return old if is_history else replace(old, refusals=refusals), False
    if old.absence:
        refusals = refusals if is_older else new.refusals
    elif new.version == old.version and not (is_numbered and is_older):
        if old.saved:  # earlier releases stored no date, and mixed these with the result's
            doubts, notes = _union(old.doubts, new.doubts), _union(old.notes, new.notes)
            new = replace(new, doubts=doubts, notes=notes, saved=min(old.saved, new.saved))
        return replace(new, refusals=refusals, supersedes=old.supersedes), True
    elif _is_blank(new) and not _is_blank(old):
        note = Remark(f"{new.file} is blank, so the earlier notebook counts.", for_student=True)
        return replace(old, refusals=refusals, notes=_union(old.notes, (note,))), False
    elif _is_blank(old) == _is_blank(new):
        # A file's date is weak evidence. It decides nothing, but it can ask for a review.
        stays = is_older if is_numbered else was_replaced
        if not is_numbered and old.saved not in ("", new.saved) and is_older != stays:
            used, other = (old, new) if stays else (new, old)
            text = f"{used.file} counts, although {other.file} of {other.saved} has a later date."
            refusals = _union(refusals, (text,))
        if stays:
            return replace(old, refusals=refusals), False
    return replace(new, refusals=refusals, supersedes=_union(old.supersedes, (old.version,))), True


def _is_blank(work: Work) -> bool:
    return not (work.attempted or any(work.answers.values()) or work.doubts or work.result.doubts)


def _union(these: tuple[Any, ...], those: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(these + those))


def _from_json(stored: Any, outlines: dict[Outline, Outline]) -> Work:
    if stored["format"] != FORMAT:
        raise ValueError(f"format {stored['format']}")
    tasks, written = (
        tuple(Item(name, title, points, tuple(rubric)) for name, title, points, rubric in items)
        for items in (stored["tasks"], stored["written"])
    )
    outline = Outline(**stored["assignment"], tasks=tasks, written=written)
    verdicts = {name: Verdict(*fields) for name, fields in stored["verdicts"].items()}
    fields = {name: stored[name] for name in PLAIN_FIELDS if name in stored}
    fields |= {name: tuple(stored[name]) for name in ("refusals", "supersedes")}
    fields |= {name: tuple(starmap(kind, stored.get(name, ()))) for name, kind in RECORDS.items()}
    fields["result"] = Result(verdicts, fields.pop("run_doubts"), fields.pop("run_notes"))
    return Work(Student(**stored["student"]), outlines.setdefault(outline, outline), **fields)
