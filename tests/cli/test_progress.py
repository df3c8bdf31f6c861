"""One view of the whole course, and a learner's own marks for written answers."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from uqcourse._internal.extras import lacking
from uqcourse._internal.notes import Note
from uqcourse.cli import main
from uqcourse.grading import checking
from uqcourse.grading.overview import TRACKS, course_steps
from uqcourse.tasks import Exercise
from uqcourse.tasks.engine.catalogue import load_assignment, load_assignments

ROOT = Path(__file__).parents[2]
FIRST, SECOND, THIRD = "01_overconfidence", "02_two_uncertainties", "03_calibration"


def test_it_shows_each_step_and_says_what_is_next(tmp_path, capsys):
    def after(folder, name, old="", new=""):
        text = (ROOT / folder / f"{name}.ipynb").read_text("utf-8")
        (tmp_path / f"{name}.ipynb").write_text(text.replace(old, new), "utf-8")
        assert main(["progress", str(tmp_path)]) == 0
        return capsys.readouterr().out.splitlines()

    shutil.copy(ROOT / "exercises" / f"{SECOND}.ipynb", tmp_path)
    assert after("exercises", FIRST)[-1].startswith(f"Next: read the lecture {FIRST}")
    assert "mark it with `exercise.review(" in after("solutions", FIRST)[-1]

    lines = after("solutions", FIRST, "points=None", "points=2")
    most = load_assignment(FIRST).max_score
    assert lines[1].split()[:3] == [FIRST, "█" * 12, f"{most}/{most}"]
    assert "by your own mark: 2/" in lines[1]
    assert lines[3].endswith("not in your copy")
    assert lines[-1].startswith(f"Next: read the lecture {SECOND}")

    lines = after("solutions", THIRD, 'return \\"c\\"', 'return \\"a\\"')
    assert lines[-1].startswith("Next: `base_rate_forecast` in")


@pytest.fixture
def copy(tmp_path, monkeypatch, capsys):
    """Saves a solution into an untouched copy. Gives what `progress` prints, and what it ran."""
    shutil.copytree(ROOT / "exercises", tmp_path / "exercises")
    ran, check, clock = [], checking.check, iter(range(10**9, 10**10))
    monkeypatch.setattr(checking, "check", lambda new, *rest: ran.extend(new) or check(new, *rest))

    def after(name=None, mark=1):
        if name:
            text = (ROOT / "solutions" / f"{name}.ipynb").read_text("utf-8")
            path = tmp_path / "exercises" / f"{name}.ipynb"
            path.write_text(text.replace("points=None", f"points={mark}"), "utf-8")
            os.utime(path, (next(clock),) * 2)
        ran.clear()
        assert main(["progress", str(tmp_path)]) == 0
        return capsys.readouterr().out, [path.stem for path in ran]

    return after


def test_only_new_answers_are_run(copy, monkeypatch, tmp_path):
    assert copy()[1] == []
    first, ran = copy(FIRST)
    assert ran == [FIRST]
    assert copy() == (first, [])
    assert copy(THIRD)[1] == [THIRD]
    monkeypatch.setenv("UQCOURSE_SEED", "7")
    assert copy()[1] == [FIRST, THIRD]
    (tmp_path / "exercises" / ".uqcourse-progress.json").write_text("[", "utf-8")
    assert copy()[1] == [FIRST, THIRD]


def test_an_untouched_copy_loads_neither_the_checks_nor_the_grader():
    script = "import sys; from uqcourse.cli import main; main(['progress', 'exercises'])\n"
    script += "assert not {'uqcourse.tasks', 'uqcourse.grading.checking'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)


def test_the_next_step_follows_the_track_that_was_worked_on_last(copy):
    assert "Next: read the lecture 11_regression" in copy("10_conformal_prediction")[0]
    assert "Next: read the lecture 17_rare" in copy("11_regression")[0]
    assert "Next: read the lecture 07_bayes" in copy("09_active_learning")[0]
    assert f"Next: read the lecture {SECOND}" in copy(FIRST)[0]


def test_a_damaged_notebook_is_named(copy, tmp_path):
    (tmp_path / "exercises" / f"{FIRST}.ipynb").write_text("{", "utf-8")
    assert f"{FIRST}.ipynb cannot be read" in copy()[0]


def test_an_own_mark_that_the_notebook_refuses_does_not_count(copy):
    assert "own mark: 3/3" in copy(THIRD, mark=3)[0]
    said = copy(THIRD, mark=5)[0]
    assert "own mark" not in said
    assert 'exercise.review("vendor_reply")' in said


def test_the_overview_agrees_with_the_checks_and_puts_each_step_on_one_track(monkeypatch):
    monkeypatch.setattr("uqcourse._internal.extras.find_spec", lambda name: None)
    steps = list(course_steps())
    for step, assignment in zip(steps, load_assignments()[1:], strict=True):
        assert list(step.tasks.items()) == [(task.name, task.points) for task in assignment.tasks]
        assert step.written == {written.name: written.points for written in assignment.written}
        assert step.lack == lacking(assignment.needs)
        assert sum(step.name.startswith(names) for names in TRACKS.values()) == 1


def test_an_own_mark_shows_in_the_notebooks_score(monkeypatch):
    shown = []
    monkeypatch.setattr(Note, "show", lambda note: shown.append(note.text))
    exercise = Exercise(THIRD)
    exercise.review("vendor_reply", points=2)
    exercise.progress()
    assert "2/3 by your own mark" in shown[-1]
    with pytest.raises(ValueError, match="from 0 to 3"):
        exercise.review("vendor_reply", points=4)


def test_a_private_assignment_keeps_its_rubric_even_under_a_name_from_the_course():
    with pytest.raises(ValueError, match="keeps its rubric private"):
        Exercise(replace(load_assignment(THIRD))).review("vendor_reply")
