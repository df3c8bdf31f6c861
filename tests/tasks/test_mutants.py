"""A checker is itself tested: each small change to a right answer is refused, or is harmless.

The task's reference and its worked solution are both mutated, since many references only call
the package. `survivors.toml` lists the harmless changes. To try more seeds than usual, set
UQCOURSE_MUTANT_SEEDS to their number.
"""

import os
import re
import tomllib
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import nbformat
import numpy as np
import pytest
from mutants import mutants

from uqcourse.tasks.engine.calling import Outcome, call
from uqcourse.tasks.engine.catalogue import load_assignments
from uqcourse.tasks.engine.comparing import is_right
from uqcourse.tasks.engine.judging import mark

ROOT = Path(__file__).parents[2]
SEEDS = range(int(os.environ.get("UQCOURSE_MUTANT_SEEDS", 5)))
HARMLESS = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text("utf-8"))["harmless"]
TASKS = {task.name: (each.name, task) for each in load_assignments()[1:] for task in each.tasks}
CHOICES = [name for name, (_, task) in TASKS.items() if task.options]
# These accept any method that does the job, so no survivor is wrong.
OPEN = ["name_the_fault"]
OPEN += [name for name, (_, task) in TASKS.items() if task.scoring or not task.shows_reference]
FUNCTIONS = [name for name in TASKS if name not in CHOICES + OPEN]
RESULT_CHANGES = {
    "clipped below at 0": lambda result: np.clip(result, 0, None),
    "clipped above at 1": lambda result: np.clip(result, None, 1),
    "rounded to 3 decimals": lambda result: np.asarray(result, float).round(3),
}


def changed_answers(lecture, task):
    """Pairs of a change and the function that it gives."""
    yield from mutants(lecture, task)
    for change, alter in RESULT_CHANGES.items():
        yield change, partial(altered, task.reference, alter)


def altered(function, alter, *arguments):
    return alter(function(*arguments))


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_changed_answer_is_refused_on_every_seed_or_is_known_to_be_harmless(name):
    lecture, task = TASKS[name]

    @cache
    def paper(seed):
        return [(case, call(task.reference, case).value) for case in task.cases(seed)]

    def passes(function, seed):
        return all(is_right(task, case, call(function, case), right) for case, right in paper(seed))

    survivors = {
        change
        for change, function in changed_answers(lecture, task)
        if any(passes(function, seed) for seed in SEEDS)
    }
    listed = [entry["changes"] for entry in HARMLESS if name in entry["tasks"]]
    assert survivors == set().union(*listed)


@pytest.mark.parametrize("name", CHOICES)
def test_every_other_letter_in_the_question_is_refused_and_explained(name):
    lecture, task = TASKS[name]
    cells = nbformat.read(ROOT / "exercises" / f"{lecture}.ipynb", as_version=4).cells
    [question] = [above for above, cell in pairwise(cells) if f"def {name}(" in cell.source]
    letters = re.findall(r"^- \*\*(\w)\.", question.source, re.MULTILINE)
    verdicts = [mark(task, partial(str, letter), 0) for letter in letters]
    assert [verdict.status for verdict in verdicts].count("passed") == 1
    assert all(verdict.mistake for verdict in verdicts if verdict.status != "passed")


def test_a_diagnosis_that_confuses_any_two_faults_is_refused():
    _, task = TASKS["name_the_fault"]
    faults = task.reference.__globals__["CLUES"]
    for seed in SEEDS:
        cases = task.cases(seed)
        truths = [call(task.reference, case).value for case in cases]
        assert set(truths) == set(faults)
        for case, truth in zip(cases, truths, strict=True):
            accepted = [
                said for said in faults if is_right(task, case, Outcome("value", said), truth)
            ]
            assert accepted == [truth]
