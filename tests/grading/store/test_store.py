"""What is run again, and when."""

import shutil

import pytest

from uqcourse.grading import classroom
from uqcourse.grading.store import Store

CORRECTED = ("np.max(x)", "np.min(x)")


def test_only_changed_code_is_run_again(kit, inbox, again, runs):
    kit.lay(inbox, {"b.ipynb": kit.notebook(), "007.ipynb": kit.notebook(answer="New.")})
    assert again()[0]["b"]["score"] == "8"
    assert len(runs) == 1


@pytest.mark.parametrize("has_download", [True, False])
def test_a_changed_key_marks_everyone_again_whatever_their_download(kit, inbox, out, has_download):
    late = kit.lay(out.with_name("late"), {"e.ipynb": kit.notebook()})
    kit.grade(late, out)
    shutil.rmtree(late)
    corrected = [kit.tasks_file(out.parent, CORRECTED)]
    rows, said = kit.grade(inbox if has_download else None, out, assignments=corrected)
    assert [rows[name]["score"] for name in ("007", "e")] == ["3", "3"]
    assert "Marked again" in said


def test_new_points_and_a_new_question_reach_stored_work(kit, out):
    more = 'written=(Written(name="how", title="How?", rubric=("",)), '
    changed = kit.tasks_file(out.parent, ('"middle", 3', '"middle", 4'), ("written=(", more))
    rows, _ = kit.grade(None, out, assignments=[changed])
    assert {row["max_total"] for row in rows.values()} == {"12"}
    assert (rows["007"]["total"], rows["007"]["unmarked"]) == ("9", "2")


@pytest.mark.parametrize("place", ["week/quick.py", "week/key.py", "common/key.py", "key.txt"])
def test_an_edit_to_any_file_of_the_key_holds_the_upload_back(kit, merge, tmp_path, place):
    key = 'import numpy as np\nwhich = open("../key.txt", encoding="utf-8").read()\n'
    key += "def best(x): return getattr(np, which)(x)"
    kit.lay(
        tmp_path, {"key.txt": "max", "week/key.py" if "week" in place else "common/key.py": key}
    )
    common = str(tmp_path / "week" / ".." / "common")
    imports = f"import sys\nsys.path.append({common!r})\nimport key\nsys.path.pop()\nimport numpy"
    tasks = kit.tasks_file(tmp_path / "week", ("import numpy", imports), ("np.max", "key.best"))
    inbox = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(answer="")})
    out, export = tmp_path / "out", kit.export(tmp_path, "A,1,a")
    kit.grade(inbox, out, export, assignments=[tasks])
    assert kit.uploaded(out) == ["8"]

    text = (tmp_path / place).read_text("utf-8")
    for old, new in [("max", "min"), (", which)", ", 'min')"), ("key.best", "np.min")]:
        text = text.replace(old, new)
    kit.lay(tmp_path, {place: text})
    assert "the answer key has changed" in merge(out)[1]
    assert not (out / "gradebook.csv").exists()
    merge(out, "--gradebook", export)
    assert kit.uploaded(out) == [""]
    kit.grade(inbox, out, export, assignments=[tasks])
    assert kit.uploaded(out) == ["3"]


def test_a_tasks_file_that_has_moved_must_be_shown_again(kit, merge, tmp_path):
    inbox = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(answer="")})
    out, export = tmp_path / "out", kit.export(tmp_path, "A,1,a")
    kit.grade(inbox, out, assignments=[kit.tasks_file(tmp_path / "here")])
    shutil.rmtree(tmp_path / "here")
    assert "unfinished" not in merge(out)[1]
    assert "give it with --assignment" in merge(out, "--gradebook", export)[1]
    for changes, cell in [([CORRECTED], ""), ([], "8")]:
        merge(out, "--gradebook", export, "--assignment", kit.tasks_file(tmp_path, *changes))
        assert kit.uploaded(out) == [cell]


def test_the_seed_the_limits_and_the_grader_run_everyone_again_but_jobs_do_not(
    kit, out, again, runs, monkeypatch
):
    def n_runs(**options):
        runs.clear()
        again(**options)
        return len(runs)

    assert n_runs(settings=kit.SETTINGS._replace(jobs=1)) == 0
    (out / "seed.txt").unlink()
    assert n_runs() == 3
    monkeypatch.setattr(classroom, "PACKAGE", kit.lay(out.with_name("package"), {"a/b.py": "1"}))
    assert n_runs() == 3
    slower = kit.SETTINGS._replace(statement_seconds=20)
    assert n_runs(settings=slower) == n_runs(settings=slower._replace(megabytes=900)) == 3


def test_an_interrupted_run_resumes(kit, out, again, runs, monkeypatch):
    corrected, put = [kit.tasks_file(out.parent, CORRECTED)], Store.put

    def interrupt(*arguments):
        put(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "put", interrupt)
        again(assignments=corrected)
    runs.clear()
    assert again(assignments=corrected)[0]["007"]["score"] == "3"
    assert len(runs) == 2


def test_a_seed_is_drawn_once_for_each_folder(out, tmp_path):
    seed = Store(out).seed(None)
    assert seed == Store(out).seed(None) != Store(tmp_path / "new").seed(None)
    with pytest.raises(ValueError, match=f"has the seed {seed}"):
        Store(out).seed(seed + 1)


def test_a_damaged_stored_file_is_not_passed_over(out, again):
    next(out.glob("kept/k*.json")).write_text('{"format": 99}', "utf-8")
    with pytest.raises(ValueError, match=r"\.json is damaged, or from a later release"):
        again()
