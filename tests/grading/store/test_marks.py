import pytest

from uqcourse.grading.work import Doubt, Item, Mark, Outline, Result, Student, Typed, Work
from uqcourse.tasks.engine.judging import Verdict

OUTLINE = Outline("n", "N", (Item("a", "A", 2), Item("b", "B", 3)), (Item("why", "Why?", 1),))
FAILED = dict.fromkeys("ab", Verdict("failed", ""))


@pytest.mark.parametrize(
    ("in_doubt", "typed", "status"),
    [
        (["a"], ["a"], "graded"),
        (["a"], ["total"], "graded"),
        (["a"], ["b"], "needs_review"),
        (["a", "b"], ["b"], "needs_review"),
        (["why"], ["why"], "graded"),
        ([None], ["b"], "graded"),
        ([None], ["why"], "needs_review"),
        ([None, "why"], ["why"], "needs_review"),
    ],
)
def test_a_typed_mark_settles_only_its_own_doubt(in_doubt, typed, status):
    doubts = tuple(Doubt(item, "b: its wording plays no part.") for item in in_doubt)
    work = Work(Student("s"), OUTLINE, result=Result(FAILED), doubts=doubts)
    assert Mark(work, dict.fromkeys(typed, Typed(0))).status == status
    assert Mark(work, dict.fromkeys(typed, Typed(None, "A comment."))).status == "needs_review"


@pytest.mark.parametrize("item", ["a", "total"])
def test_an_override_of_zero_counts(item):
    work = Work(Student("s"), OUTLINE, result=Result(FAILED | {"a": Verdict("passed", "")}))
    assert (Mark(work).total, Mark(work, {item: Typed(0)}).total) == (2, 0)


@pytest.mark.parametrize(("answer", "waiting"), [("", []), ("Words.", ["why"]), (None, ["why"])])
def test_only_an_empty_answer_needs_no_marker(answer, waiting):
    assert Mark(Work(Student("s"), OUTLINE, answers={"why": answer})).unmarked == waiting


@pytest.mark.parametrize(
    ("typed", "is_finished"),
    [([], False), (["a"], False), (["a", "b", "why"], True), (["total"], True)],
)
def test_unreadable_work_is_finished_only_when_all_of_it_has_a_mark(typed, is_finished):
    mark = Mark(Work(Student("s"), OUTLINE, "unreadable"), dict.fromkeys(typed, Typed(1)))
    assert (mark.unfinished == "") == is_finished
