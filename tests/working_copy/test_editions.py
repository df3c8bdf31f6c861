import json
import re
import subprocess
from pathlib import Path

import pytest

from uqcourse.cli import main
from uqcourse.working_copy import editions

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "3c3ed9a"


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


def test_a_copy_of_the_first_release_is_upgraded(tmp_path, monkeypatch, capsys):
    command = ["git", "-C", ROOT, "archive", FIRST_RELEASE, "notebooks", "exercises"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy of the project has no history.")
    copy = tmp_path / "copy"
    copy.mkdir()
    subprocess.run(["tar", "-x", "-C", copy], input=archive.stdout, check=True)
    edited = copy / "notebooks/13_audit_your_model.ipynb"
    mine = edited.read_text("utf-8").replace("target = 0.05", "target = 0.06")
    edited.write_text(mine, "utf-8")
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "home"))

    assert main(["lab", str(copy), "--copy-only"]) == 0
    assert "notebooks/13_audit_your_model_new.ipynb" in capsys.readouterr().out
    assert edited.read_text("utf-8") == mine
    for source in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("exercises/*.ipynb")]:
        theirs = copy / source.relative_to(ROOT)
        theirs = theirs.with_stem(f"{theirs.stem}_new") if theirs == edited else theirs
        assert editions.cell_texts(theirs) == editions.cell_texts(source)
    assert len(list(copy.glob("*/*_new.ipynb"))) == 1


def test_the_guides_are_copied_with_all_that_they_link_to_and_notes_in_them_are_kept(tmp_path):
    editions.lay_out(tmp_path)
    guide = tmp_path / "docs/which-method.md"
    for page in (guide, guide.with_name("glossary.md")):
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).is_file()
    guide.write_text("my notes", "utf-8")
    editions.lay_out(tmp_path)
    assert guide.read_text("utf-8") == "my notes"
