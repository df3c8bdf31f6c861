"""Score a learner's own notebooks."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from uqcourse._internal.extras import lacking
from uqcourse._internal.notes import TONES
from uqcourse.bars import progress
from uqcourse.claims import seed
from uqcourse.grading.read.downloads import on_disk
from uqcourse.grading.run import kernel, mark_all
from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.grading.run.protocol import Settings
from uqcourse.grading.work import Code
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.judging import Verdict
from uqcourse.tasks.engine.showing import TONE_OF

PUBLIC_CHECKS = re.compile(r"from \w+_checks import exercise")  # how a handout starts
IS_A_HANDOUT = (
    "this is your instructor's own assignment, which only they can score. Open it in Jupyter, and "
    "run its `exercise.check` cells. If you have its tasks file, add --assignment FILE.py"
)
Score = dict[str, Any]  # one notebook, as `--json` prints it


def check(
    paths: Sequence[Path], assignments: Sequence[Assignment]
) -> tuple[list[Score], list[str], list[str]]:
    """Runs the notebooks, and those in any folder among `paths`.

    Returns the scores, why any has none, and why any notebook in a folder was left out.
    """
    scores, problems, left_out, work = dict[Path, Score](), [], [], []
    for path in dict.fromkeys(_notebooks(paths)):
        try:
            notebook = on_disk(path.resolve()).notebook()
            assignment = notebook.assignment(assignments)
            lack = assignment and lacking(assignment.needs)
            if path not in paths and (lack or not assignment):
                left_out += [f"{path}: not scored. It {lack}"] if lack else []
                continue
            if not assignment and any(map(PUBLIC_CHECKS.search, notebook.code)):
                raise ValueError(IS_A_HANDOUT)
            if not assignment:
                raise ValueError("not an exercise: it defines none of the tasks' functions")
            if lack:
                raise ValueError(f"not scored. It {lack.removesuffix('.')}")
            work.append((path, assignment, notebook.code))
        except ValueError as error:
            problems.append(f"{path}: {error}.")
        scores[path] = {"notebook": str(path), "score": None, "max_score": None, "tasks": []}
    if not (scores or left_out):
        places = ", ".join(str(path.resolve()) for path in paths)
        raise ValueError(f"No exercise notebook in {places}. Name one, or run `uqcourse lab`.")
    key_of = cache(lambda name: AnswerKey({a.name: a for a in assignments}[name], seed()))
    to_run = ((each, key_of(each[1].name), Code(each[2])) for each in progress(work, "Checking"))
    for (path, assignment, code), result in mark_all(to_run, Settings()):
        tasks = scores[path]["tasks"]
        for task in assignment.tasks:
            verdict = _unreadable(code, task.name) or result.verdicts[task.name]
            points = {"score": verdict.points(task.points), "max_score": task.points}
            said = {"status": verdict.status, "message": verdict.message}
            tasks.append({"name": task.name, **points, **said})
        scores[path].update(score=sum(t["score"] for t in tasks), max_score=assignment.max_score)
    return list(scores.values()), problems, left_out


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
        best = {s["tasks"][0]["name"]: s for s in sorted(scored, key=lambda s: s["score"])}.values()
        total, most = (sum(score[key] for score in best) for key in ("score", "max_score"))
        yield f"In all: {total} of {most} points"


def _unreadable(code: Sequence[str], task: str) -> Verdict | None:
    """The verdict if a syntax error stops it in Jupyter. The grader is kinder, and reads on."""
    cells = {name: cell for cell in code for name in re.findall(r"(?m)^def +(\w+)", cell)}
    for name in sorted(cells.keys() & re.findall(r"\w+", cells.get(task, ""))):
        if error := kernel.parse(cells[name], "<cell>")[1]:
            return Verdict("not run", f"The cell with `{name}` cannot run. {error}")
    return None


def _notebooks(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise ValueError(f"{path} does not exist.")
        folder = path / "exercises" if (path / "exercises").is_dir() else path  # a working copy
        yield from sorted(folder.glob("[!.]*.ipynb")) if path.is_dir() else [path]
