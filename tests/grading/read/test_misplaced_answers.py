import json
from pathlib import Path

import pytest

from uqcourse.grading.read import handouts, read_download
from uqcourse.tasks.engine.catalogue import assignment_names, load_assignments

EXERCISES = Path(__file__).parents[3] / "exercises"
WORDS = "Since the mean is pulled by every value, and the median is not."
BLANK, QUESTION = (
    "YOUR ANSWER HERE",
    "## Why?\nSay in a sentence or two which of them you would report.",
)


def text(source):
    return {"cell_type": "markdown", "source": source}


def code(source):
    return {"cell_type": "code", "source": source}


def read(kit, folder, notebooks, assignments=()):
    """By student: the written answer, the doubts, and the misplaced answers."""
    files = {name: json.dumps({"cells": cells}) for name, cells in notebooks.items()}
    submissions, _ = read_download(kit.lay(folder, files), load_assignments(assignments))
    return {
        work.student.label: (
            *work.answers.values(),
            work.doubts,
            tuple(code.if_wrong | code.if_blank),
        )
        for work, code in submissions
    }


@pytest.mark.parametrize("name", assignment_names()[1:])
def test_each_exercise_is_empty_until_an_answer_is_put_anywhere(kit, tmp_path, name):
    cells = json.loads((EXERCISES / f"{name}.ipynb").read_bytes())["cells"]
    places = {
        f"{at}.ipynb": [*cells[:at], text(WORDS), *cells[at:]] for at in range(len(cells) + 1)
    }
    places["model.ipynb"] = json.loads(
        (EXERCISES / f"{name}.ipynb").read_text("utf-8").replace(BLANK, WORDS)
    )["cells"]
    found = read(kit, tmp_path, places | {"blank.ipynb": cells}, [name])
    assert found.pop("blank") == ("", (), ())
    assert all(answer.endswith(WORDS) for answer, _, _ in found.values())


def test_a_released_edition_is_known_after_its_text_has_changed(kit, tmp_path, monkeypatch):
    cells = json.loads((EXERCISES / "03_calibration.ipynb").read_bytes())["cells"]
    released = " ".join(f"{n:x}" for n in handouts.checksums("".join(c["source"]) for c in cells))
    course = {"exercises/03_calibration.ipynb": json.dumps({"cells": [text("Reworded")]})}
    kit.lay(tmp_path, course | {"released.txt": released})
    monkeypatch.setattr(handouts, "COURSE", tmp_path)
    monkeypatch.setattr(handouts, "RELEASED_LINES", tmp_path / "released.txt")
    assert read(kit, tmp_path / "in", {"a.ipynb": cells}) == {"a": ("", (), ())}


OWN = {
    "below": [text(QUESTION), text(BLANK), text(WORDS)],
    "comment": [text(QUESTION), text(BLANK), code(f"# {WORDS}")],
    "sentences": [text(QUESTION), text(BLANK), code(WORDS)],
    "heading": [text(QUESTION), text(BLANK), text(f"## Some thoughts\n{WORDS}")],
    "scratch": [text(QUESTION), text(BLANK), code("x = 1"), text(WORDS)],
    "question": [text(f"{QUESTION}\n{WORDS}"), text(BLANK)],
    "printed": [text(QUESTION), text(BLANK), code(f"print({WORDS!r})")],
}


@pytest.mark.parametrize("place", OWN)
@pytest.mark.parametrize("n_classmates", [0, 2])
def test_an_own_assignment_needs_no_handout_file(kit, tmp_path, place, n_classmates):
    top = [
        text("# Homework\nReturn the mean with `np.mean`, and then explain why you did so."),
        code(kit.MIDDLE),
    ]
    notebooks = {f"{n}.ipynb": [*top, text(QUESTION), text(BLANK)] for n in range(n_classmates)}
    found = read(kit, tmp_path, notebooks | {"a.ipynb": top + OWN[place]}, [kit.QUICK])
    answer, doubts, misplaced = found.pop("a")
    assert WORDS in answer
    assert ("Homework" in answer, doubts, misplaced) == (False, (), ())
    assert list(found.values()) == [("", (), ())] * n_classmates


@pytest.mark.parametrize(
    ("beside", "doubted"),
    [
        ("essay.pdf", True),
        ("work.docx", True),
        ("work.pdf", False),
        ("README.md", False),
        ("x.csv", False),
    ],
)
@pytest.mark.parametrize("prefix", ["a/", "a_1_{}_", "A_7_assignsubmission_file_"])
def test_an_empty_answer_may_be_in_another_file(kit, tmp_path, prefix, beside, doubted):
    cells = [code(kit.MIDDLE), text("## Why?"), text(BLANK)]
    notebooks = {f"{prefix.format(5)}work.ipynb": cells}
    kit.lay(tmp_path, {f"{prefix.format(6)}{beside}": "words"})
    [(_, doubts, _)] = read(kit, tmp_path, notebooks, [kit.QUICK]).values()
    assert [doubt.item for doubt in doubts] == (["why"] if doubted else [])


@pytest.mark.parametrize(
    ("at", "cell", "shown"),
    [
        (99, code(f"def vendor_reply():\n    return {WORDS!r}"), WORDS),
        (99, code(f"def reply():\n    print({WORDS!r})\nreply()"), WORDS),
        (99, code("print('These two are not comparable, ours is noise')"), "not comparable"),
        (4, code(f"def helper():\n    return 1\n\n# {WORDS}"), WORDS),
        (4, text("7. Not comparable."), "Not comparable."),
        (4, code("# Q7: not comparable"), "not comparable"),
        (26, code("It is biased.\n% of cases matter, so\nreturn to one test set"), "biased"),
        (4, code(f"def helper():\n    {WORDS!r}\n    # {WORDS}\n    return 1"), ""),
        (4, text("Ask about this."), ""),
        (99, code("print('my score')"), ""),
        (99, code("exercise.review('vendor_reply', points=2)"), ""),
    ],
)
def test_an_answer_is_told_from_a_remark(kit, tmp_path, at, cell, shown):
    cells = json.loads((EXERCISES / "03_calibration.ipynb").read_bytes())["cells"]
    answer = read(kit, tmp_path, {"a.ipynb": [*cells[:at], cell, *cells[at:]]})["a"][0]
    assert shown in answer
    assert bool(answer) == bool(shown)


@pytest.mark.parametrize(
    ("first", "second", "is_shown"),
    [("![a](attachment:a.png)", WORDS, False), (BLANK, WORDS, False), (BLANK, f"1. {WORDS}", True)],
)
def test_a_short_answer_does_not_borrow_another_questions(kit, tmp_path, first, second, is_shown):
    tasks = Path(kit.QUICK).read_text("utf-8")
    tasks = tasks.replace("written=(", 'written=(Written(name="how", title="How?", rubric=("",)),')
    kit.lay(tmp_path, {"two.py": tasks})

    def cells(how, why):
        answers = text(how) | {"id": "how"}, text(why) | {"id": "why"}
        return [code(kit.MIDDLE), text("## How?"), answers[0], text(QUESTION), answers[1]]

    notebooks = {"a.ipynb": cells(first, second), "b.ipynb": cells(BLANK, BLANK)}
    how, why, *_ = read(kit, tmp_path / "in", notebooks, [str(tmp_path / "two.py")])["a"]
    assert (WORDS in how, why) == (is_shown, second)
