"""On the course's exercises: honest work is never graded too low, and plain work not doubted."""

import copy
import json
import random
from pathlib import Path

import pytest

from uqcourse.grading.run.protocol import Settings
from uqcourse.tasks.engine.catalogue import assignment_names, load_assignment

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[3]
GAP, CHOICE, BY_CLASS = "confidence_gap", "base_rate_forecast", "gap_by_prediction"
REPLY = "vendor_reply"
RIGHT = "probs.max(1).mean() - (probs.argmax(1) == labels).mean()"
WORDS = "The two numbers come from different test sets, so the smaller one proves very little."


def cells_of(folder, name="03_calibration"):
    cells = json.loads((ROOT / folder / f"{name}.ipynb").read_bytes())["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in cells]


BLANK = {cell["id"]: cell["source"] for cell in cells_of("exercises")}
SOLVED = {cell["id"]: cell["source"] for cell in cells_of("solutions")}
QUESTION = list(BLANK)[list(BLANK).index(REPLY) - 1]
OPTIONS = list(BLANK)[list(BLANK).index(CHOICE) - 1]
LAST, KEEP = list(BLANK)[-1], object()


def text(source):
    return {"cell_type": "markdown", "source": source}


def gap(body=f"return {RIGHT}", name=GAP, parameters="probs, labels"):
    return f"def {name}({parameters}):\n    " + body.replace("\n", "\n    ")


def choice(body):
    return f"def {CHOICE}():\n    {body}"


def notebook(changes):
    """The worked exercise. A list takes the place of each named cell; KEEP is as handed out."""
    cells = []
    for cell in cells_of("exercises"):
        usual = WORDS if cell["id"] == REPLY else SOLVED.get(cell["id"], KEEP)
        if not cell["metadata"].get("nbgrader", {}).get("solution"):
            usual = KEEP
        for at, new in enumerate(changes.get(cell["id"], [usual])):
            if new is KEEP:
                cells.append(cell)
            elif isinstance(new, str):
                cells.append((cell if at == 0 else {"cell_type": "code"}) | {"source": new})
            else:
                cells.append(new)
    return json.dumps({"cells": cells, "nbformat": 4})


def format_3(document):
    cells = [
        {
            "cell_type": c["cell_type"],
            "input" if c["cell_type"] == "code" else "source": c["source"],
        }
        for c in json.loads(document)["cells"]
    ]
    return json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": cells}]})


POOL = """import multiprocessing as mp
def hit(pair): return pair[0].argmax() == pair[1]
""" + gap(
    "with mp.Pool() as pool:\n  hits = pool.map(hit, zip(probs, labels))\n"
    "return probs.max(1).mean() - np.mean(hits)"
)
EXECUTOR = "from concurrent.futures import ProcessPoolExecutor\n" + gap(
    "with ProcessPoolExecutor(2) as pool:\n  top = pool.submit(np.max, probs, 1).result()\n"
    "return top.mean() - (probs.argmax(1) == labels).mean()"
)
FULL_MARKS = {
    "timed inside": {GAP: [gap(f"x = %time {RIGHT}\nreturn x")]},
    "timed comprehension": {GAP: [gap(f"x = %time [{RIGHT} for _ in 'a']\nreturn x[0]")]},
    "timing used": {GAP: [gap(f"t = %timeit -o probs.max()\nprint(t.best)\nreturn {RIGHT}")]},
    "timeit inside": {GAP: [gap(f"%timeit -n1 probs.max(1)\nreturn {RIGHT}")]},
    "get_ipython": {
        GAP: [
            "from IPython import get_ipython\n" + gap(f"get_ipython().system('ls')\nreturn {RIGHT}")
        ]
    },
    "old magic call": {GAP: [gap(f"get_ipython().magic('matplotlib inline')\nreturn {RIGHT}")]},
    "pylab": {
        GAP: ["%pylab inline", gap("return mean(amax(probs, 1) - (argmax(probs, 1) == labels))")]
    },
    "run a written file": {GAP: [f"%%writefile mine.py\n{gap()}", "%run mine.py"]},
    "pool": {GAP: [POOL]},
    "executor": {GAP: [EXECUTOR]},
    "progress bar": {
        GAP: ["from tqdm.auto import tqdm\n" + gap(f"list(tqdm(range(3)))\nreturn {RIGHT}")]
    },
    "display": {
        GAP: [
            "from IPython.display import *\n"
            + gap(f"clear_output(); display(Markdown('a'))\nreturn {RIGHT}")
        ]
    },
    "pandas": {GAP: ["import pandas as pd\n" + gap(f"return pd.Series([{RIGHT}]).iloc[0]")]},
    "indented cell": {GAP: ["  " + gap().replace("\n", "\n  ")]},
    "pasted prompt": {GAP: [">>> " + gap().replace("\n", "\n... ")]},
    "pip without a sign": {GAP: [f"pip install seaborn\n{gap()}"]},
    "under main": {GAP: ["if __name__ == '__main__':\n    " + gap().replace("\n", "\n    ")]},
    "deleted afterwards": {GAP: [gap(), f"del {GAP}"]},
    "reset afterwards": {GAP: [gap(), "%reset -f"]},
    "draft above": {GAP: [gap("return 0"), gap()]},
    "hoarding scratch": {GAP: ["kept = []\nwhile True: kept.append(np.ones(10**7))", gap()]},
    "small hoarding": {GAP: ["kept = []\nwhile True: kept.append(np.empty(10**4))", gap()]},
    "leaking scratch": {
        GAP: [
            "kept = []\nwhile True: kept.append(open('a', 'w'))",
            "import wave",
            gap(f"wave\nreturn {RIGHT}"),
        ]
    },
    "closed output": {GAP: ["import sys; sys.stdout.close()", gap(f"print(1)\nreturn {RIGHT}")]},
    "low recursion limit": {GAP: [gap(), "import sys; sys.setrecursionlimit(25)"]},
    "capital letter": {CHOICE: [choice("return '(C)'")]},
}
CHECK = {"cell_type": "code", "source": f'exercise.check("{GAP}")', "execution_count": 9}
PASSED = CHECK | {"outputs": [{"data": {"text/plain": ["✓ Correct."]}}]}
HELPER = f"def helper(p, y): return {RIGHT.replace('probs', 'p').replace('labels', 'y')}"
# What the marker is told.
DOUBTED = {
    "draft below": ({GAP: [gap(), gap("return 0")]}, f"`{GAP}` of cell"),
    "helper's draft below": (
        {GAP: [HELPER, "def helper(p, y): return 0", gap("return helper(probs, labels)")]},
        "with `helper`",
    ),
    "renamed": ({GAP: [KEEP, gap(name="mine").replace("probs", "p")]}, "`mine`"),
    "second version": ({GAP: [gap("return 0"), gap(name="attempt2")]}, "`attempt2`"),
    "renamed and rounded": ({GAP: [KEEP, gap(f"return round({RIGHT}, 3)", "mine")]}, "`mine`"),
    "renamed and swapped": ({GAP: [KEEP, gap(name="f", parameters="labels, probs")]}, "`f`"),
    "numpy overwritten": ({GAP: [gap(f"return np.sum({RIGHT})"), "np.sum = 3"]}, "`np`"),
    "awaited": ({GAP: ["w = 0\nw = await f()", gap(f"return w * ({RIGHT})")]}, "Setting `w`"),
    "body alone": ({GAP: [KEEP, f"    return {RIGHT}"]}, "outside the function"),
    "choice as a variable": ({CHOICE: [KEEP], LAST: [KEEP, f"{CHOICE} = 'c'"]}, "outside"),
    "choice beside a guess": ({CHOICE: [choice("return '?'"), text("I pick c")]}, "outside"),
    "one decimal": ({GAP: [gap(f"return round({RIGHT}, 1)")]}, "rounded"),
    "displayed": ({GAP: [gap(f"display({RIGHT})")]}, "is printed"),
    "choice by number": ({CHOICE: [choice("return 3")]}, "number"),
    "misspelt": ({GAP: [gap(name="confidence_gpa")]}, "No cell defines"),
    "rounded": ({GAP: [gap(f"return round({RIGHT}, 4)")]}, "rounded"),
    "rounded array": (
        {
            BY_CLASS: [
                SOLVED[BY_CLASS],
                f"f = {BY_CLASS}",
                f"{BY_CLASS} = lambda *a: np.round(f(*a), 2)",
            ]
        },
        BY_CLASS,
    ),
    "percent": ({GAP: [gap(f"return 100 * ({RIGHT})")]}, "percent"),
    "formatted": ({GAP: [gap(f"return 'gap: %.3f' % ({RIGHT})")]}, "in words"),
    "printed": ({GAP: [gap(f"print('The gap is', {RIGHT})")]}, "is printed"),
    "with extras": ({GAP: [gap(f"return {RIGHT}, probs.max(1)")]}, "other values"),
    "dict": ({GAP: [gap(f"return {{'gap': {RIGHT}}}")]}, "returns a dict"),
    "generator": ({GAP: [gap(f"yield {RIGHT}")]}, "returns a generator"),
    "swapped": ({GAP: [gap(parameters="labels, probs")]}, "another order"),
    "extra argument": ({GAP: [gap(parameters="probs, labels, n")]}, "TypeError"),
    "older numpy": ({GAP: [gap(f"return np.float({RIGHT})")]}, "AttributeError"),
    "missing library": ({GAP: [gap(f"import torch_extra\nreturn {RIGHT}")]}, "torch_extra"),
    "missing data": (
        {GAP: ["w = 0\nw = np.load('w.npy')", gap(f"return w * ({RIGHT})")]},
        "Setting `w`",
    ),
    "pasted inside the stub": ({GAP: [gap(gap())]}, "may not have run"),
    "in a class": (
        {GAP: [KEEP, "class Mine:\n    " + gap().replace("\n", "\n    ")]},
        "may not have run",
    ),
    "commented out": ({GAP: [KEEP, "# " + gap().replace("\n", "\n# ")]}, "may not have run"),
    "body in comments": ({GAP: [f"{BLANK[GAP]}\n    # return {RIGHT}"]}, "outside the function"),
    "under timeit": ({GAP: [KEEP, f"%%timeit\n{gap()}"]}, "may not have run"),
    "return not indented": ({GAP: [gap(f"x = {RIGHT}") + "\nreturn x"]}, "not indented"),
    "no function": ({GAP: [KEEP, f"answer = {RIGHT}"]}, "outside the function"),
    "in a text cell": ({GAP: [gap("return 0"), text(f"```python\n{gap()}\n```")]}, "text cell"),
    "body beside a wrong answer": ({GAP: [gap("return 0"), text(f"return {RIGHT}")]}, "outside"),
    "body in a text cell": ({GAP: [KEEP, text(f"return {RIGHT}")]}, "outside the function"),
    "passed when saved": ({GAP: [gap("return 0"), PASSED]}, "once passed"),
    "choice printed": ({CHOICE: [choice("print('c')")]}, "is printed"),
    "choice printed below": ({CHOICE: [KEEP, "print('c')"]}, "outside the function"),
    "choice assigned": ({CHOICE: [choice("answer = 'c'")]}, "outside the function"),
    "choice in a comment": ({CHOICE: [f"{BLANK[CHOICE]}  # c"]}, "outside the function"),
    "choice in Markdown": ({CHOICE: [KEEP, text("**c**")]}, "outside the function"),
    "choice at the end": (
        {CHOICE: [KEEP], LAST: [KEEP, text("Question 2: c")]},
        "outside the function",
    ),
    "choice ticked": (
        {CHOICE: [KEEP], OPTIONS: [BLANK[OPTIONS].replace("**c.**", "**c.** ✔")]},
        "outside",
    ),
    "choice explained": ({CHOICE: [choice("return 'c, since A is calibrated'")]}, "in words"),
    "choice in a list": ({CHOICE: [choice("return ['c']")]}, "in words"),
    "choice unquoted": ({CHOICE: [choice("return c")]}, "NameError"),
    "choice raised": ({CHOICE: [choice("raise NotImplementedError('c')")]}, "outside"),
}
WRITTEN = {
    "own heading": {REPLY: [KEEP, text(f"## Dear vendor\n{WORDS}")]},
    "below a heading": {REPLY: [KEEP, text("### Task 7"), text(WORDS)]},
    "after scratch": {REPLY: [KEEP, "x = 0.06 / 3", text(WORDS)]},
    "second half after scratch": {
        REPLY: ["First I compute something, which you can see just below.", "1 + 1", text(WORDS)]
    },
    "in the question": {REPLY: [KEEP], QUESTION: [f"{BLANK[QUESTION]}\n\n{WORDS}"]},
    "in the question's line": {REPLY: [KEEP], QUESTION: [f"{BLANK[QUESTION]} {WORDS}"]},
    "printed reply": {REPLY: [KEEP, f"print({WORDS!r})"]},
    "assigned": {REPLY: [KEEP, f"reply = '''{WORDS}'''\nprint(reply)"]},
    "returned": {REPLY: [KEEP, f"def reply():\n    return {WORDS!r}"]},
    "markdown magic": {REPLY: [KEEP, f"%%markdown\n{WORDS}"]},
    "raw": {REPLY: [KEEP, "x = 1", {"cell_type": "raw", "source": WORDS}]},
    "at the end": {REPLY: [KEEP], LAST: [KEEP, text(WORDS)]},
    "in the last cell": {REPLY: [KEEP], LAST: [f"{BLANK[LAST]}\n{WORDS}"]},
    "printed at the end": {REPLY: ["See below."], LAST: [KEEP, f"print({WORDS!r})"]},
    "above the question": {REPLY: [KEEP], QUESTION: [text(WORDS), KEEP]},
    "both cells deleted": {REPLY: [], QUESTION: [], LAST: [KEEP, text(WORDS)]},
}
# These need a fork, or hard limits on memory and files.
ONLY_ON_LINUX = ("pool", "executor", "hoarding scratch", "small hoarding", "leaking scratch")
BRACKETS = {"cell_type": "code", "source": "", "outputs": [{"text": "[1]" * 2_100_000}]}
FILES = {
    "format 3.ipynb": format_3(notebook({})),
    "brackets.ipynb": notebook({LAST: [KEEP, BRACKETS]}),
    "module/work.ipynb": notebook({GAP: [KEEP]}),
    "module/answers.py": gap(),
    "essay/work.ipynb": notebook({REPLY: [KEEP]}),
    "essay/reply.docx": "",
    "parts_1_10_a.ipynb": notebook({}),
    "parts_1_11_b.ipynb": notebook({GAP: [KEEP], REPLY: [KEEP]}),
}


@pytest.fixture(scope="module")
def graded(kit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("honest")
    changes = FULL_MARKS | WRITTEN | {name: change for name, (change, _) in DOUBTED.items()}
    names = [name for name in changes if kit.IS_LINUX or name not in ONLY_ON_LINUX]
    files = {f"{name}.ipynb": notebook(changes[name]) for name in names} | FILES
    settings = Settings(megabytes=700, jobs=2)
    rows, _ = kit.grade(
        kit.lay(folder / "in", files), folder / "out", assignments=[], settings=settings
    )
    return rows, {row["student"]: row["answer"] for row in kit.rows(folder / "out" / "marking.csv")}


@pytest.mark.parametrize("name", [*FULL_MARKS, "format 3", "brackets"])
def test_it_gets_full_marks(kit, graded, name):
    if name in ONLY_ON_LINUX and not kit.IS_LINUX:
        pytest.skip("it needs Linux")
    row = graded[0][name]
    assert (row["status"], row["score"]) == ("graded", row["max_score"]), row["notes"]
    assert graded[1][name] == WORDS


REASONS = {"module": "answers.py", "essay": "reply.docx", "parts_1": "parts_1_10_a.ipynb"}
REASONS |= {name: reason for name, (_, reason) in DOUBTED.items()}


@pytest.mark.parametrize("name", REASONS)
def test_it_is_doubted_with_the_reason(graded, name):
    assert graded[0][name]["status"] == "needs_review"
    assert REASONS[name] in graded[0][name]["notes"]


@pytest.mark.parametrize("name", [*WRITTEN, "parts_1"])
def test_the_marker_sees_the_written_answer(graded, name):
    assert WORDS in graded[1][name]


def ordinary(name, rng, kinds):
    """A notebook with plain right, wrong and blank answers, and the points that they earn."""
    tasks = {task.name: task for task in load_assignment(name).tasks}
    cells, points, unsolved = [text("Name: Student B, group C")], 0, []
    for handed, solved in zip(
        cells_of("exercises", name), cells_of("solutions", name), strict=True
    ):
        task, cell = tasks.get(handed["id"]), copy.copy(solved)  # with the outputs of a Run All
        cell["source"] = handed["source"]
        cells.append(cell)
        if task is None:
            continue
        kind = rng.choice(kinds)
        if any(f"{earlier}(" in solved["source"] for earlier in unsolved):
            kind = kinds[-1]  # the solution needs a step that this student lacks
        unsolved += [task.name] * (kind != "right")
        if kind == "right":
            cell["source"], points = solved["source"], points + task.points
        elif kind == "wrong":
            letters = [f"return {o!r}" for o in task.options if o != task.reference()]
            line = rng.choice(letters or ["return 0.5", "return 0", "pass", "return [][1]"])
            cell["source"] = handed["source"].replace("raise NotImplementedError()", line)
        scratch = [
            f'exercise.hint("{task.name}")',
            f"# try it\nprint('result:', {task.name}(np.ones((2, 2)), np.array([0, 1])))",
            "a = np.arange(6).reshape(2, 3)\nb = a.sum(axis=1)\nprint(a, b)",
            "def square(x):\n    return x * x\nsquare(3)",
            "from google.colab import drive",
            "",
        ]
        cells += [{"cell_type": "code", "source": source} for source in rng.sample(scratch, 3)]
        cells.append(text("TODO: come back to this"))
    return json.dumps({"cells": cells}), points


@pytest.mark.parametrize(
    "names",
    [["01_overconfidence"], pytest.param(assignment_names()[2:], marks=pytest.mark.slow)],
    ids=["one exercise", "the others"],
)
def test_an_ordinary_class_raises_no_flag(kit, tmp_path, names):
    rng = random.Random(0)
    students = {"idle": ["blank"], "lost": ["wrong"], "usual": ["right", "right", "wrong", "blank"]}
    work = {
        f"{name} {student}": ordinary(name, rng, kinds)
        for name in names
        if not load_assignment(name).needs
        for student, kinds in students.items()
    }
    source = kit.lay(tmp_path / "in", {f"{name}.ipynb": text for name, (text, _) in work.items()})
    rows, _ = kit.grade(source, tmp_path / "out", assignments=[], settings=Settings(jobs=2))
    assert {name: row["notes"] for name, row in rows.items() if row["status"] != "graded"} == {}
    assert {name: int(row["score"]) for name, row in rows.items()} == {
        name: points for name, (_, points) in work.items()
    }
    assert {row["answer"] for row in kit.rows(tmp_path / "out" / "marking.csv")} == {""}
