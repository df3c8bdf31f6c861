"""A learner's whole course on one screen. Only a notebook with new answers is run."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from uqcourse._internal.extras import lacking
from uqcourse.claims import seed
from uqcourse.working_copy.editions import CHECKS, COURSE, PACKAGE, cell_texts
from uqcourse.working_copy.finding import DEFINITION

TRACKS = {
    "The core": ("01", "02", "03", "04", "05", "06", "project_1"),
    "Your own model": ("08", "14", "13", "project_3"),
    "Guarantees and forecasts": ("10", "11", "17", "project_2"),
    "Language models": ("12", "16"),
    "Bayesian methods and active learning": ("07", "15", "09"),
}
CACHE = ".uqcourse-progress.json"
BAR_CHARACTERS = 12
MISSING = "not in your copy"
OWN_MARK = re.compile(r"(?m)^exercise\.review\(\W*(\w+)\W*, *(?:points *= *)?(\d*\.?\d+)\.? *\)")


class Step(NamedTuple):
    """One exercise or project, and the learner's notebook for it, as that was last saved."""

    name: str
    tasks: dict[str, int]  # the points of each
    written: dict[str, int]
    lack: str  # the library that it needs, if that is missing
    notebook: Path | None = None
    points: int = 0
    statuses: tuple[str, ...] = ()  # of the tasks; empty if none is begun
    own_marks: tuple[tuple[str, float], ...] = ()

    def to_do(self) -> str:
        """What to do next in it, or nothing if it is finished."""
        if self.lack or not self.notebook:
            return f"{self.name} {self.lack or 'is not in your copy: run `uqcourse lab`.'}"
        if not self.statuses:
            lecture = f"read the lecture {self.name}, and then " * self.name[0].isdigit()
            return f"{lecture}start {self.notebook}."
        for task, status in zip(self.tasks, self.statuses, strict=True):
            if status != "passed":
                return f"`{task}` in {self.notebook} ({status})."
        unmarked = [name for name in self.written if name not in dict(self.own_marks)]
        call = f'`exercise.review("{unmarked[0]}")`' if unmarked else ""
        return call and f"write the answer in {self.notebook}, and mark it with {call}."

    def row(self) -> str:
        """Its line in the overview."""
        most = sum(self.tasks.values())
        bar = ("█" * (BAR_CHARACTERS * self.points // most)).ljust(BAR_CHARACTERS, "·")
        marks = [f"written, by your own mark: {x:g}/{self.written[n]}" for n, x in self.own_marks]
        remark = "needs PyTorch" if self.lack else " ".join(marks) if self.notebook else MISSING
        return f"  {self.name:28} {bar} {self.points:>3}/{most:<3} {remark}".rstrip()


def course_steps() -> Iterator[Step]:
    """The course's exercises. They are read from the notebooks, since the checks load slowly."""
    for path in sorted((COURSE / "exercises").glob("*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]
        roles = [cell["metadata"].get("nbgrader", {}) for cell in cells]
        points = {role["grade_id"]: role["points"] for role in roles if role.get("grade")}
        tasks = {n.removeprefix("check_"): p for n, p in points.items() if n.startswith("check_")}
        written = {name: p for name, p in points.items() if not name.startswith("check_")}
        yield Step(path.stem, tasks, written, lacking(re.findall(r'require\("(\w+)', str(cells))))


def overview(steps: list[Step], folder: Path) -> Iterator[str]:
    """The lines to print: each track's steps, the total, and the next step."""
    folder = folder / "exercises" if (folder / "exercises").is_dir() else folder
    steps = _with_work(steps, folder)
    yield from (f"{p} cannot be read." for p in folder.glob("[!.]*.ipynb") if cell_texts(p) is None)
    tracks = [[s for n in each for s in steps if s.name.startswith(n)] for each in TRACKS.values()]
    for title, track in zip(TRACKS, tracks, strict=True):
        yield from (title, *(step.row() for step in track))
    most = sum(sum(step.tasks.values()) for step in steps if step.notebook and not step.lack)
    yield from ("", f"In all: {sum(step.points for step in steps)} of {most} points")
    # Go on from the answer that was saved last, along its track. Then take the others in order.
    saved = {s.notebook.stat().st_mtime_ns: s for s in steps if s.notebook and s.statuses}
    last = saved[max(saved)] if saved else tracks[0][0]
    (own,) = (track for track in tracks if last in track)
    order = [*own[own.index(last) :], *own, *(step for track in tracks for step in track)]
    waiting = [step.to_do() for step in sorted(order, key=lambda s: bool(s.lack)) if step.to_do()]
    yield f"Next: {waiting[0]}" if waiting else "You have finished the course."


def _with_work(steps: list[Step], folder: Path) -> list[Step]:
    """Each step with its best notebook. After an upgrade, an exercise can have two."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Name your copy of the course.")
    found, answered = [], {}
    for path in sorted(folder.glob("[!.]*.ipynb")):
        text = "\n".join(cell_texts(path) or [])
        blanks = DEFINITION.findall(text)
        step = max(steps, key=lambda step: len(step.tasks.keys() & dict(blanks)))
        if step.tasks.keys() & dict(blanks):
            marks = {name: float(mark) for name, mark in OWN_MARK.findall(text)}
            valid = tuple((n, x) for n, x in marks.items() if x <= step.written.get(n, -1))
            found.append(step._replace(notebook=path, own_marks=valid))
            is_assigned = re.search(rf"(?m)^({'|'.join(step.tasks)}) *=", text)
            if not step.lack and (is_assigned or any(n in step.tasks and not b for n, b in blanks)):
                answered[path] = text
    scores = _scores(answered, folder / CACHE) if answered else {}
    found = [step._replace(**scores.get(step.notebook, {})) for step in found]
    best = {step.name: step for step in sorted(found, key=lambda s: (s.points, len(s.statuses)))}
    return [best.get(step.name, step) for step in steps]


def _scores(texts: dict[Path, str], cache: Path) -> dict[Path | None, Any]:
    """Each notebook's points and statuses, from the cache if neither it nor the checks changed."""
    code = sorted([*PACKAGE.rglob("*.py"), *CHECKS.rglob("*.py")])
    version = seed(), [file.stat().st_mtime_ns for file in code]
    keys = {p: hashlib.sha256(ascii((t, version)).encode()).hexdigest() for p, t in texts.items()}
    known = {}
    with suppress(OSError, ValueError, TypeError):
        known = dict(json.loads(cache.read_bytes()))
    if new := [path for path, key in keys.items() if key not in known]:
        from uqcourse.grading.checking import check
        from uqcourse.tasks.engine.catalogue import load_assignments

        for score in check(new, load_assignments())[0]:
            statuses = [task["status"] for task in score["tasks"]]
            key = keys[Path(score["notebook"])]
            known[key] = {"points": score["score"] or 0, "statuses": statuses}
        lasting = {k: known[k] for k in keys.values() if "timeout" not in known[k]["statuses"]}
        with suppress(OSError):  # a folder that cannot be written to only makes it slower
            cache.write_text(json.dumps(lasting), "utf-8")
    return {path: known[key] for path, key in keys.items()}
