"""Judge: decide whether the plain values that came back are right, and if not, which mistake."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from uqcourse.tasks.engine import tiers
from uqcourse.tasks.engine.calling import Outcome, call, call_all
from uqcourse.tasks.engine.comparing import same
from uqcourse.tasks.engine.credit import Case, Scoring, Trial
from uqcourse.tasks.engine.definition import Status, Task
from uqcourse.tasks.engine.diagnosis import Caller, Evidence, diagnose, is_data_error
from uqcourse.tasks.engine.diagnosis.errors import meaning_of
from uqcourse.tasks.engine.showing import checklist, failure

WRONG_FORM = "That is not the form of result that the task asks for."
FORM_ERRORS = (TypeError, ValueError, IndexError, OverflowError)


class Verdict(NamedTuple):
    status: Status
    message: str
    mistake: str = ""  # the diagnosis, if there is one
    partial_points: int = 0
    measures: Mapping[str, Mapping[str, float]] | None = None  # of a scored task, by system
    too_good: str = ""  # for the instructor: why a scored result is better than is plausible

    def points(self, out_of: int) -> int:
        return out_of if self.status == "passed" else self.partial_points


def mark(task: Task, function: Any, seed: int) -> Verdict:
    """Calls and judges in this process. `function` is None if the learner has not defined it."""
    if function is None:
        return Verdict("not attempted", f"Not attempted. Run the cell that defines `{task.name}`.")
    cases = task.cases(seed)
    return judge(task, cases, call_all(function, cases, task.seconds, task.forbidden_names))


def judge(
    task: Task, cases: Sequence[Case], outcomes: Sequence[Outcome], caller: Caller = call
) -> Verdict:
    """`caller` runs the reference and the mistakes; for a class, pass one that remembers."""
    if unfinished := _unfinished(task, cases, outcomes):
        return unfinished
    if task.scoring:
        return _scored(task, task.scoring, cases, outcomes, caller)
    expected = [_expected(task, case, caller) for case in cases]
    failing = [
        index
        for index, outcome in enumerate(outcomes)
        if not is_right(task, cases[index], outcome, expected[index])
    ]
    if not failing:
        return Verdict("passed", f"Correct. {task.praise}".strip())

    explanation = diagnose(Evidence(task, cases, outcomes, failing, caller))
    first = failing[0]
    reason = _fault(task, cases[first], outcomes[first])
    message = failure(task, cases[first], outcomes[first], expected[first], reason, explanation)
    missed = {case.group for case in (cases[i] for i in failing) if isinstance(case, Trial)}
    parts = [(group.title, group.points, n not in missed) for n, group in enumerate(task.groups)]
    points = sum(points for _, points, met in parts if met)
    message = "\n".join([message, *checklist(parts)])
    return Verdict("partial" if points else "failed", message, explanation, points)


def _scored(
    task: Task, scoring: Scoring, cases: Sequence[Case], outcomes: Sequence[Outcome], caller: Caller
) -> Verdict:
    for case, outcome in zip(cases, outcomes, strict=True):
        reason = _fault(task, case, outcome)
        if reason or outcome.kind != "value" or outcome.value is None:
            meaning = meaning_of(outcome)
            return Verdict("failed", failure(task, case, outcome, None, reason, meaning), meaning)
    try:
        yours = tiers.measured(scoring, cases, [outcome.value for outcome in outcomes])
    except FORM_ERRORS:
        return Verdict("failed", failure(task, cases[0], outcomes[0], None, WRONG_FORM, ""))
    systems = {tiers.YOURS: yours}
    for name, baseline in scoring.baselines.items():
        systems[name] = tiers.measured(scoring, cases, [caller(baseline, c).value for c in cases])

    reached, lines = tiers.reached(scoring, yours), tiers.ladder(scoring, yours)
    too_good = tiers.too_good(scoring, yours)
    if len(reached) == len(scoring.tiers):
        message = "\n".join([f"Correct. {task.praise}".strip(), *lines])
        return Verdict("passed", message, measures=systems, too_good=too_good)
    points = sum(tier.points for tier in reached)
    explanation = diagnose(Evidence(task, cases, outcomes, list(range(len(cases))), caller))
    message = "\n".join([f"Not yet. {explanation}".strip(), *lines])
    status: Status = "partial" if points else "failed"
    return Verdict(status, message, explanation, points, systems, too_good)


def is_right(task: Task, case: Case, outcome: Outcome, expected: Any) -> bool:
    if task.may_raise and is_data_error(outcome):
        return task.may_raise(*case)
    if outcome.kind != "value" or outcome.value is None:
        return False
    if task.fault:
        return not _fault(task, case, outcome)
    return same(outcome.value, expected, task.tolerance)


def _unfinished(task: Task, cases: Sequence[Case], outcomes: Sequence[Outcome]) -> Verdict | None:
    """The verdict on a function that was stopped, or never started, and so has no results."""
    last = outcomes[-1]
    if all(outcome.kind == "blank" for outcome in outcomes):
        stub = f"`raise NotImplementedError()` in `{last.value}`"
        return Verdict("not attempted", f"Not attempted. Put your answer in place of {stub}.")
    if last.kind == "delegated":
        advice = "Here the task is to write that yourself."
        return Verdict("failed", f"Not yet. Your function calls `{last.value}`. {advice}")
    if last.kind == "timeout":
        advice = "Is there a loop that never ends?"
        return Verdict("timeout", f"Not yet. Stopped after {task.seconds:g} seconds. {advice}")
    if len(outcomes) != len(cases):
        return Verdict("failed", "Not yet. Your function did not answer every input.")
    return None


def _expected(task: Task, case: Case, caller: Caller) -> Any:
    reference = caller(task.reference, case)
    if reference.kind != "value":
        raise RuntimeError(f"The reference of task {task.name} fails: {reference}")
    return reference.value


def _fault(task: Task, case: Case, outcome: Outcome) -> str:
    """What a task with many right answers has against this result, if anything."""
    if task.fault is None or outcome.kind != "value" or outcome.value is None:
        return ""
    try:
        return task.fault(outcome.value, *case) or ""
    except FORM_ERRORS:
        return WRONG_FORM
