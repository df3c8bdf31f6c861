from pathlib import Path

import pytest

from uqcourse.cli import main
from uqcourse.cli.lab import server_options, split_folder

ROOT = Path(__file__).parents[2]
EXERCISE = "exercises/03_calibration.ipynb"


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("home")))


def names(folder):
    return sorted(path.name for path in folder.glob("*.ipynb"))


def test_it_copies_lectures_and_exercises_but_solutions_only_on_request(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "--copy-only"]) == 0
    copy = tmp_path / "my-uq-course"
    for part in ("notebooks", "exercises"):
        assert names(copy / part) == names(ROOT / part) != []
    assert not (copy / "solutions").exists()
    main(["lab", "--copy-only", "--solutions"])
    assert names(copy / "solutions") == names(ROOT / "solutions")


def test_a_second_run_keeps_work_and_adds_what_is_missing(tmp_path, capsys):
    main(["lab", str(tmp_path), "--copy-only"])
    worked = (tmp_path / EXERCISE).read_text("utf-8").replace("raise NotImplementedError()", "pass")
    (tmp_path / EXERCISE).write_text(worked, "utf-8")
    (tmp_path / "notebooks/00_start_here.ipynb").unlink()
    capsys.readouterr()

    main(["lab", "--copy-only", str(tmp_path)])
    assert capsys.readouterr().out.splitlines()[1:] == ["Files added: 1."]
    assert (tmp_path / EXERCISE).read_text("utf-8") == worked
    assert names(tmp_path / "exercises") == names(ROOT / "exercises")


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ("--port 9000", "my-uq-course", "--port 9000"),
        ("--no-browser here", "here", "--no-browser"),
        ("here --port=9000", "here", "--port=9000"),
        ("--port 9000 here --no-browser", "here", "--port 9000 --no-browser"),
    ],
)
def test_an_options_value_is_not_taken_for_the_folder(words, folder, options):
    assert split_folder(words.split()) == (Path(folder), options.split())


def test_other_options_reach_jupyterlab_through_the_command(tmp_path, monkeypatch):
    launched = []
    monkeypatch.setattr("uqcourse.cli._server.launch", launched.extend)
    assert main(["lab", "--port", "9000", str(tmp_path), "--no-browser"]) == 0
    assert launched[-3:] == ["--port", "9000", "--no-browser"]
    assert f"--ServerApp.root_dir={tmp_path.resolve()}" in launched


def test_a_home_that_cannot_be_written_to_does_not_stop_it(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "file"))
    assert main(["lab", str(tmp_path / "copy"), "--copy-only"]) == 0


def test_the_server_is_on_loopback_unless_told_otherwise():
    assert "--ServerApp.ip=127.0.0.1" in server_options(Path(), [])
    assert "--ServerApp.ip=127.0.0.1" not in server_options(Path(), ["--ip", "localhost"])


def test_a_file_in_the_way_is_one_line_and_no_traceback(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine", "utf-8")
    assert main(["lab", str(tmp_path / "taken"), "--copy-only"]) == 2
    assert "taken" in capsys.readouterr().err
    assert (tmp_path / "taken").read_text("utf-8") == "mine"
