"""The widget's steps, without a browser."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from uqcourse.grading.files import key_of
from uqcourse.grading.marker import Marker
from uqcourse.grading.marker.state import SHARES, State
from uqcourse.grading.merging import merge

REVIEW = "quick: needs review"


def state_at(out, student, item="why", question=None):
    state = State(out)
    state.ask(question or state.question)
    state.go(f"{key_of(student, 'quick')} {item}")
    return state


def standing(out, student):
    (mark,) = [mark for mark in merge(out).marks if mark.work.student.label == student]
    return mark.status, mark.total


def test_ticks_and_comments_reach_the_sheet_and_the_page(kit, out):
    state = state_at(out, "b")
    for step in [("tick", 1), ("tick", 2), ("tick", 1), ("tick", 7), ("comment", "- Say *what*.")]:
        state.do(*step)
    (row,) = [row for row in kit.rows(out / "marking.csv") if row["student"] == "b"]
    assert (row["mark"], row["ticks"], row["comment"]) == ("1", "2", "'- Say *what*.")
    state.do("next_waiting")
    state.do("reuse", 1)
    assert state.fields()["comment"] == "- Say *what*."
    state.do("reuse", 1)
    assert state.fields()["comment"] == ""
    assert merge(out).messages == []
    for text in ("✗ Says what.", "✓ Says why.", "<li>Say <em>what</em>.</li>", "6 of 10"):
        assert text in kit.page(out, "b")
    kit.type_in(out / "marking.csv", "b", mark="2")
    merge(out)
    assert "✗ Says what." not in kit.page(out, "b")


def test_a_step_that_meets_anothers_mark_halts_until_it_is_read(out):
    first, second = state_at(out, "b"), state_at(out, "b")
    first.do("give", "1,5")
    for step in [("tick", 1), ("tick", 2), ("comment", "Mine."), ("next_waiting",)]:
        second.do(*step)
    assert "gave 1.5" in second.halt
    assert standing(out, "b") == ("graded", 6.5)
    second.do("resume")
    assert second.fields()["give"] == "1.5"
    second.do("tick", 0)
    assert standing(out, "b") == ("graded", 5)


def test_markers_at_once_lose_nothing(kit, out):
    def mark(student):
        state = state_at(out, student)
        for number in range(10):
            state.do("comment", f"{student} {number}")
        return state.halt

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(mark, ["b", "007"])) == ["", ""]
    assert {row["comment"] for row in kit.rows(out / "marking.csv")} == {"b 9", "007 9", ""}


def test_shares_divide_the_class(out):
    state, piles = State(out), []
    whole = [answer.id for answer in state.pile()]
    for part in range(3):
        state.take_share(SHARES.index((part, 3)))
        piles += [answer.id for answer in state.pile()]
    assert sorted(piles) == sorted(whole)
    assert len(whole) == 3


def test_a_stale_spreadsheet_saved_over_the_widgets_marks_is_noticed(out):
    stale = (out / "marking.csv").read_bytes()
    state_at(out, "b").do("tick", 1)
    (out / "marking.csv").write_bytes(stale)
    state_at(out, "007").do("tick", 1)
    assert "b, why, had 1" in " ".join(merge(out).messages)


def test_a_resubmission_is_not_marked_unseen_and_its_review_is_settled(kit, inbox, out, again):
    state = state_at(out, "b")
    state.do("tick", 1)
    kit.lay(inbox, {"b.ipynb": kit.notebook(answer="Better.")})
    again()
    state.do("tick", 2)
    assert "graded again" in state.halt
    state = state_at(out, "b", question=REVIEW)
    state.do("comment", "A comment confirms nothing.")
    assert standing(out, "b") == ("needs_review", 9)
    state.do("keep")
    assert standing(out, "b") == ("graded", 9)


@pytest.mark.parametrize(("step", "total"), [(("keep",), 5), (("give", "2"), 7)])
def test_a_doubtful_zero_is_settled(kit, inbox, out, again, step, total):
    percent = "def middle(x):\n    return 100 * x.mean()"
    kit.lay(inbox, {"e.ipynb": kit.notebook(percent, kit.LARGEST)})
    assert again()[0]["e"]["status"] == "needs_review"
    state = state_at(out, "e", "middle", REVIEW)
    assert (state.answer.is_waiting, state.answer.mark.work.cells[0].source) == (True, percent)
    state.do("give", "4")
    assert "from 0 to 3" in state.halt
    state.do("resume")
    state.do(*step)
    assert (state.answer.is_waiting, standing(out, "e")) == (False, ("graded", total))
    assert ("Your instructor set this mark" in kit.page(out, "e")) == (step != ("keep",))


def test_hidden_names_reach_no_pane(kit, tmp_path):
    files = {
        "Ann Lee_11_assignsubmission_file/a.ipynb": kit.notebook(),
        "Ann Lee_11_assignsubmission_file/b.ipynb": kit.notebook(kit.MIDDLE),
        "zed_12_501_x.ipynb": "{",
    }
    kit.grade(kit.lay(tmp_path / "in", files), tmp_path / "out")
    for hidden in (True, False):
        marker, seen = Marker(tmp_path / "out", hide_names=hidden), ""
        for step in [("ask", REVIEW), ("move", 1), ("move", 1), ("move", 1)]:
            marker._act(None, {"action": step[0], "arguments": step[1:], "step": 1}, None)
            seen += str(marker.view)
        assert "Handed in 2 times" in seen
        assert [name in seen for name in ("Ann", "zed")] == [not hidden] * 2


def test_keeping_no_mark_says_so(out):
    state = state_at(out, "d", "total", REVIEW)
    state.do("keep")
    assert "no mark to keep" in state.news[0]


def test_two_reviews_of_one_student_are_told_apart(kit, inbox, out, again):
    kit.type_in(out / "marking.csv", "b", mark="1")
    kit.type_in(out / "overrides.csv", "b", item="middle", mark="1")
    kit.lay(inbox, {"b.ipynb": kit.notebook("def middle(x): return 100 * x.mean()", answer="New.")})
    (line,) = [line for line in again()[1].splitlines() if "needs_review: b." in line]
    shown = line.partition("b. ")[2].removesuffix("... (the rest is in class.html)")
    assert shown.endswith(" ")
    assert any(row["notes"].startswith(shown) for row in kit.rows(out / "grades.csv"))
    marker = Marker(out)
    marker._act(None, {"action": "ask", "arguments": [REVIEW], "step": 1}, None)
    assert "b: Middle ○" in marker.view["bar"]
    assert "b: Why? ○" in marker.view["bar"]


def test_points_that_changed_while_they_were_open_are_not_kept_unseen(kit, out, again):
    state = state_at(out, "b", "largest", "quick: Largest (largest)")
    again(assignments=[kit.tasks_file(out.parent, ("np.max", "np.min"))])
    state.do("keep")
    assert ("graded again" in state.halt, standing(out, "b")) == (True, ("graded", 0))
