"""What a learner sees in the notebook."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import uqcourse as uq
from uqcourse._internal.notes import Note
from uqcourse.tasks import Assignment, Exercise
from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.tasks.engine.judging import mark

EXPECTED_MISTAKES = load_assignment("00_start_here").task("expected_mistakes")
REPAIRED_ECE = load_assignment("03_calibration").task("repaired_ece")

NAME = "expected_mistakes"
ASSIGNMENT = Assignment(
    name="trial", title="Trial", tasks=(replace(EXPECTED_MISTAKES, seconds=0.5), REPAIRED_ECE)
)


@pytest.fixture
def learner(monkeypatch):
    """Runs a cell, and gives the text that it showed."""
    shown = []
    monkeypatch.setattr(Note, "show", lambda note: shown.append(note.text))
    namespace = {"np": np, "uq": uq, "sys": sys, "Exercise": Exercise, "ASSIGNMENT": ASSIGNMENT}
    exec("exercise = Exercise(ASSIGNMENT)", namespace)

    def run(cell):
        shown.clear()
        exec(cell, namespace)
        return "\n".join(shown)

    return run


@pytest.mark.parametrize(
    ("body", "feedback"),
    [
        ("return (1 - c).sum()", "Correct."),
        ("c -= 1; return -c.sum()", "Correct."),
        ("c -= 1; return -c.sum()", "Note: your function changes `confidence` in place"),
        ("print('x', file=sys.stderr); return sum(1 - x for x in c)", "Correct."),
        ("raise NotImplementedError()", "Not attempted."),
        (
            "return c.sum()",
            "get right.\nYou return `2.2`; expected `0.8`.\nThe input was:\n    `confidence",
        ),
        ("return 1 - c", "has shape (3,), and should have shape ()"),
        ("print(c.sum())", "Your function printed:\n2.2"),
        ("return c[99]", "raises IndexError"),
        ("sys.exit()", "raises SystemExit"),
        ("return {'a': 1}", "the result is a dict"),
        ("\n while True:\n  try: print(1)\n  except Exception: pass", "Stopped after 0.5 seconds"),
    ],
)
def test_a_check_explains_and_never_raises(learner, capsys, body, feedback):
    assert feedback in learner(f"def {NAME}(c): {body}\nexercise.check('{NAME}')")
    assert capsys.readouterr() == ("", "")


def test_the_packages_own_function_is_refused_under_any_name(learner):
    assert "write that yourself" in learner("repaired_ece = uq.ece; exercise.check('repaired_ece')")


def test_hints_come_one_at_a_time(learner):
    first, second = EXPECTED_MISTAKES.hints
    shown = learner(f"exercise.hint('{NAME}')")
    assert first in shown
    assert second not in shown
    assert second in learner(f"exercise.hint('{NAME}')")
    assert "again" not in learner(f"exercise.hint('{NAME}')")


def test_progress_follows_the_answers_as_they_stand(learner):
    assert "0 of 3 points" in learner("exercise.progress()")
    assert "1 of 3 points" in learner(f"{NAME} = lambda c: np.sum(1 - c); exercise.progress()")
    assert "0 of 3 points" in learner(f"{NAME} = np.sum; exercise.progress()")


def test_a_misspelt_name_lists_the_right_ones(learner):
    with pytest.raises(ValueError, match=NAME):
        learner("exercise.check('expected_mistake')")


@pytest.mark.parametrize("is_private", [False, True])
def test_only_the_last_hint_of_a_course_task_opens_its_solution(learner, monkeypatch, is_private):
    pages = []
    monkeypatch.setattr("IPython.display.display", lambda page: pages.append(page.data))
    course = load_assignment("03_calibration")
    exercise = Exercise(replace(course) if is_private else course)  # a copy has the same name
    for _ in REPAIRED_ECE.hints:
        assert not pages
        exercise.hint("repaired_ece")
    assert len(pages) == (0 if is_private else 1)
    for page in pages:
        assert page.startswith("<details>")
        assert "SOLUTION" not in page
        shown = page.split("```")[1].removeprefix("python")
        exec(shown, names := {"np": np})
        assert mark(REPAIRED_ECE, names["repaired_ece"], 0).status == "passed"
