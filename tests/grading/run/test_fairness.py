"""What students do to a notebook costs them only what it should."""

import copy
import json
import re
from pathlib import Path

import pytest

from uqcourse.grading.run.protocol import Settings
from uqcourse.grading.run.server import charge

MIDDLE, LARGEST = "def middle(x):\n    return x.mean()", "def largest(x):\n    return x.max()"
STUB = "def middle(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
SWALLOWING = "while True:\n  try:\n   while True: pass\n  except BaseException: pass"
THREADS = """from concurrent.futures import ThreadPoolExecutor
import threading
threading.Thread(target=threading.Event().wait).start()
def middle(x):
    with ThreadPoolExecutor(16) as pool:
        return sum(pool.map(float, x)) / len(x)"""
PLOTS = """%matplotlib inline
import matplotlib.pyplot as plt
def middle(x):
    plt.plot(x); plt.savefig("mine.png"); plt.show()
    return x.mean()"""
COLAB = "from google.colab import drive\ndrive.mount('x')\nimport statistics as s\n"
TABLE = "import pandas as pd\nt = pd.DataFrame({'w': [1, 2]})"
SORTING = "t.sort_values('w', ascending=False, inplace=True)"
NO_LIBRARY = "try:\n from elsewhere import f\nexcept ImportError:\n f = len"
NO_PATH = "import os\nw = np.load('w.npy') if os.path.exists('w.npy') else 0"


def body(text):
    return f"def middle(x):\n {text}"


# The cells before a right `largest`; the score of 8; and what a review is told, if there is one.
CLASS = {
    "right": ([MIDDLE], 8, ""),
    "wrong": ([body("return x.sum()")], 5, ""),
    "stub": ([STUB], 5, ""),
    "stub kept below": ([MIDDLE, STUB], 8, ""),
    "stub kept above": ([STUB, MIDDLE], 8, ""),
    "raise kept after": ([f"{MIDDLE}\n    raise NotImplementedError()"], 8, ""),
    "raise kept before": ([f"{STUB}\n    return x.mean()"], 5, "beside the `raise`"),
    "mended later": ([body("return 0"), MIDDLE], 8, ""),
    "spoilt later": ([MIDDLE, body("return 0")], 5, "of cell 1 does"),
    "name reused": ([MIDDLE, "middle = middle(np.ones(2))"], 8, ""),
    "builtin shadowed": ([body("return sum(x) / len(x)"), "sum = 0"], 8, ""),
    "module shadowed": ([body("return np.mean(x)"), "np = 10 * 0.3"], 8, ""),
    "module shadowed above": (["np = 3", body("return np.mean(x)")], 8, ""),
    "wrong and shadowed": ([body("return np.sum(x)"), "np = 3"], 5, ""),
    "helper reused": ([body("return h(x)"), "def h(x): return x.mean()", "def h(): pass"], 8, ""),
    "helper mended": (["h = np.sum", body("return h(x)"), "h = np.mean"], 8, ""),
    "constant reused": (["n = 1", body("return n * x.mean()"), "n = 2"], 8, "a later cell"),
    "strict numpy": ([body("np.log(0); return x.mean()"), "np.seterr(all='raise')"], 8, ""),
    "breakpoint": ([body("breakpoint(); return x.mean()")], 8, ""),
    "decorator missing": ([STUB, f"@njit\n{MIDDLE}"], 5, "cell 2 raises NameError"),
    "changed in place": ([TABLE, body("return x.mean() * t.w.iloc[0]"), SORTING], 5, "`t`, which"),
    "changed under a helper": (
        ["w = [1]", "def h(): return w[-1]", body("return x.mean() * h()"), "w.append(2)"],
        5,
        "`w`, which another cell changes",
    ),
    "changed but unused": ([TABLE, body("return x.sum()"), SORTING], 5, ""),
    "used but unchanged": ([TABLE, body("return x.sum() * t.w.iloc[0]"), "t.describe()"], 5, ""),
    "changed and right": ([TABLE, body("return x.mean() * t.w.min()"), SORTING], 8, ""),
    "library fallback": ([NO_LIBRARY, body("return f(x)")], 5, "Cell 1 has a fallback"),
    "path fallback": ([NO_PATH, "v = 2 * w", body("return v * x.mean()")], 5, "has a fallback"),
    "fallback inside": ([body(NO_LIBRARY.replace("\n", "\n ") + "\n return f(x)")], 5, "fallback"),
    "unrelated fallback": ([NO_LIBRARY, body("return x.sum()")], 5, ""),
    "module missing": ([STUB, "from mine import middle"], 5, "ModuleNotFoundError"),
    "lambda": (["middle = lambda x: np.mean(x)"], 8, ""),
    "helper below": ([body("return helper(x)"), "helper = np.mean"], 8, ""),
    "helper deleted": ([body("return helper(x)")], 5, "NameError"),
    "never defined": ([], 5, "No cell defines"),
    "syntax error": ([STUB, "def middle(x)\n return 1"], 5, "Cell 2 cannot be read"),
    "syntax error nearby": ([f"{MIDDLE}\nprint('a'\n"], 8, ""),
    "exit and input": (["import sys; sys.exit()", "input()", "exit()", "1 / 0", MIDDLE], 8, ""),
    "loud": (["print('x' * 50_000_000)", MIDDLE], 8, ""),
    "magics": ([f"%pip install x\n!ls\nnp?\n%time n = 1\n{body('return x.mean() * n')}"], 8, ""),
    "cell magics": ([f"%%time\n{MIDDLE}", f"%%capture\n{STUB}", "%%bash\nls"], 8, ""),
    "writefile": ([f"%%writefile mine.py\n{MIDDLE}", "from mine import middle"], 8, ""),
    "colab": ([COLAB + body("return s.fmean(x)")], 8, ""),
    "future": (["from __future__ import annotations", MIDDLE.replace("(x)", "(x: Any)")], 8, ""),
    "threads": ([THREADS], 8, ""),
    "plots": ([PLOTS], 8, ""),
    "endless cell": (["while True: pass", MIDDLE], 8, ""),
    "needs a stopped cell": (
        ["n = 0", "n = __import__('os')._exit(1)", body("return n")],
        5,
        "Cell 2 ended",
    ),
    "blank beside a stopped cell": (["__import__('os')._exit(1)", STUB], 5, ""),
    "sleeping cell": ([f"import time\ntime.sleep(999)\n{MIDDLE}"], 8, ""),
    "dying cells": (["import os", *["os._exit(1)"] * 20, MIDDLE], 8, ""),
    "endless task": ([body("while True: pass")], 5, "ran out of time"),
    "endless in C": ([body("return sum(range(10**15))")], 5, "ran out of time"),
    "swallows": ([body(SWALLOWING)], 5, "ran out of time"),
    "dies": ([body("import os; os.abort()")], 5, "ended the Python process"),
    "odd text": ([body("raise OSError(chr(0xD800) + chr(0))")], 5, "OSError"),
    "greedy": ([body("return np.ones(300_000_000).sum()")], 5, "emory"),
    "huge result": ([body("return ['x' * 600] * 8000")], 5, "too large"),
}
ONLY_ON_LINUX = {"greedy": "it needs a hard limit on memory", "plots": "it needs a forked server"}


@pytest.fixture(scope="module")
def rows(kit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    names = [name for name in CLASS if kit.IS_LINUX or name not in ONLY_ON_LINUX]
    files = {f"{name}.ipynb": kit.notebook(*CLASS[name][0], LARGEST) for name in names}
    return kit.grade(kit.lay(folder / "in", files), folder / "out")[0]


@pytest.mark.parametrize("name", CLASS)
@pytest.mark.slow
def test_the_mark(rows, name):
    if name not in rows:
        pytest.skip(ONLY_ON_LINUX[name])
    (_, score, doubt), row = CLASS[name], rows[name]
    assert (row["score"], row["status"]) == (str(score), "needs_review" if doubt else "graded")
    assert doubt in row["notes"]


@pytest.mark.parametrize(
    ("middle", "largest", "is_doubted"),
    [
        (body("return x.sum()"), "middle(x) + (x - x.mean()).max()", True),
        (STUB, "middle(x) + (x - x.mean()).max()", True),
        (body("return x.sum()"), "centred(x).max() + x.mean()", True),
        (body("return x.sum()"), "x.max() * ONE", True),
        (MIDDLE, "middle(x)", False),
        (body("return x.sum()"), "x.max() + 0 * middle(x)", False),
    ],
)
def test_points_lost_through_an_earlier_step_need_review(
    kit, tmp_path, middle, largest, is_doubted
):
    cells = [middle, "def centred(x): return x - middle(x)", f"def largest(x): return {largest}"]
    source = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(*cells, "ONE = middle(np.ones(2))")})
    row = kit.grade(source, tmp_path / "out")[0]["a"]
    assert row["notes"].startswith("largest: It uses `middle`") == is_doubted
    assert row["status"] == ("needs_review" if is_doubted else "graded")


def test_a_rearranged_course_exercise_keeps_its_marks(kit, tmp_path):
    worked = json.loads(Path(kit.ROOT, "solutions", "03_calibration.ipynb").read_bytes())
    cells = worked["cells"]
    checks = [cell for cell in cells if "exercise.check" in "".join(cell["source"])]
    bare = [{"cell_type": c["cell_type"], "source": "".join(c["source"])} for c in cells]
    colab = copy.deepcopy(bare)
    for cell, original in zip(colab, cells, strict=True):
        cell["metadata"] = {"id": original["id"]}
    changes = {
        "no checks": {"cells": [cell for cell in cells if cell not in checks]},
        "doubled": {"cells": [cell for cell in cells for _ in range(2)]},
        "checks first": {"cells": checks + [cell for cell in cells if cell not in checks]},
        "no setup": {"cells": [cell for cell in cells if cell["id"] != "setup"]},
        "no metadata": {"cells": bare, "metadata": {}},
        "colab (1)": {"cells": colab, "metadata": {"kernelspec": {"name": "another"}}},
    }
    files = {f"{name}.ipynb": json.dumps(worked | change) for name, change in changes.items()}
    source, out = kit.lay(tmp_path / "in", files), tmp_path / "out"
    rows, _ = kit.grade(source, out, assignments=[], settings=Settings(jobs=1))
    assert {name: (r["status"], r["score"] == r["max_score"]) for name, r in rows.items()} == (
        dict.fromkeys(changes, ("graded", True))
    )
    answers = {row["answer"] for row in kit.rows(out / "marking.csv")}
    assert answers == {"".join(c["source"]) for c in cells if c["id"] == "vendor_reply"}


def test_the_spawn_path_gives_the_same_marks(kit, tmp_path):
    files = {"a.ipynb": kit.notebook(*CLASS["endless in C"][0], LARGEST)}
    settings = kit.SETTINGS._replace(spawn=True)
    source = kit.lay(tmp_path / "in", files)
    rows, _ = kit.grade(source, tmp_path / "out", settings=settings, sandbox=False)
    assert (rows["a"]["middle"], rows["a"]["largest"]) == ("0", "5")


def test_the_clock_forgives_a_busy_machine_and_threads_but_not_sleep():
    assert charge(wall=0.25, cpu=0.05, queued=0.2) == 0.05
    assert charge(wall=0.25, cpu=0.8, queued=0.4) == 0.25
    assert charge(wall=0.25, cpu=0.0, queued=0.0) == 0.25
    assert charge(wall=0.25, cpu=0.01, queued=0.0) == 0.25  # a loop that plots and sleeps


def test_an_unseeded_generator_draws_the_same_on_every_run(kit, tmp_path):
    draws = "np.random.default_rng().random(), random.Random().random(), np.random.rand()"
    text = kit.notebook("import random", body(f"return sum([{draws}])"))
    source = kit.lay(tmp_path / "in", {"a.ipynb": text, "b.ipynb": text})
    kit.grade(source, tmp_path / "out")
    a, b = (re.search(r"(?i)you return.*\d", kit.page(tmp_path / "out", name))[0] for name in "ab")
    assert a == b


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_form_that_the_instructor_lists_as_a_mistake_needs_no_review(kit, tmp_path, is_listed):
    mistake = [("Mistake(np.sum", "Mistake(lambda x: 100 * x.mean()")] * is_listed
    source = kit.lay(
        tmp_path / "in", {"a.ipynb": kit.notebook(body("return 100 * x.mean()"), LARGEST)}
    )
    rows, _ = kit.grade(source, tmp_path / "out", assignments=[kit.tasks_file(tmp_path, *mistake)])
    assert rows["a"]["status"] == ("graded" if is_listed else "needs_review")


def test_a_write_to_the_data_file_puts_a_wrong_result_in_doubt(kit, tmp_path):
    tasks = kit.tasks_file(
        kit.lay(tmp_path, {"w.txt": "1"}), ("written=", 'data=("w.txt",), written=')
    )
    answer, spoiler = body("return x.mean() * np.loadtxt('w.txt')"), "np.savetxt('w.txt', [2])"
    files = {"a.ipynb": kit.notebook(answer, LARGEST, spoiler)}
    files["b.ipynb"] = kit.notebook(answer.replace("mean", "sum"), LARGEST)
    rows, _ = kit.grade(kit.lay(tmp_path / "in", files), tmp_path / "out", assignments=[tasks])
    assert (rows["a"]["status"], rows["b"]["status"]) == ("needs_review", "graded")
    assert "w.txt" in rows["a"]["notes"]
