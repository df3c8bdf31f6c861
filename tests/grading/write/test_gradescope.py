import json

import pytest

from uqcourse.cli import main
from uqcourse.grading import classroom
from uqcourse.tasks.engine.catalogue import load_assignment


@pytest.fixture
def results(kit, tmp_path):
    def run(files, *options):
        kit.lay(tmp_path, files)
        command = ["grade", tmp_path / "submission", "--gradescope", "--out", tmp_path / "results"]
        code = main([*map(str, command), *options, *([] if kit.CONFINED else ["--no-sandbox"])])
        return code, json.loads((tmp_path / "results" / "results.json").read_bytes())

    return run


def test_expected_values_wait_for_release(kit, results):
    files = {"submission/x.ipynb": kit.notebook("middle = np.sum", kit.LARGEST)}
    _, found = results(files, "--assignment", kit.QUICK)
    assert (found["score"], found["output"]) == (5, "Your notebook was marked.")
    assert [(test["score"], test["max_score"]) for test in found["tests"]] == [(0, 3), (5, 5)]
    assert {test["visibility"] for test in found["tests"]} == {"after_published"}
    _, found = results({"submission/x.ipynb": "{"}, "--assignment", kit.QUICK)
    assert (found["score"], found["tests"]) == (0, [])
    assert "not valid JSON" in found["output"]


def test_two_exercises_in_one_upload_are_not_added_up(kit, results):
    names = ["02_two_uncertainties.ipynb", "03_calibration.ipynb"]
    files = {f"submission/{n}": (kit.ROOT / "solutions" / n).read_text("utf-8") for n in names}
    _, found = results(files)
    assert (found["score"], "several exercises" in found["output"]) == (0, True)
    metadata = json.dumps({"assignment": {"title": "Homework 3: Calibration"}})
    _, found = results({"submission_metadata.json": metadata})
    assert found["score"] == load_assignment("03_calibration").max_score


@pytest.mark.parametrize("options", [["--assignment", "none"], ["--jobs", "0"], []])
def test_a_refusal_leaves_a_result(results, options):
    code, found = results({}, *options)
    assert (code, "not your mark" in found["output"]) == (2, True)


def test_our_own_error_leaves_a_result(kit, results, tmp_path, monkeypatch):
    monkeypatch.setattr(classroom, "mark_all", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        results({"submission/x.ipynb": kit.notebook()})
    assert "not your mark" in (tmp_path / "results" / "results.json").read_text("utf-8")


def test_a_single_students_results_do_not_outlive_their_run(kit, inbox, out, again):
    kit.grade(inbox / "b.ipynb", out)
    assert json.loads((out / "results.json").read_bytes())["score"] == 5
    again()
    assert not (out / "results.json").exists()


def test_a_doubtful_zero_tells_the_student_what_to_do(kit, results):
    code = "def middle(x):\n    return 100 * x.mean()"
    _, found = results(
        {"submission/x.ipynb": kit.notebook(code, kit.LARGEST)}, "--assignment", kit.QUICK
    )
    assert "may have misjudged middle. Keep each answer" in found["output"]
    assert "percent" not in found["output"]
