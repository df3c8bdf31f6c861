"""Judge: decide whether the plain values that came back are right, and if not, which mistake."""

import ast
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from uqcourse.tasks.engine.calling import Outcome, call, call_all
from uqcourse.tasks.engine.comparing import FORM_ERRORS, WRONG_FORM, fault_in, is_right
from uqcourse.tasks.engine.credit import Case, MarkedCase, Scoring
from uqcourse.tasks.engine.definition import Status, Task
from uqcourse.tasks.engine.diagnosis import from_code, from_results, meaning_of
from uqcourse.tasks.engine.diagnosis.code import Caller, Failure, sources_of
from uqcourse.tasks.engine.showing import checklist, failure, ladder

Explain = Callable[[Failure], str] | None
TOO_GOOD = "Its {} of {:.4g} is far beyond any known method. Were the labels looked up?"
MAX_DIAGNOSIS_SECONDS = 1.7  # so that a failed check answers within 2 s of the function's own time


class Verdict(NamedTuple):
    """The result of checking one task."""

    status: Status
    message: str
    mistake: str = ""  # the diagnosis, if there is one
    partial_points: int = 0
    measures: Mapping[str, Mapping[str, float]] | None = None  # of a scored task, by system
    too_good: str = ""  # for the instructor: why a scored result is better than is plausible

    def points(self, out_of: int) -> int:
        """The points earned, for a task that is worth `out_of`."""
        return out_of if self.status == "passed" else self.partial_points


def mark(task: Task, function: Any, seed: int, explains: bool = True) -> Verdict:
    """Call and judge in this process. `function` is None if the learner has not defined it."""
    if function is None:
        return Verdict("not attempted", f"Not attempted. Run the cell that defines `{task.name}`.")
    cases = task.cases(seed)
    outcomes = call_all(function, cases, task.seconds, task.forbidden_names)
    if all(outcome.kind == "blank" for outcome in outcomes) and _has_code_beside_raise(function):
        advice = "Delete `raise NotImplementedError()`, which stops your function."
        return Verdict("not run", f"Not checked. {advice}")
    explain = partial(from_code, function, time.monotonic() + MAX_DIAGNOSIS_SECONDS)
    return judge(task, cases, outcomes, call, explain if explains else None)


def judge(
    task: Task,
    cases: Sequence[Case],
    outcomes: Sequence[Outcome],
    caller: Caller = call,
    explain: Explain = from_results,
) -> Verdict:
    """Judge the outcomes. `caller` runs the reference and the mistakes, and may remember them."""
    if unfinished := _unfinished(task, cases, outcomes):
        return unfinished
    if task.scoring:
        tried = Failure(task, cases, outcomes, [], list(range(len(cases))), caller)
        return _scored(task.scoring, tried, explain)
    references = [caller(task.reference, case) for case in cases]
    if broken := [each for each in references if each.kind != "value"]:
        raise RuntimeError(f"The reference of task {task.name} fails: {broken[0]}")
    expected, note = [each.value for each in references], _overwriting(task, outcomes, references)
    rights = map(partial(is_right, task), cases, outcomes, expected)
    failing = [index for index, right in enumerate(rights) if not right]
    if not failing:
        return Verdict("passed", "\n".join([f"Correct. {task.praise}".strip(), *note]))

    why = explain(Failure(task, cases, outcomes, expected, failing, caller)) if explain else ""
    case, outcome = cases[failing[0]], outcomes[failing[0]]
    message = failure(task, case, outcome, expected[failing[0]], fault_in(task, case, outcome), why)
    missed = {case.group for case in (cases[i] for i in failing) if isinstance(case, MarkedCase)}
    parts = [(group.title, group.points, n not in missed) for n, group in enumerate(task.groups)]
    points = sum(points for _, points, met in parts if met)
    message = "\n".join([message, *note, *checklist(parts)])
    return Verdict("partial" if points else "failed", message, why, points)


def _scored(scoring: Scoring, tried: Failure, explain: Explain) -> Verdict:
    task, cases, outcomes = tried.task, tried.cases, tried.outcomes
    for case, outcome in zip(cases, outcomes, strict=True):
        reason = fault_in(task, case, outcome)
        if reason or outcome.kind != "value" or outcome.value is None:
            meaning = meaning_of(outcome)
            return Verdict("failed", failure(task, case, outcome, None, reason, meaning), meaning)
    try:
        yours = scoring.measured(cases, [outcome.value for outcome in outcomes])
    except FORM_ERRORS:
        return Verdict("failed", failure(task, cases[0], outcomes[0], None, WRONG_FORM, ""))
    systems = {"yours": yours}
    for name, baseline in scoring.baselines.items() if explain else ():
        systems[name] = scoring.measured(cases, [tried.caller(baseline, c).value for c in cases])

    reached, lines = scoring.reached(yours), "\n".join(ladder(scoring, yours))
    beyond = [name for name, limit in scoring.too_good.items() if yours[name] < limit]
    too_good = " ".join(TOO_GOOD.format(name, yours[name]) for name in beyond)
    if len(reached) == len(scoring.tiers):
        praise = f"Correct. {task.praise}".strip()
        return Verdict("passed", f"{praise}\n{lines}", measures=systems, too_good=too_good)
    points, why = sum(tier.points for tier in reached), explain(tried) if explain else ""
    message = "Not yet. " + f"{why}\n{lines}".strip()
    return Verdict("partial" if points else "failed", message, why, points, systems, too_good)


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


def _has_code_beside_raise(function: Any) -> bool:
    bodies: Any = [ast.parse(source.tidy).body[0] for source in sources_of(function)[:1]]
    return any(len(each.body) > 1 and "NotImplemented" in ast.dump(each) for each in bodies)


def _overwriting(task: Task, outcomes: Sequence[Outcome], expected: Sequence[Outcome]) -> list[str]:
    """A note if the answer changes an argument that the reference leaves alone."""
    changed = {each.overwritten for each in outcomes} - {each.overwritten for each in expected}
    return [
        f"Note: your function changes `{name}` in place, so whoever calls it loses the original. "
        "Work on a copy."
        for position, name in enumerate(inspect.signature(task.reference).parameters)
        if position in changed
    ]
