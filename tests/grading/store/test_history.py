"""One output folder, several downloads."""

import os

import pytest


def totals(kit, out):
    return {(r["student"], r["assignment"]): r["total"] for r in kit.rows(out / "grades.csv")}


def test_a_second_week_keeps_the_first_open_for_marking(kit, inbox, out, again):
    second = [kit.tasks_file(out.parent, ("uick", "uiet"))]
    before = totals(kit, out)
    kit.type_in(out / "marking.csv", "b", mark="2")
    for path in list(inbox.iterdir()):
        path.unlink()
    kit.lay(inbox, {"b.ipynb": kit.notebook()})
    again(assignments=second)
    assert totals(kit, out) == before | {("b", "quick"): "7", ("b", "quiet"): "8"}
    assert "Divide by the count." in kit.page(out, "b")
    assert "Quiet" in kit.page(out, "b")
    assert "Quick" in kit.page(out, "007")


@pytest.mark.parametrize("same_name", [True, False])
def test_a_late_batch_joins_the_class(kit, inbox, out, same_name):
    before = totals(kit, out)
    inbox.rename(out.with_name("first"))
    late = inbox if same_name else out.with_name("late")
    kit.lay(late, {"e.ipynb": kit.notebook(), "b.ipynb": kit.notebook()})
    said = kit.grade(late, out)[1]
    assert totals(kit, out) == before | {("e", "quick"): "8", ("b", "quick"): "8"}
    assert "kept from an earlier one: " in said
    assert "Changed since the last run: b." in said
    assert "Marked again" not in said


def test_the_first_download_does_not_undo_a_resubmission(kit, out, again):
    files = {"b.ipynb": kit.notebook(), "e.ipynb": kit.notebook()}
    kit.grade(kit.lay(out.with_name("late"), files), out)
    for _ in range(2):
        rows, said = again()
        assert (rows["b"]["status"], rows["b"]["total"], rows["e"]["total"]) == ("graded", "8", "8")
        assert "still counts for: b." in said


STUBS = [f"def {name}(x):\n    raise NotImplementedError()" for name in ("middle", "largest")]


@pytest.mark.parametrize(
    ("name", "status", "note"),
    [
        ("blank", "graded", "b.ipynb is blank"),
        ("b.ipynb", "needs_review", "not valid JSON"),
        ("b.py", "needs_review", "No notebook among the files: b.py"),
    ],
)
def test_a_blank_or_unreadable_late_copy_displaces_nothing_and_is_not_forgotten(
    kit, out, again, name, status, note
):
    files = {"b.ipynb": kit.notebook(*STUBS, answer="")} if name == "blank" else {name: "{"}
    for rows, _ in [kit.grade(kit.lay(out.with_name("late"), files), out), again()]:
        assert (rows["b"]["total"], rows["b"]["status"]) == ("5", status)
        assert note in rows["b"]["notes"]


def test_an_unreadable_copy_reopens_a_total_that_was_typed_before_it(kit, out):
    kit.type_in(out / "overrides.csv", "b", mark="6")
    rows, _ = kit.grade(kit.lay(out.with_name("late"), {"b.ipynb": "{"}), out)
    assert rows["b"]["status"] == "needs_review"


def test_an_unreadable_late_batch_is_for_the_folders_only_exercise(kit, tmp_path):
    out, late = tmp_path / "out", kit.lay(tmp_path / "late", {"a.ipynb": "{"})
    for name in ("02_two_uncertainties", "01_overconfidence"):
        text = (kit.ROOT / "exercises" / f"{name}.ipynb").read_text("utf-8")
        kit.grade(kit.lay(tmp_path / name, {"a.ipynb": text}), out, assignments=[])
        if name == "02_two_uncertainties":
            assert kit.grade(late, out, assignments=[])[0]["a"]["status"] == "needs_review"
    with pytest.raises(ValueError, match="Name its --assignment"):
        kit.grade(late, out, assignments=[])


@pytest.mark.parametrize(
    ("uploads", "total", "status"),
    [
        # Each is a file's name, what it holds, and its day. They are graded in this order.
        ([("a_1_9_x", "right", 1), ("a_1_8_x", "half", 2)], "8", "graded"),
        ([("a_1_7_x", "right", 1), ("a_1_8_x", "half", 1), ("a_1_9_x", "right", 1)], "8", "graded"),
        ([("a_1_9_x", "blank", 1), ("a_1_8_x", "half", 1)], "3", "graded"),
        ([("a_1_9_x", "cut", 1), ("a_1_8_x", "half", 1)], "3", "needs_review"),
        ([("a_1_8_x", "cut", 1), ("a_1_9_x", "half", 1), ("a_1_8_x", "cut", 1)], "3", "graded"),
        ([("a", "half", 1), ("a", "right", 2)], "8", "graded"),
        ([("a", "right", 2), ("a", "half", 1)], "3", "needs_review"),
        ([("a", "half", 1), ("a", "right", 2), ("a", "half", 3)], "8", "needs_review"),
        ([("a", "half", 1), ("a", "half", 3), ("a", "right", 2)], "8", "graded"),
        ([("a", "cut", 1), ("a", "right", 2), ("a", "cut", 1)], "8", "graded"),
        ([("a", "cut", 1), ("a", "right", 2), ("a", "cut", 3)], "8", "needs_review"),
    ],
)
def test_which_upload_counts(kit, tmp_path, pretend_to_run, uploads, total, status):
    texts = {"right": kit.notebook(), "half": kit.notebook(kit.MIDDLE), "cut": "{"}
    texts["blank"] = kit.notebook(*STUBS, answer="")
    for number, (name, kind, day) in enumerate(uploads):
        folder = kit.lay(tmp_path / f"in{number}", {f"{name}.ipynb": texts[kind]})
        os.utime(folder / f"{name}.ipynb", (0, 1e9 + 86_400 * day))
        (row,) = kit.grade(folder, tmp_path / "out")[0].values()
    assert (row["total"], row["status"]) == (total, status)


def test_only_a_person_withdraws_work(kit, inbox, out, again, merge):
    kit.lay(out, {"feedback/mine.html": "The instructor's own."})
    (inbox / "b.ipynb").rename(inbox / "bee.ipynb")
    rows, said = again()
    assert ("b" in rows, "kept from an earlier one: b." in said) == (True, True)
    assert "Nothing was withdrawn" in merge(out, "--withdraw", "b", "--withdraw", "x", code=2)[1]
    assert sorted(merge(out, "--withdraw", "b")[0]) == ["'=c", "007", "bee", "d"]
    assert {path.stem for path in out.glob("feedback/*")} == {"007", "_c", "bee", "d", "mine"}
    assert len(list(out.glob("backups/k*.json"))) == 1


def test_only_what_most_handed_in_can_be_missing(kit, tmp_path):
    usual, other = "02_two_uncertainties", "01_overconfidence"
    files = {
        f"{student}.ipynb": (kit.ROOT / "exercises" / f"{name}.ipynb").read_text("utf-8")
        for student, name in {"a": usual, "b": usual, "c": other}.items()
    }
    kit.grade(kit.lay(tmp_path / "in", files | {"d.ipynb": "{"}), tmp_path / "out", assignments=[])
    rows = kit.rows(tmp_path / "out" / "grades.csv")
    absent = [(r["student"], r["assignment"], r["status"]) for r in rows if not r["total"]]
    assert absent == [("c", usual, "missing"), ("d", usual, "unreadable")]


def test_forgetting_the_assignment_once_leaves_no_trace(kit, inbox, tmp_path):
    out = tmp_path / "new"
    assert "add --assignment" in kit.grade(inbox, out, assignments=[])[1]
    assert "add --assignment" not in kit.grade(inbox, out)[1]
    assert {assignment for _, assignment in totals(kit, out)} == {"quick"}
