"""A check judges the code on the page, and not what an earlier run left in the kernel."""

import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from uqcourse._internal.notes import Note

START = "from uqcourse.tasks import Exercise; exercise = Exercise('00_start_here')"
RIGHT = "def expected_mistakes(c):\n    return (1 - c).sum()"
CHECK = "exercise.check('expected_mistakes')"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a cell in a real shell, and gives the notes that it showed."""
    shown = []
    monkeypatch.setattr(Note, "show", lambda note: shown.append(note.text))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    no_history = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(ipython_dir=str(tmp_path), config=no_history)
    monkeypatch.setattr(shell, "showtraceback", lambda *arguments, **options: None)

    def run_cell(source, cell=None):
        shown.clear()
        shell.run_cell(source, cell_id=cell)
        return "\n".join(shown)

    run_cell(START, "start")
    return run_cell


@pytest.mark.parametrize("cell", ["answer", None])
@pytest.mark.parametrize(
    "before", [RIGHT, "def expected_mistakes(c): raise NotImplementedError", ""]
)
@pytest.mark.parametrize(
    ("broken", "error"),
    [
        (RIGHT[:-1], "SyntaxError"),
        (f"{RIGHT}\n  c", "IndentationError"),
        (f"import nowhere\n{RIGHT}", "ModuleNotFoundError"),
        (f"raise KeyboardInterrupt\n{RIGHT}", "KeyboardInterrupt"),
        (f"@missing\n{RIGHT}", "NameError"),
        (RIGHT.replace("(c)", "(c, d=1 / 0)"), "ZeroDivisionError"),
        ("expected_mistakes = lambda c: (1 - c", "SyntaxError"),
    ],
)
def test_a_failed_cell_is_named_until_it_is_mended(run, cell, before, broken, error):
    run(before, cell)
    run(broken, cell)
    run(START, "start")
    assert error in run(CHECK)
    assert error in run("assert not exercise.solved('expected_mistakes')")
    assert error in run("exercise.progress()")
    assert "0 of 1" in run("exercise.progress()")
    run(RIGHT, cell)
    assert "Correct" in run(CHECK)


@pytest.mark.parametrize(
    ("edited", "said"),
    [
        (RIGHT.replace("def", "df"), "SyntaxError"),
        (RIGHT.replace("mistakes", "mistkes"), "no longer does"),
        ("# def expected_mistakes(c): ...", "no longer does"),
    ],
)
def test_a_cell_that_has_lost_the_name_is_noticed(run, edited, said):
    run(RIGHT, "answer")
    run(edited, "answer")
    assert said in run(CHECK)


@pytest.mark.parametrize(
    "answer",
    [
        "def expected_mistakes(c): return sum([doubt(x) for x in [c]])",
        "class A:\n def of(self, c): return doubt(c)\ndef expected_mistakes(c): return A().of(c)",
        "expected_mistakes = doubt",
    ],
)
def test_a_broken_helper_is_named(run, answer):
    run("def doubt(c): return (1 - c).sum()", "helper")
    run(answer, "answer")
    assert "Correct" in run(CHECK)
    run("def doubt(c): return (1 - c).sum(", "helper")
    assert "`doubt` failed" in run(CHECK)


@pytest.mark.parametrize(
    "cells",
    [
        [(f"{RIGHT}\n1 / 0", "answer")] * 2,
        [(f"@(lambda f: lambda c: f(c))\n{RIGHT}\n1 / 0", "answer")] * 2,
        [(RIGHT, "answer"), ("expected_mistakes(", "scratch")],
        [(RIGHT, "answer"), ("def sum(:", "scratch")],
        [(RIGHT, "answer"), (RIGHT, "moved"), ("", "answer")],
        [("draft = lambda c: sum(1 - c)", "draft"), *[("expected_mistakes = draft", "answer")] * 2],
        [(f"from numpy import sum\n{RIGHT}", "answer")] * 2,
    ],
)
def test_other_cells_and_later_errors_cost_nothing(run, cells):
    for source, cell in cells:
        run(source, cell)
    assert "Correct" in run(CHECK)


def test_a_check_in_the_mended_cell_itself_sees_the_new_function(run):
    run(RIGHT[:-1], "answer")
    assert "Correct" in run(f"{RIGHT}\n{CHECK}", "answer")
