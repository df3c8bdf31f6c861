"""Part of a task's points reaches every output, and a missing library gives no zero."""

from pathlib import Path

import pytest

from uqcourse.cli import main

ENGINE_TESTS = Path(__file__).parents[1] / "tasks" / "engine" / "test_credit.py"
MEAN, LINE = "def mean(x):\n    return x.mean()", "def line(x):\n    return 2 * x"


def assignment(folder, needs=()):
    ending = f"Assignment(name='parts', title='Parts', tasks=(MEAN, LINE), needs={needs})"
    text = f"{ENGINE_TESTS.read_text('utf-8')}\nfrom uqcourse.tasks import Assignment\n"
    (folder / "parts.py").write_text(f"{text}ASSIGNMENT = {ending}", "utf-8")
    return str(folder / "parts.py")


def test_partial_marks_are_written_and_kept(kit, tmp_path):
    options, out = {"assignments": [assignment(tmp_path)]}, tmp_path / "out"
    kit.grade(kit.lay(tmp_path / "a", {"a.ipynb": kit.notebook(MEAN, LINE)}), out, **options)
    better_draft = kit.notebook("def line(x):\n    return 2 * x", "def line(x):\n    return 0 * x")
    rows, _ = kit.grade(kit.lay(tmp_path / "b", {"b.ipynb": better_draft}), out, **options)
    assert [rows["a"][key] for key in ("mean", "line", "score", "status")] == [*"325", "graded"]
    assert rows["b"]["status"] == "needs_review"
    assert "✓ Ordinary values (3/3)" in kit.page(out, "a")
    assert "1 earned part of the points" in kit.page(out)
    assert "<span>a constant</span>" in kit.page(out, "a")


@pytest.mark.parametrize(
    ("code", "score", "doubt"),
    [
        ("def line(x): return (2 * x + 1)[:, None]", "0", "another shape"),
        ("def line(x): return 100 * (2 * x + 1)", "0", "percent"),
        ("def line(x): return 0 * x", "0", ""),
        ("def mean(x): return 100 * x.mean()", "0", "percent"),
        ("def mean(x): return round(np.nanmean(x), 2)", "2", "rounded"),
    ],
)
def test_another_form_is_flagged_if_it_would_earn_more(
    kit, tmp_path, pretend_to_run, code, score, doubt
):
    inbox = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(code)})
    row = kit.grade(inbox, tmp_path / "out", assignments=[assignment(tmp_path)])[0]["a"]
    assert (row["score"], row["status"]) == (score, "needs_review" if doubt else "graded")
    assert doubt in row["notes"]


def test_a_result_that_is_too_good_keeps_its_points_and_is_flagged(kit, tmp_path, pretend_to_run):
    path = Path(assignment(tmp_path))
    text = path.read_text("utf-8").replace(
        "measure=error,", "measure=error, too_good={'error': 1},"
    )
    path.write_text(text, "utf-8")
    inbox = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook("def line(x): return 2 * x + 1")})
    row = kit.grade(inbox, tmp_path / "out", assignments=[str(path)])[0]["a"]
    assert (row["line"], row["status"]) == ("5", "needs_review")


def test_without_a_library_nobody_gets_a_mark(kit, tmp_path, capsys):
    path = assignment(tmp_path, needs=("no_such_library",))
    inbox = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(MEAN, LINE)})
    with pytest.raises(ValueError, match="needs no_such_library: run `pip install no_such"):
        kit.grade(inbox, tmp_path / "out", assignments=[path])
    assert not (tmp_path / "out" / "grades.csv").exists()

    assert main(["check", str(inbox), "--assignment", path]) == 0
    said = capsys.readouterr().out
    assert "not scored. It needs no_such_library" in said
    assert "0 of" not in said
    assert main(["check", str(inbox / "a.ipynb"), "--assignment", path]) == 2
