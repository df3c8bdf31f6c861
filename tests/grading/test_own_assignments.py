"""Follows docs/own-assignments.md."""

import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest

from uqcourse.cli import main
from uqcourse.grading.publish.examples import public_tasks, what_repeats
from uqcourse.grading.publish.handout import blank_of
from uqcourse.tasks import Task, choice
from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.tasks.engine.judging import mark
from uqcourse.tasks.engine.public import RIGHT, RUNS, literal

PAGE = (Path(__file__).parents[2] / "docs" / "own-assignments.md").read_text(encoding="utf-8")
TASKS, CODE, QUESTION, ANSWER, HANDOUT, GRADE, GROUPS, TIERS, EXAMPLES = re.findall(
    r"```\w+\n(.*?)\n```", PAGE, re.S
)
STUB, SOLUTION = "raise NotImplementedError()", "return np.mean((probs - labels) ** 2)"


def notebook(code=CODE, *texts):
    cells = [nbformat.v4.new_code_cell(code), *map(nbformat.v4.new_markdown_cell, texts)]
    cells[0].outputs = [nbformat.v4.new_output("stream", text="A saved result")]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


@pytest.fixture
def desk(kit, tmp_path, monkeypatch):
    files = {"homework.py": TASKS, "worked.ipynb": notebook(CODE, QUESTION, ANSWER)}
    monkeypatch.chdir(kit.lay(tmp_path, files))
    return tmp_path


def grade(kit, command=GRADE):
    assert main(command.split()[1:] + ["--no-sandbox"] * (not kit.CONFINED)) == 0
    return [row["score"] for row in kit.rows(Path("marks", "grades.csv"))]


def test_the_page_works_as_written(kit, desk, monkeypatch, capsys):
    assert main(HANDOUT.split()[1:]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 3  # no warning
    files = {path.name: path.read_text("utf-8") for path in Path("handout").iterdir()}
    assert sorted(files) == ["homework.ipynb", "homework_checks.py"]
    for secret in ("** 2", "is proper", "A saved result", "[0.9, 0.2]", "Square each", "lambda"):
        assert secret not in "".join(files.values())

    blank = files["homework.ipynb"]
    right = blank.replace(STUB, SOLUTION).replace("YOUR ANSWER HERE", "It is proper.")
    wrong = blank.replace(STUB, "return np.abs(probs - labels).mean()")
    monkeypatch.syspath_prepend("handout")
    for text, said in [(right, RIGHT), (wrong, "expected `0."), (blank, "Not attempted")]:
        capsys.readouterr()
        cells = nbformat.reads(text, 4).cells
        exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})
        assert said in capsys.readouterr().out

    kit.lay(desk / "submissions", {"a.ipynb": right, "b.ipynb": wrong})
    assert grade(kit) == ["3", "0"]
    assert {row["status"] for row in kit.rows(desk / "marks/grades.csv")} == {"graded"}
    assert [row["answer"] for row in kit.rows(desk / "marks/marking.csv")] == ["It is proper.", ""]
    assert "Square each error" in kit.page(desk / "marks")


def test_a_handout_made_by_hand_still_works(kit, desk):
    code = f"import numpy as np\ndef binary_brier(probs, labels):\n    {SOLUTION}"
    cells = [("code", code), ("markdown", "## Why square the error?"), ("markdown", "So.")]
    text = json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]})
    kit.lay(desk / "submissions", {"a.ipynb": text})
    assert grade(kit) == ["3"]
    assert kit.rows(desk / "marks/marking.csv")[0]["answer"] == "So."


FAULTS = {
    "fails binary_brier": notebook(CODE.replace("** 2", "** 4"), QUESTION, ANSWER),
    "blank notebook earns": notebook(re.sub(".*SOLUTION", "", CODE), QUESTION, ANSWER),
    "has no END": notebook(CODE.replace("END", "THE"), QUESTION, ANSWER),
    "line of its own": notebook(CODE, QUESTION, "BEGIN SOLUTION It is proper. END SOLUTION"),
    "needs a heading": notebook(CODE, QUESTION, "It is proper."),
    "assignment's `data`": notebook(CODE.replace("return", "open('x'); return"), QUESTION, ANSWER),
    "not valid JSON": "{",
    "gives away the answer": notebook(f"{CODE}\nassert binary_brier() == 7", QUESTION, ANSWER),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_notebook_gives_no_handout(kit, desk, capsys, cause):
    kit.lay(desk, {"worked.ipynb": FAULTS[cause]})
    assert main(HANDOUT.split()[1:]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("handout").exists()


def test_the_handout_never_shares_a_folder_with_the_answers(desk, capsys):
    assert main([*HANDOUT.split()[1:-1], "."]) == 2
    assert "folder of its own" in capsys.readouterr().err


def test_inputs_that_never_change_stay_hidden_and_are_warned_of(kit, desk, capsys):
    kit.lay(desk, {"homework.py": TASKS.replace("(3, 10, 500)", "()")})
    assert main(HANDOUT.split()[1:]) == 0
    assert re.search(
        "no public examples. Inputs that are fixed.*\n.*typed-in", capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("inputs", "reference", "repeated"),
    [
        (lambda rng: [(rng.integers(3),) for _ in range(3)], abs, "different cases (3)"),
        (lambda rng: [(rng.integers(21),) for _ in range(4)], abs, "different cases"),
        (lambda rng: [(rng.random(),) for _ in range(3)], round, "different results (2)"),
        (lambda rng: [(rng.random(),) for _ in range(30)], round, ""),
        (lambda rng: [(1,), (2,), (3,), (rng.random(),)], abs, ""),
    ],
)
def test_few_cases_or_results_are_noticed(inputs, reference, repeated):
    said = what_repeats(Task(name="f", title="", points=1, inputs=inputs, reference=reference))
    assert (said.startswith(repeated), bool(said)) == (True, bool(repeated))


@pytest.mark.parametrize(("name", "reference"), [("f", "mine.f"), ("binary_brier", "reference")])
def test_data_may_not_hold_an_answer(kit, desk, capsys, name, reference):
    tasks = TASKS.replace("=reference", f"={reference}").replace("written=", "data=DATA, written=")
    module = f"import numpy as np\ndef {name}(probs, labels):\n    {SOLUTION}"
    kit.lay(desk, {"homework.py": f"import mine\nDATA = ('mine.py',)\n{tasks}", "mine.py": module})
    assert main(HANDOUT.split()[1:]) == 2
    assert "mine.py, which holds the answer to binary_brier" in capsys.readouterr().err


def test_a_visible_test_and_other_parameters_are_warned_of(kit, desk, capsys):
    code = f"{CODE}\nassert binary_brier(np.ones(1), np.ones(1)) == 0".replace("probs", "p")
    kit.lay(desk, {"worked.ipynb": notebook(code, QUESTION, ANSWER)})
    assert main(HANDOUT.split()[1:]) == 0
    said = capsys.readouterr().out
    assert "will see the test of binary_brier in cell 1" in said
    assert "(probs, labels), but students see (p, labels)" in said
    assert main(["check", "handout/homework.ipynb"]) == 2
    assert "run its `exercise.check` cells" in capsys.readouterr().err


def test_hidden_tests_and_an_answers_pictures_are_removed():
    code = "a = 1\n# begin hidden tests\nassert a == 7\n# end hidden tests"
    worked = nbformat.reads(notebook(code, "BEGIN SOLUTION\n![](attachment:p)\nEND SOLUTION"), 4)
    worked.cells[1].attachments = {"p": {"image/png": "AAAA"}}
    blank = blank_of(worked)
    assert (blank.cells[0].source, blank.cells[1].attachments) == ("a = 1", {})


def test_the_partial_credit_on_the_page_and_what_is_public_of_it(kit, desk):
    ending = "ASSIGNMENT = Assignment(name='n', title='N', tasks=(BRIER, MEAN, FORECAST))"
    kit.lay(desk, {"all.py": "\n".join([TASKS, GROUPS, TIERS, ending])})
    assignment = load_assignment("all.py")
    _, mean, forecast = assignment.tasks
    for seed in range(5):
        assert mark(mean, np.mean, seed).points(3) == 2
        assert mark(forecast, lambda humidity: humidity, seed).points(4) == 1
        assert mark(forecast, forecast.reference, seed).points(4) == 4

    pick = choice(name="pick", title="", answer="b", explanations={"b": "", "a": ""})
    assignment = replace(assignment, tasks=(*assignment.tasks, pick))
    brier, mean, forecast, pick = public_tasks(assignment)
    assert [len(case[0]) for case in brier.examples] == [3, 10]
    assert mean.mark(np.mean).message == RIGHT
    assert (forecast.examples, pick.results, pick.options) == ([], [], ["a", "b"])
    assert pick.mark(lambda: "a").message == pick.mark(lambda: "b").message == RUNS
    stub = {}
    exec(f"def forecast(humidity): {STUB}", stub)
    assert forecast.mark(stub["forecast"]).status == "not attempted"
    assert pick.mark(lambda: "z").status == "failed"

    chosen = eval(EXAMPLES.partition("=")[2])
    assert public_tasks(replace(assignment, examples=chosen))[0].results == [0.125]


@pytest.mark.parametrize(
    "value", [np.zeros((0, 3)), np.float32([np.nan, 0.1, -np.inf]), np.array(["a'"]), np.eye(2) > 0]
)
def test_an_array_is_written_exactly(value):
    (read,) = eval(literal((value,)), vars(np).copy())
    np.testing.assert_array_equal(read, value, strict=True)


WITH_FILES = {
    "course/week.py": """import numpy as np
from helpers import scaled
from uqcourse.tasks import Assignment, Task

def reference(row, scale):
    return scale(np.loadtxt("data/rows.csv")[row]) + float(open("offset.txt").read())

TASK = Task(name="look_up", title="", points=2, reference=reference,
            inputs=lambda rng: [(int(rng.integers(3)), scaled)])
ASSIGNMENT = Assignment(name="week", title="Week", tasks=(TASK,), data=("data",))
""",
    "course/helpers.py": "def scaled(x):\n    return 2 * x",
    "course/data/rows.csv": "1\n2\n3\n",
    "course/offset.txt": "0",
}
READER = """def look_up(row, scale):
    ### BEGIN SOLUTION
    return 2 * np.loadtxt("data/rows.csv")[row] + 0 * scale(1)
    ### END SOLUTION"""
GRADE_WEEK = "uqcourse grade in --assignment course/week.py --out marks"


def test_data_is_each_students_own_and_the_rest_is_private(kit, desk, runs):
    spoiler = "open('data/rows.csv', 'w').write('0')\n" + READER
    peeker = READER.replace("0 * scale(1)", "float(open('offset.txt').read())")
    files = {"in/a.ipynb": spoiler, "in/b.ipynb": READER, "in/c.ipynb": peeker}
    kit.lay(desk, WITH_FILES | {name: notebook(code) for name, code in files.items()})
    for _ in range(2):
        assert (grade(kit, GRADE_WEEK), len(runs)) == (["0", "2", "0"], 3)
    assert Path("course/data/rows.csv").read_text("utf-8") == "1\n2\n3\n"

    assert main(["handout", "course/week.py", "in/b.ipynb", "--out", "handout"]) == 0
    names = sorted(path.name for path in Path("handout").rglob("*.*"))
    assert names == ["rows.csv", "week.ipynb", "week_checks.py"]
    assert runpy.run_path("handout/week_checks.py")["exercise"]._task("look_up").cases(0) == []


@pytest.mark.parametrize("name", ["helpers.py", "data/rows.csv", "offset.txt"])
def test_an_edited_file_outdates_the_results(kit, desk, runs, name):
    kit.lay(desk, WITH_FILES | {"in/a.ipynb": notebook(READER)})
    assert grade(kit, GRADE_WEEK) == ["2"]
    kit.lay(desk / "course", {name: re.sub("[02]", "7", WITH_FILES[f"course/{name}"])})
    assert (grade(kit, GRADE_WEEK), len(runs)) == (["2" if "rows" in name else "0"], 2)


def test_two_folders_each_have_their_own_neighbours(kit, desk):
    for name in "ab":
        text = TASKS.replace('title="Scoring"', "title=__import__('helpers').TITLE")
        kit.lay(desk / name, {"t.py": text, "helpers.py": f"TITLE = {name!r}"})
    assert [load_assignment(f"{name}/t.py").title for name in "ab"] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n1 / 0", r"ZeroDivision.*\(mine.py, line 2\)"),
        ("from uqcourse.tasks import Task\nTask()", r"missing.*\(mine.py, line 2\)"),
        ("", "set ASSIGNMENT"),
        *(
            (TASKS.replace("written=(", f"{field}, written=("), cause)
            for field, cause in [
                ("data=('gone.csv',)", "does not exist"),
                ("data=('x.csv')", "comma"),
                ("data=('.',)", "only other files"),
                ("data=('../x',)", "only other files"),
                ("examples={'x': []}", "has no task 'x'"),
            ]
        ),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_file_is_explained(kit, tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        load_assignment(str(kit.lay(tmp_path, {"mine.py": text}) / "mine.py"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("old/worked copy.ipynb", notebook(CODE, QUESTION, ANSWER)),
        ("no markers.IPYNB.bak", notebook(re.sub(" *###.*\n?", "", CODE))),
        ("notes.md", ANSWER),
    ],
    ids=["copy", "backup", "written answer"],
)
def test_a_worked_answer_among_the_data_is_refused(kit, desk, capsys, name, text):
    tasks = TASKS.replace("written=", 'data=("data",), written=')
    kit.lay(desk, {"homework.py": tasks, f"data/{name}": text, "data/rows.csv": "1"})
    assert main(HANDOUT.split()[1:]) == 2
    assert f"would hand out data/{name}" in capsys.readouterr().err
    assert not Path("handout").exists()


def test_no_metadata_that_could_hold_an_answer_is_handed_out():
    worked = nbformat.reads(notebook(CODE, QUESTION), as_version=4)
    worked.metadata.update(kernelspec={"name": "python3"}, colab={"note": "SECRET"})
    for cell in worked.cells:
        cell.metadata.update(tags=["SECRET"], nbgrader={"grade_id": "a", "checksum": "SECRET"})
    blank = blank_of(worked)
    assert "SECRET" not in json.dumps(blank)
    assert (blank.metadata.kernelspec.name, blank.cells[0].metadata.nbgrader.grade_id) == (
        "python3",
        "a",
    )
