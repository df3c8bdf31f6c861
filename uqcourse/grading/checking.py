"""Score a learner's own notebooks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from uqcourse._internal.extras import lacking
from uqcourse._internal.notes import TONES
from uqcourse.bars import progress
from uqcourse.claims import seed
from uqcourse.grading.read.notebooks import read_notebook
from uqcourse.grading.run.pool import Settings, mark_all
from uqcourse.grading.run.statements import parse
from uqcourse.grading.work import Code
from uqcourse.tasks import Assignment, Task
from uqcourse.tasks.engine.definition import Status
from uqcourse.tasks.engine.judging import Verdict
from uqcourse.tasks.engine.showing import TONE_OF

PUBLIC_CHECKS = re.compile(r"from \w+_checks import exercise")  # how a handout starts


class TaskScore(TypedDict):
    """One task, as `--json` prints it."""

    name: str
    score: int
    max_score: int
    status: Status
    message: str


class Score(TypedDict):
    """One notebook, as `--json` prints it. A file that cannot be read has no score."""

    notebook: str
    score: int | None
    max_score: int | None
    tasks: list[TaskScore]


class Checked(NamedTuple):
    """The scores, and what to say about the notebooks that have none."""

    scores: list[Score]
    problems: list[str]  # why a notebook has no score
    left_out: list[str]  # why one in a folder is not among the scores: it lacks a library


def check(paths: Sequence[Path], assignments: Sequence[Assignment]) -> Checked:
    """Run and score the notebooks, and those in any folder among `paths`."""
    scores: dict[Path, Score] = {}
    problems: list[str] = []
    left_out: list[str] = []
    work = []
    for path in dict.fromkeys(_notebooks(paths)):
        try:
            with path.open("rb") as stream:
                notebook = read_notebook(stream, path.stat().st_size)
            assignment = notebook.assignment(assignments)
            lack = lacking(assignment.needs) if assignment else ""
            if lack and path not in paths:
                left_out.append(f"{path}: not scored. It {lack}")
                continue
            if lack:
                problems.append(f"{path}: not scored. It {lack}")
            elif assignment:
                work.append(((path, assignment, notebook.code), assignment, Code(notebook.code)))
            elif path in paths and any(map(PUBLIC_CHECKS.search, notebook.code)):
                raise ValueError(
                    "this is your instructor's own assignment, which only they can score. Open it "
                    "in Jupyter, and run its `exercise.check` cells. If you have its tasks file, "
                    "add --assignment FILE.py"
                )
            elif path in paths:
                raise ValueError("not an exercise: it defines none of the tasks' functions")
            else:
                continue
        except ValueError as error:
            problems.append(f"{path}: {error}.")
        scores[path] = {"notebook": str(path), "score": None, "max_score": None, "tasks": []}
    if not (scores or left_out):
        places = ", ".join(str(path.resolve()) for path in paths)
        raise ValueError(f"No exercise notebook in {places}. Name one, or run `uqcourse lab`.")
    results = mark_all(progress(work, "Checking"), seed(), Settings())
    for (path, assignment, code), result in results:
        verdicts = {**result.verdicts, **dict(_unreadable(code, list(result.verdicts)))}
        tasks = [_task_score(task, verdicts[task.name]) for task in assignment.tasks]
        total = sum(task["score"] for task in tasks)
        scores[path].update({"score": total, "max_score": assignment.max_score, "tasks": tasks})
    return Checked(list(scores.values()), problems, left_out)


def _task_score(task: Task, verdict: Verdict) -> TaskScore:
    name, score, most = task.name, verdict.points(task.points), task.points
    status, message = verdict.status, verdict.message
    return TaskScore(name=name, score=score, max_score=most, status=status, message=message)


def table(scores: Sequence[Score]) -> Iterator[str]:
    """The lines to print: each task with its feedback, and the total."""
    scored = [score for score in scores if score["tasks"]]
    width = max((len(task["name"]) for score in scored for task in score["tasks"]), default=0)
    for score in scored:
        yield f"{score['notebook']}: {score['score']} of {score['max_score']} points"
        for task in score["tasks"]:
            sign, points = TONES[TONE_OF[task["status"]]][0], f"{task['score']}/{task['max_score']}"
            yield f"  {sign} {task['name']:{width}}  {points:>5}  {task['status']}"
            if task["status"] not in ("passed", "not attempted"):
                yield from (f"      {line}" for line in task["message"].splitlines())
    if len(scored) > 1:
        # After an upgrade there can be two editions of one exercise. The better one counts.
        best = {s["tasks"][0]["name"]: s for s in sorted(scored, key=lambda s: s["score"] or 0)}
        total = sum(score["score"] or 0 for score in best.values())
        yield f"In all: {total} of {sum(s['max_score'] or 0 for s in best.values())} points"


def _unreadable(code: Sequence[str], names: Sequence[str]) -> Iterator[tuple[str, Verdict]]:
    """Tasks that a syntax error stops in Jupyter. The grader is kinder, and reads round it."""
    cells = {name: cell for cell in code for name in re.findall(r"(?m)^def +(\w+)", cell)}
    for task in names:
        for name in sorted(cells.keys() & re.findall(r"\w+", cells.get(task, ""))):
            if error := parse(cells[name], "<cell>")[1]:
                yield task, Verdict("not run", f"The cell with `{name}` cannot run. {error}")


def _notebooks(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():  # a working copy stands for its exercises
            folder = path / "exercises" if (path / "exercises").is_dir() else path
            yield from sorted(folder.glob("[!.]*.ipynb"))
        elif path.is_file():
            yield path
        else:
            raise ValueError(f"{path} does not exist.")
