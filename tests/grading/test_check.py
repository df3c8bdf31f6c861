import json
import shutil
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from uqcourse._internal.notes import Note
from uqcourse.cli import main


def test_it_finds_the_working_copy_and_prints_only_json(kit, tmp_path, monkeypatch, capfd):
    folder = kit.lay(tmp_path / "my-uq-course" / "exercises", {"notes.ipynb": '{"cells": []}'})
    shutil.copy(kit.ROOT / "solutions" / "03_calibration.ipynb", folder)
    monkeypatch.chdir(tmp_path)
    assert main(["check", "--json"]) == 0
    [score] = json.loads(capfd.readouterr().out)
    assert list(score) == ["notebook", "score", "max_score", "tasks"]
    assert score["score"] == score["max_score"] == sum(task["score"] for task in score["tasks"])


def test_the_table_shows_each_task_past_a_crash_and_a_bad_file(kit, tmp_path, capsys):
    dying = kit.notebook("def middle(x):\n import os; os._exit(1)", kit.LARGEST)
    kit.lay(tmp_path, {"a.ipynb": "{", "b.ipynb": dying})
    assert main(["check", str(tmp_path), "--assignment", kit.QUICK]) == 2
    printed = capsys.readouterr()
    assert "b.ipynb: 5 of 8 points ✗ middle 0/3 failed" in " ".join(printed.out.split())
    assert "✓ largest 5/5 passed" in " ".join(printed.out.split())
    assert "a.ipynb: not valid JSON" in printed.err


def test_it_says_why_an_answer_did_not_run(kit, tmp_path, capsys):
    kept = "def middle(x):\n raise NotImplementedError()\n return x.mean()"
    kit.lay(tmp_path, {"a.ipynb": kit.notebook(kept, kit.LARGEST)})
    main(["check", str(tmp_path), "--assignment", kit.QUICK])
    assert "beside the `raise`" in capsys.readouterr().out


def test_nothing_to_check(tmp_path, capsys):
    assert main(["check", str(tmp_path)]) == 2
    assert "No exercise notebook" in capsys.readouterr().err


def test_an_answer_with_a_syntax_error_is_not_called_unattempted(kit, tmp_path, capsys):
    kit.lay(tmp_path, {"a.ipynb": kit.notebook("def middle(x)\n return x.mean()", kit.LARGEST)})
    main(["check", str(tmp_path), "--assignment", kit.QUICK])
    said = capsys.readouterr().out
    assert "SyntaxError" in said
    assert "not attempted" not in said


NO_HISTORY = {"HistoryManager": {"enabled": False}}
RIGHT = "def expected_mistakes(c):\n    return sum(1 - c)"


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ([f"{RIGHT}\nprint(expected_mistakes("], "not run"),
        (["def doubt(c):\n    return 1 - c\nx = (", RIGHT.replace("1 - c", "doubt(c)")], "not run"),
        ([RIGHT.replace("return", "total =") + "\n    raise NotImplementedError()"], "not run"),
        ([RIGHT + "\n    raise NotImplementedError()"], "passed"),
        ([RIGHT, "print("], "passed"),
        ([f"{RIGHT} +", RIGHT], "passed"),
        ([f"%time x = 1\n{RIGHT}"], "passed"),
    ],
)
def test_it_agrees_with_the_notebook(kit, tmp_path, monkeypatch, capsys, cells, status):
    kit.lay(tmp_path, {"a.ipynb": kit.notebook(*cells)})
    main(["check", "--json", str(tmp_path)])
    assert json.loads(capsys.readouterr().out)[0]["tasks"][0]["status"] == status

    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    monkeypatch.setattr(Note, "show", lambda note: print(note.text))
    shell = InteractiveShell(ipython_dir=str(tmp_path), config=Config(NO_HISTORY))
    start = "from uqcourse.tasks import Exercise; exercise = Exercise('00_start_here')"
    for number, cell in enumerate([start, *cells, "exercise.progress()"]):
        shell.run_cell(cell, cell_id=str(number), store_history=True)
    assert f"(`expected_mistakes`): {status}," in capsys.readouterr().out
