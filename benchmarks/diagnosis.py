"""How many wrong answers are told their mistake, and how long a failed check takes.

Name .toml files to try other answers. With --all, it prints what each answer is told.
"""

import linecache
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

from timing import heading, row

from uqcourse.tasks.engine import judging
from uqcourse.tasks.engine.calling import call_all
from uqcourse.tasks.engine.catalogue import load_assignments

SETS = [Path(__file__).with_name(name) for name in ("blind_answers.toml", "practice_answers.toml")]
IMPORTS = """import numpy as np, torch, torch.nn.functional as F, uqcourse as uq
from torch import nn
from uqcourse import bayes
from uqcourse.intervals import rate_upper_bound"""
OWN_SECONDS: list[float] = []


def timed_call_all(*arguments: object) -> object:
    """Notes the time of the learner's own function, which does not count as waiting."""
    start = time.perf_counter()
    outcomes = call_all(*arguments)
    OWN_SECONDS.append(time.perf_counter() - start)
    return outcomes


def defined(answer: dict[str, str]) -> object:
    """The answer's function, whose source can be found as that of a notebook's cell can."""
    source, namespace = answer["source"], {"__name__": "__main__"}
    cell = f"<cell {hash(source)}>"
    linecache.cache[cell] = (len(source), None, source.splitlines(True), cell)
    exec(IMPORTS, namespace)
    exec(compile(source, cell, "exec"), namespace)
    return namespace[answer["task"]]


def main(path: Path) -> None:
    tasks = {task.name: task for each in load_assignments() for task in each.tasks}
    counts: Counter[str] = Counter()
    waits = []
    for number, answer in enumerate(tomllib.loads(path.read_text("utf-8"))["answers"], 1):
        task = tasks[answer["task"]]
        call_all(task.reference, task.cases(0)[:1], task.seconds)  # imports what the task needs
        function, start = defined(answer), time.perf_counter()
        verdict = judging.mark(task, function, seed=0)
        waits.append(time.perf_counter() - start - OWN_SECONDS.pop())
        counts["passed" if verdict.status == "passed" else "wrong"] += 1
        is_only_a_meaning = verdict.mistake.startswith("The error below")
        counts["explained"] += bool(verdict.mistake) and not is_only_a_meaning
        counts["by a line"] += "    line " in verdict.mistake
        if "--all" in sys.argv:
            told = verdict.mistake or f"NOTHING: {verdict.message[:150]}"
            print(f"{number}. {task.name} [{answer['slip']}] {waits[-1]:.1f} s\n{told}\n")
    heading(path.name, "wrong", "explained", "by a line", "passed", "median s", "slowest s")
    found = [counts[kind] for kind in ("wrong", "explained", "by a line", "passed")]
    row(*found, f"{sorted(waits)[len(waits) // 2]:.2f}", f"{max(waits):.2f}")


if __name__ == "__main__":
    judging.call_all = timed_call_all
    for each in [Path(word) for word in sys.argv[1:] if word.endswith(".toml")] or SETS:
        main(each)
