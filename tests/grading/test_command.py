"""Every documented option of `uqcourse grade`, through the command."""

import re
from pathlib import Path

import pytest

from uqcourse.cli import main
from uqcourse.grading import classroom
from uqcourse.grading.run import confinement

EXPORT = "Student,ID,SIS Login ID,Essay (1),Midterm (2)\nPoints Possible,,,5.00,25.00\nB,1,b,,\n"


@pytest.fixture
def grade(kit, tmp_path, monkeypatch):
    """Grades one student with 5 of 10 into `marks`, and gives the exit code."""
    files = {
        "class/b.ipynb": kit.notebook("middle = np.sum", kit.LARGEST, answer=""),
        "export.csv": EXPORT,
    }
    monkeypatch.chdir(kit.lay(tmp_path, files))
    usual = ["grade", "class", "--out", "marks", "--assignment", kit.QUICK]
    usual += [] if kit.CONFINED else ["--no-sandbox"]
    return lambda options="": main(usual + options.split())


def test_the_manual_and_the_commands_have_the_same_options(kit, capsys):
    for command in ("grade", "merge"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    options = set(re.findall(r"--[a-z-]{3,}", capsys.readouterr().out)) - {"--help"}
    manual = (kit.ROOT / "docs" / "grading.md").read_text(encoding="utf-8")
    assert set(re.findall(r"--[a-z][a-z-]+", manual)) == options


def test_regrade(grade, runs):
    counts = []
    for options in ("", "", "--regrade"):
        assert grade(options) == 0
        counts.append(len(runs))
    assert counts == [1, 1, 2]


def test_the_seed_decides_the_inputs(kit, grade):
    pages = []
    for seed, folder in [(1, "a"), (1, "b"), (2, "c")]:
        assert grade(f"--seed {seed} --out {folder}") == 0
        pages.append(kit.page(Path(folder), "b"))
    assert pages[0] == pages[1] != pages[2]
    assert Path("c", "seed.txt").read_text("utf-8") == "2\n"


@pytest.mark.parametrize(
    ("scale", "cell"), [("--out-of 10", "5"), ("--out-of 4", "2"), ("--scale", "12.5")]
)
def test_gradebook_column_and_scale(kit, grade, scale, cell):
    assert grade(f"--gradebook export.csv --column Midterm {scale}") == 0
    row = kit.rows(Path("marks", "gradebook.csv"))[1]
    assert (row["Essay (1)"], row["Midterm (2)"]) == ("", cell)


def test_another_maximum_writes_nothing_until_the_scale_is_given(grade, capsys):
    assert grade("--gradebook export.csv --column Midterm --scale") == 0
    assert grade("--gradebook export.csv --column Midterm --include-unfinished") == 2
    assert "out of 10, and the column is out of 25. Add --scale" in capsys.readouterr().err
    assert not Path("marks", "gradebook.csv").exists()


def test_an_unsure_column_fails_the_command_but_the_marks_stand(kit, grade, capsys):
    assert grade("--gradebook export.csv") == 2
    assert "--column" in capsys.readouterr().err
    assert kit.rows(Path("marks", "grades.csv"))[0]["total"] == "5"
    assert not Path("marks", "gradebook.csv").exists()


def test_assignment_may_be_repeated(kit, grade):
    assert grade("--assignment 00_start_here") == 0
    statuses = {row["assignment"]: row["status"] for row in kit.rows(Path("marks", "grades.csv"))}
    assert statuses == {"00_start_here": "missing", "quick": "graded"}


def test_jobs_and_limits_reach_the_runner(grade, monkeypatch):
    seen, mark_all = [], classroom.mark_all
    monkeypatch.setattr(classroom, "mark_all", lambda *a: seen.append(a[1]) or mark_all(*a))
    assert grade("--jobs 3 --cell-seconds 4 --memory 900") == 0
    settings = seen[0]
    assert (settings.jobs, settings.statement_seconds) == (3, 4)
    assert settings.megabytes == 900


def test_no_sandbox_needs_no_confinement_and_says_so(grade, monkeypatch, capsys):
    monkeypatch.setattr(confinement, "obstacle", lambda: "an old kernel")
    assert grade("--no-sandbox") == 0
    assert "Not confined" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", ["--jobs 0", "--seed -1", "--memory 1", "--cell-seconds nan", "--scale"]
)
def test_a_senseless_option_is_named(grade, options, capsys):
    assert grade(options) == 2
    assert options.split()[0] in capsys.readouterr().err
