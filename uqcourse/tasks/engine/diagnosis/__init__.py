"""Diagnose: say what is certain about wrong results, and about the code that gave them."""

import re
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from uqcourse.tasks.engine.calling import Outcome
from uqcourse.tasks.engine.comparing import flat, same
from uqcourse.tasks.engine.diagnosis.code import FINISHED, Failure, Inspection, sources_of
from uqcourse.tasks.engine.diagnosis.isolating import isolated
from uqcourse.tasks.engine.diagnosis.results import n_different, slip_in_results

MEANINGS = tomllib.loads(Path(__file__).with_name("errors.toml").read_text("utf-8"))
STAGES = ("evident", "changing", "adding", "wide")
MAX_RIVALS = 3  # more edits than this point to no one place
SEVERAL = "Several small changes would each work, so the check cannot tell which one you need."


def from_results(failure: Failure) -> str:
    """Explain a failure by its results alone, as the grader does."""
    return _known(failure) or _general(failure) or (_suggested(failure) if failure.expected else "")


def from_code(function: Any, deadline: float, failure: Failure) -> str:
    """Explain a failure by the learner's code too. `deadline` is a time of `time.monotonic`."""
    first, expected, sources = failure.failing[0], failure.expected, sources_of(function)
    # An edit that passes would give away a choice or a secret, and tune a method to its score.
    if not (sources and failure.cases[first] and expected and failure.task.shows_reference):
        return from_results(failure)
    known, general = _known(failure), _general(failure)
    # If a rule turns the right results into theirs, an edit almost anywhere can make up for that.
    # And a handout's two examples prove too little for the wide edits.
    stages = STAGES[: 1 if general else 3 if known or len(expected) <= 2 else 4]
    inspection, observed = Inspection(function, sources, failure, stages), known or general
    findings = isolated(inspection.findings, (deadline - time.monotonic()) / (2 if known else 1))
    edits = [finding for finding in findings if finding.stage]
    if 0 < len(edits) <= MAX_RIVALS and (edits[0].is_typo or not observed):
        return "\n".join([SEVERAL] * (len(edits) > 1) + [edit.text for edit in edits])
    # Beside a known mistake, a line is worth showing only if it is the one place to change.
    if len(edits) == 1 and edits[0].stage != "adding" and FINISHED in findings:
        return f"{observed}\n{edits[0].text}"
    facts = [*(finding.text for finding in findings if not finding.stage), *inspection.facts()]
    return "\n".join(filter(None, [*facts, observed or _suggested(failure)]))


def _known(failure: Failure, everywhere: bool = True) -> str:
    """A known mistake that gives every wrong result, and if asked, the right ones too."""
    indices = dict.fromkeys([*failure.failing, *range(len(failure.cases) if everywhere else 0)])
    for mistake in failure.task.mistakes:
        if all(failure.agrees(mistake, index) for index in indices):
            return mistake.explanation
    return ""


def _suggested(failure: Failure) -> str:
    """A known mistake that gives at least the wrong results, or the meaning of an error."""
    wrong = [failure.outcomes[index] for index in failure.failing]
    # Too many slips lead to an error, or to NaN, 0 or 1, for that to point to one mistake.
    is_telling = n_different([0, 1, *(outcome.value for outcome in wrong)]) > 2
    known = _known(failure, everywhere=False) if is_telling else ""
    return known or meaning_of(wrong[0], failure.expected[failure.failing[0]])


def _general(failure: Failure) -> str:
    """A rule, such as "in percent", that gives every one of the results."""
    task, theirs, rights = failure.task, [each.value for each in failure.outcomes], failure.expected
    if task.options or task.scoring or not task.shows_reference:  # no one result to compare with
        return ""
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


def meaning_of(outcome: Outcome, right: Any = None) -> str:
    """Explain an error, a result of None, or a NaN or an infinity that `right` does not have."""
    if outcome.kind == "error":
        meaning = _look_up("errors", f"{outcome.value}: {outcome.detail}")
        return meaning and f"The error below often means that {meaning}"
    if outcome.value is None:
        printing = " `print` shows a value, but does not hand it back." if outcome.printed else ""
        return f"Your result is `None`. Does every path end in a `return` with a value?{printing}"
    theirs, allowed = (np.sum(~np.isfinite(flat(value))) for value in (outcome.value, right))
    cause = _look_up("warnings", outcome.detail) if theirs > allowed else ""
    return cause and f"Your result is not finite, and on the way numpy met {cause}"


def _look_up(kind: str, text: str) -> str:
    return next((words for sign, words in MEANINGS[kind].items() if re.search(sign, text)), "")
