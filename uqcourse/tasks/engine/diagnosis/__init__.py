"""Diagnose: name the slip behind wrong results, from those results and from the learner's code."""

import re
import time
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uqcourse.tasks.engine.calling import Outcome, call
from uqcourse.tasks.engine.comparing import flat, is_right, same
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Mistake, Task
from uqcourse.tasks.engine.diagnosis.code import Inspection, facts_in, sources_of
from uqcourse.tasks.engine.diagnosis.isolating import isolated
from uqcourse.tasks.engine.diagnosis.results import n_different, slip_in_results

Caller = Callable[[Callable[..., Any], Case], Outcome]
MEANINGS = tomllib.loads(Path(__file__).with_name("errors.toml").read_text("utf-8"))


class Failure(NamedTuple):
    """What a wrong answer did on each of a task's cases."""

    task: Task
    cases: Sequence[Case]
    outcomes: Sequence[Outcome]
    expected: list[Any]  # empty for a task that is scored by tiers
    failing: list[int]  # the first is the one that the learner is shown
    caller: Caller

    def agrees(self, mistake: Mistake, index: int) -> bool:
        """Whether a known mistake does the same as the answer on one case."""
        theirs, known = self.outcomes[index], self.caller(mistake.wrong, self.cases[index])
        if theirs.kind == known.kind == "error":  # many slips raise on every input
            is_selective = any(outcome.kind == "value" for outcome in self.outcomes)
            is_same = theirs.detail.split("\n")[0] == known.detail.split("\n")[0]
            return is_same or (is_selective and theirs.is_data_error and known.is_data_error)
        return theirs.kind == known.kind and same(theirs.value, known.value, self.task.tolerance)


def from_results(failure: Failure) -> str:
    """Explain a failure by its results alone, as the grader does."""
    return _reproduced(failure) or _suggested(failure)


def from_code(function: Any, deadline: float, failure: Failure) -> str:
    """Explain a failure by the learner's code too. `deadline` is a time of `time.monotonic`."""
    task, first, sources = failure.task, failure.failing[0], sources_of(function)
    case, expected = failure.cases[first], failure.expected
    # An edit that passes would give away a choice or a secret, and tune a method to its score.
    if not (sources and case and expected and task.shows_reference):
        return from_results(failure)
    reproduced = _reproduced(failure)
    is_thorough = not reproduced and len(expected) > 2  # a handout's two examples prove too little
    inspection = Inspection(function, sources, task, failure.cases, expected, first, is_thorough)
    findings = isolated(inspection.findings, deadline - time.monotonic())
    if findings and findings[-1].is_edit:
        return "\n".join([findings[-1].text, "" if findings[-1].is_typo else reproduced]).strip()

    def is_needed(position: int) -> bool:
        without = call(task.reference, (*case[:position], None, *case[position + 1 :]))
        return not is_right(task, case, without, expected[first])

    facts = [*(finding.text.strip() for finding in findings), *facts_in(sources, is_needed)]
    rest = meaning_of(failure.outcomes[first], expected[first]) if facts else _suggested(failure)
    return "\n".join([*facts, reproduced or rest]).strip()


def _reproduced(failure: Failure) -> str:
    """A known mistake, or a rule such as "in percent", that gives every one of the results."""
    task, indices = failure.task, dict.fromkeys([*failure.failing, *range(len(failure.cases))])
    for mistake in task.mistakes:
        if all(failure.agrees(mistake, index) for index in indices):
            return mistake.explanation
    if task.options or task.scoring or not task.shows_reference:  # no one result to compare with
        return ""
    theirs, rights = [outcome.value for outcome in failure.outcomes], failure.expected
    if slip := slip_in_results(theirs, rights, failure.cases, task.tolerance):
        return f"Each of your results is {slip.format('the right one')}"
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in theirs + rights):
        return ""
    got, wanted = list(zip(*theirs, strict=True)), list(zip(*rights, strict=True))
    for wrong, name in enumerate(("first", "second")):
        slip = slip_in_results(got[wrong], wanted[wrong], failure.cases, task.tolerance)
        if slip and same(list(got[1 - wrong]), list(wanted[1 - wrong]), task.tolerance):
            return f"Only your {name} value is wrong. It is always {slip.format('the right one')}"
    return ""


def _suggested(failure: Failure) -> str:
    """A known mistake that gives every wrong result, or the meaning of an error or a warning."""
    failing, expected = failure.failing, failure.expected
    if not expected:
        return ""
    # Too many slips lead to an error, or to NaN, 0 or 1, for that to point to one mistake.
    if n_different([0, 1, *(failure.outcomes[index].value for index in failing)]) > 2:
        for mistake in failure.task.mistakes:
            if all(failure.agrees(mistake, index) for index in failing):
                return mistake.explanation
    return meaning_of(failure.outcomes[failing[0]], expected[failing[0]])


def meaning_of(outcome: Outcome, right: Any = None) -> str:
    """Explain an error, a result of None, or a NaN or an infinity that `right` does not have."""
    if outcome.kind == "error":
        return _look_up("errors", f"{outcome.value}: {outcome.detail}")
    if outcome.value is None:
        printing = " `print` shows a value, but does not hand it back." if outcome.printed else ""
        return f"Is a `return` missing?{printing}"
    theirs, allowed = (np.sum(~np.isfinite(flat(value))) for value in (outcome.value, right))
    cause = _look_up("warnings", outcome.detail) if theirs > allowed else ""
    return cause and f"Your result is not finite, and on the way numpy met {cause}"


def _look_up(kind: str, text: str) -> str:
    return next((words for sign, words in MEANINGS[kind].items() if re.search(sign, text)), "")
