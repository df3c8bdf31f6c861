"""Which notebooks `uqcourse check` scores when it is given none."""

import json
import shutil
from pathlib import Path

import pytest

from uqcourse.cli import main
from uqcourse.tasks.engine.catalogue import load_assignments
from uqcourse.working_copy.finding import find_work, is_blank_original

ROOT = Path(__file__).parents[2]
EXERCISE = "exercises/01_overconfidence.ipynb"
NAMES = {task.name for assignment in load_assignments() for task in assignment.tasks}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A clone with one lecture, which is also the current folder."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "home"))
    clone = tmp_path.resolve() / "clone"
    solution = EXERCISE.replace("exercises", "solutions")
    for name in (EXERCISE, solution, "notebooks/00_start_here.ipynb", "uqcourse/claims.py"):
        (clone / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, clone / name)
    monkeypatch.setattr("uqcourse.working_copy.editions.COURSE", clone)
    monkeypatch.setattr("uqcourse.working_copy.editions.GUIDES", ())
    monkeypatch.chdir(clone)
    return clone


def answer(copy):
    notebook = json.loads((copy / EXERCISE).read_bytes())
    notebook["cells"].append({"cell_type": "code", "source": "def louder_network(): return 'b'"})
    (copy / EXERCISE).write_text(json.dumps(notebook), "utf-8")


def make_copy(*words):
    assert main(["lab", "--copy-only", "--solutions", *words]) == 0
    return Path(words[0] if words else "my-uq-course").resolve()


@pytest.mark.parametrize("folder", [(), ("../élève 1",)])
def test_the_copy_is_found_from_anywhere(clone, folder):
    copy = make_copy(*folder)
    answer(copy)
    (copy / "exercises/scratch").mkdir()
    parts = ("", "exercises", "notebooks", "solutions")
    starts = [place / part for place in (clone, copy) for part in parts]
    for start in [*starts, copy / "exercises/scratch", clone / "uqcourse", clone.parent]:
        assert find_work(start, NAMES) == [copy / "exercises"], start


def test_it_scores_the_copy_and_says_where_that_is(clone, capsys):
    copy = make_copy()
    answer(copy)
    assert main(["check"]) == 0
    said = capsys.readouterr().out
    assert f"{Path('my-uq-course', EXERCISE)}: 1 of 13 points" in said
    assert f"Scored the notebooks in {copy / 'exercises'}," in said


def test_json_stays_json(clone, capsys):
    copy = make_copy("../elsewhere")
    answer(copy)
    capsys.readouterr()
    assert main(["check", "--json"]) == 0
    said = capsys.readouterr()
    assert [score["score"] for score in json.loads(said.out)] == [1]
    assert str(copy / "exercises") in said.err


def test_the_blank_handouts_are_never_scored_in_silence(clone, capsys):
    assert is_blank_original(ROOT / "exercises", NAMES)
    assert main(["check"]) == 2
    assert "uqcourse lab" in capsys.readouterr().err
    for path in (".", "exercises", EXERCISE):
        assert main(["check", path]) == 0
        assert "blank handouts" in capsys.readouterr().out


def test_answers_come_before_a_blank_copy_unless_you_stand_in_it(clone):
    blank, worked = make_copy(), make_copy("../elsewhere")
    answer(worked)
    assert find_work(clone, NAMES) == [worked / "exercises"]
    assert find_work(blank / "notebooks", NAMES) == [blank / "exercises"]


def test_work_in_the_clone_itself_counts_and_other_work_is_named(clone, capsys):
    copy = make_copy()
    answer(clone)
    assert find_work(clone, NAMES) == [clone / "exercises"]
    answer(copy)
    main(["check"])
    assert f"also answers in {clone / 'exercises'}" in capsys.readouterr().out


def test_loose_notebooks_in_this_folder_come_before_the_copy(clone, tmp_path):
    answer(make_copy())
    (tmp_path / "downloads").mkdir()
    shutil.copy(ROOT / EXERCISE, tmp_path / "downloads")
    assert find_work(tmp_path / "downloads", NAMES) == [tmp_path.resolve() / "downloads"]


def test_a_copy_that_was_deleted_is_not_found(clone):
    shutil.rmtree(make_copy("../elsewhere"))
    assert find_work(clone, NAMES) == []


def test_two_editions_of_one_exercise_count_once(tmp_path, capsys):
    for name, folder in [("mine.ipynb", "solutions"), ("mine_new.ipynb", "exercises")]:
        (tmp_path / name).write_bytes((ROOT / folder / "01_overconfidence.ipynb").read_bytes())
    assert main(["check", str(tmp_path)]) == 0
    assert "In all: 13 of 13 points" in capsys.readouterr().out
