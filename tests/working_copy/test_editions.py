import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest

from uqcourse.cli import main
from uqcourse.working_copy import editions

ROOT = Path(__file__).parents[2]
RELEASES = ["3c3ed9a", "1c1d241"]
PARTS = ["notebooks", "exercises", "solutions"]


def write(path, text, outputs=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": [{"source": text, "outputs": outputs}]}), "utf-8")


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Publishes an edition of one lecture, runs `lab`, and gives the texts in the copy."""
    monkeypatch.setattr(editions, "COURSE", tmp_path / "course")
    monkeypatch.setattr(editions, "GUIDES", ())

    def publish(text):
        write(tmp_path / "course/notebooks/a.ipynb", text)
        editions.lay_out(tmp_path / "copy")
        found = (tmp_path / "copy/notebooks").iterdir()
        return {path.stem: (editions.cell_texts(path) or ["damaged"])[0] for path in found}

    return publish


def test_a_notebook_that_was_only_run_is_refreshed(release, tmp_path):
    release("first")
    write(tmp_path / "copy/notebooks/a.ipynb", "first", outputs=["a figure"])
    assert release("second") == {"a": "second"}


def test_work_is_kept_through_many_editions(release, tmp_path):
    mine, beside = (tmp_path / f"copy/notebooks/{name}.ipynb" for name in ("a", "a_new"))
    release("first")
    write(mine, "mine")
    assert release("first") == {"a": "mine"}
    assert release("second") == {"a": "mine", "a_new": "second"}
    assert release("third") == {"a": "mine", "a_new": "third"}
    write(beside, "mine too")
    assert release("third") == {"a": "mine", "a_new": "mine too"}
    assert release("fourth") == {"a": "mine", "a_new": "mine too", "a_new2": "fourth"}


def test_an_edition_that_was_thrown_away_does_not_come_back(release, tmp_path):
    release("first")
    write(tmp_path / "copy/notebooks/a.ipynb", "mine")
    release("second")
    (tmp_path / "copy/notebooks/a_new.ipynb").unlink()
    assert release("second") == {"a": "mine"}


def test_a_damaged_notebook_or_record_loses_nothing(release, tmp_path):
    release("first")
    (tmp_path / "copy/notebooks/a.ipynb").write_text("{ half of my work", "utf-8")
    (tmp_path / "copy" / editions.RECORD).write_text("[", "utf-8")
    assert release("second") == {"a": "damaged", "a_new": "second"}


@pytest.fixture(scope="module", params=RELEASES)
def released_copy(request, tmp_path_factory):
    """A copy of the course that an earlier release made, with that release's own code."""
    parts = ["uqcourse", *PARTS]
    command = ["git", "-C", ROOT, "archive", "--format=zip", "-0", request.param, *parts]
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("This copy of the project has no history.")
    folder = tmp_path_factory.mktemp("release")
    ZipFile(io.BytesIO(subprocess.check_output(command))).extractall(folder)
    command = [sys.executable, "-m", "uqcourse", "lab", "copy", "--copy-only", "--solutions"]
    home = {"JUPYTER_DATA_DIR": str(folder / "home")}
    subprocess.run(command, cwd=folder, env=os.environ | home, check=True)
    start_page = "notebooks/00_start_here.ipynb"
    assert (folder / "copy" / start_page).read_bytes() == (folder / start_page).read_bytes()
    return folder / "copy"


@pytest.mark.parametrize("lost", [(), (editions.RECORD,)], ids=["whole", "without hidden files"])
def test_a_released_copy_is_upgraded(released_copy, lost, tmp_path, monkeypatch, capsys):
    copy = shutil.copytree(released_copy, tmp_path / "copy", ignore=shutil.ignore_patterns(*lost))
    edits = {
        "notebooks/13_audit_your_model.ipynb": ("import uqcourse as uq", "import uqcourse as mine"),
        "exercises/03_calibration.ipynb": ("raise NotImplementedError()", "return 'Łukasz'"),
    }
    work = {"exercises/my notes.ipynb": b"{}"}
    for name, (old, new) in edits.items():
        work[name] = (copy / name).read_bytes().replace(old.encode(), new.encode())
    for name, content in work.items():
        (copy / name).write_bytes(content)
    only_run = nbformat.read(copy / "exercises/01_overconfidence.ipynb", as_version=4)
    only_run.cells.append(nbformat.v4.new_code_cell(execution_count=1))
    nbformat.write(only_run, copy / "exercises/01_overconfidence.ipynb")
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "home"))

    assert main(["lab", str(copy), "--copy-only"]) == 0
    assert "exercises/03_calibration_new.ipynb" in capsys.readouterr().out
    assert {name: (copy / name).read_bytes() for name in work} == work
    for source in (path for part in PARTS for path in ROOT.glob(f"{part}/*.ipynb")):
        name = source.relative_to(ROOT).as_posix()
        theirs = copy / (name.replace(".ipynb", "_new.ipynb") if name in edits else name)
        assert editions.cell_texts(theirs) == editions.cell_texts(source)
    assert len(list(copy.glob("*/*_new*"))) == len(edits)

    main(["lab", str(copy), "--copy-only"])
    assert len(capsys.readouterr().out.splitlines()) == 1  # nothing more to do


def test_the_guides_are_copied_with_all_that_they_link_to_and_notes_in_them_are_kept(tmp_path):
    editions.lay_out(tmp_path)
    guide = tmp_path / "docs/which-method.md"
    for page in (guide, guide.with_name("glossary.md")):
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).is_file()
    guide.write_text("my notes", "utf-8")
    editions.lay_out(tmp_path)
    assert guide.read_text("utf-8") == "my notes"
