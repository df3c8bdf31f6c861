"""One assignment's inputs for one seed, and the verdicts on what a notebook made of them."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import cloudpickle

from uqcourse._internal.extras import lacking
from uqcourse.grading.run.near_matches import other_forms
from uqcourse.grading.run.protocol import Call, Ending, Run, Step
from uqcourse.grading.work import Code, Doubt, Remark, Result
from uqcourse.tasks import Assignment, Task
from uqcourse.tasks.engine.calling import Outcome, call
from uqcourse.tasks.engine.catalogue import draw_examples, is_of_course
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.judging import Verdict, judge

MAX_MESSAGE_CHARACTERS = 4_000
MAX_DOUBT_CHARACTERS = 300
PLACEHOLDERS = (None, "", "?", "...")  # results that are no answer


class AnswerKey:
    """Judges one assignment. Each reference value is computed once for the whole class."""

    def __init__(self, assignment: Assignment, seed: int) -> None:
        if lack := lacking(assignment.needs):  # or every answer would fail
            raise ValueError(f"No marks were given. {assignment.name} {lack}")
        self._tasks, self._at_home = assignment.tasks, assignment.at_home
        self.data, self._is_of_course = assignment.data_files, is_of_course(assignment)
        self._known: dict[tuple[int, int], Outcome] = {}
        self._cases: dict[str, list[Case]] = {}
        self.calls: list[Call] = []
        for task in self._tasks:
            try:
                with self._at_home():
                    cases = self._cases[task.name] = task.cases(seed)
                    outcomes = [self._call(task.reference, case) for case in cases]
                    verdict = judge(task, cases, outcomes, self._call)
                pickled = cloudpickle.dumps(cases)  # outside, so a neighbour's code goes along
                if verdict.status != "passed":
                    raise ValueError(f"its own reference does not pass. {verdict.message}")
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                cause += assignment.home.place_of(error) if assignment.home else ""
                raise ValueError(f"Task {task.name} cannot be marked: {cause}") from error
            parameters = list(inspect.signature(task.reference).parameters)[: len(cases[0])]
            forbidden = task.forbidden_names
            self.calls.append(Call(task.name, parameters, pickled, task.seconds, forbidden))

    @cached_property
    def examples(self) -> bytes:
        """What `uqcourse.tasks.example` gives for each task of a course assignment, pickled."""
        tasks = self._tasks if self._is_of_course else ()
        return cloudpickle.dumps({task.name: draw_examples(task) for task in tasks})

    def result(self, run: Run, code: Code) -> Result:
        """The verdicts on a run, with a doubt wherever lost points may be undeserved."""
        verdicts, reasons = {}, {}
        for number, task in enumerate(self._tasks):
            try:
                with self._at_home():
                    verdict, doubt = self._verdict(task, run, Step("answer", number))
                    if verdict.status != "passed" and not doubt:
                        doubt = self._other_answer(task, verdict, run, number, code)
            except MemoryError:
                raise OSError("The grader ran out of memory. See `ulimit -a`.") from None
            except Exception as error:  # one strange value must not stop the class
                verdict = Verdict("failed", "Not yet. Your result could not be judged.")
                doubt = f"Its result could not be judged ({type(error).__name__})."
            verdicts[task.name] = verdict._replace(message=verdict.message[:MAX_MESSAGE_CHARACTERS])
            reasons[task.name] = " ".join((verdict.too_good or doubt).split())
        lost = [name for name, verdict in verdicts.items() if verdict.status != "passed"]
        for report in run.reports.values():  # another cell may have spoilt it: an earlier task's
            name = self._tasks[report.step.number].name
            if name in lost and (spoilers := [n for n in lost if n != name and n in report.uses]):
                reasons[name] = reasons[name] or f"It uses `{spoilers[0]}`, which lost points too."
        doubts = [Doubt(name, why[:MAX_DOUBT_CHARACTERS]) for name, why in reasons.items() if why]
        incidents = dict.fromkeys(run.incidents)
        if any(verdict.status in ("failed", "partial") for verdict in verdicts.values()):
            # The answer may have needed what a stopped statement was to compute.
            return Result(verdicts, (*doubts, *(Doubt(None, text) for text in incidents)))
        notes = tuple(Remark(text, for_student=True) for text in incidents)
        return Result(verdicts, tuple(doubts), notes)

    def _verdict(self, task: Task, run: Run, step: Step) -> tuple[Verdict, str]:
        """The verdict on the answer's last definition, and any reason to doubt it."""
        if step in run.stopped:
            ending = run.stopped[step]
            if ending == Ending.TIME:
                return self._judge(task, [Outcome("timeout")]), f"It {ending}."
            return Verdict("failed", f"Not yet. Your function {ending}."), f"It {ending}."
        if step not in run.reports:
            return Verdict("not run", "The notebook stopped before this task."), "It was not run."
        _, attempts, doubt, _ = run.reports[step]
        outcomes = attempts[0][0] if attempts else []
        if not outcomes or (doubt and outcomes[0].kind == "blank"):
            return Verdict("not run", f"No answer ran. {doubt}"), doubt
        verdict = self._judge(task, outcomes)
        if verdict.status == "passed":
            return verdict, ""
        for with_first_names, _ in attempts[1:]:
            second = self._judge(task, with_first_names)
            if second.points(task.points) > verdict.points(task.points):
                # If both give results, a second guess looks the same as a reused name.
                broken = any(outcome.kind == "error" for outcome in outcomes)
                return second, "" if broken else "It is right until a later cell changes a name."
        return verdict, doubt

    def _other_answer(self, task: Task, marked: Verdict, run: Run, number: int, code: Code) -> str:
        """Which other version or form of the answer would earn more, or where one may stand."""
        if not (versions := run.reports.get(Step("versions", number))):
            return "Other versions of it in the notebook could not be tried."
        cases, known = self._cases[task.name], [mistake.explanation for mistake in task.mistakes]
        expected = [self._call(task.reference, case).value for case in cases]

        def earns_more(outcomes: list[Outcome]) -> bool:
            verdict = judge(task, cases, outcomes, self._call, explain=None)
            return verdict.points(task.points) > marked.points(task.points)

        answer = run.reports[Step("answer", number)].attempts[0]
        for outcomes, origin in [answer, *versions.attempts]:
            if origin and earns_more(outcomes):
                return f"What is marked earns less than {origin} does."
            for form, converted in other_forms(outcomes, expected):
                # The instructor has said that a known mistake is wrong.
                if earns_more(converted) and self._judge(task, outcomes).mistake not in known:
                    return f"The result of {origin or 'the answer'} looks right, but {form}."
        is_blank = all(each.kind == "blank" or each.value in PLACEHOLDERS for each in answer[0])
        signs = {**code.if_blank, **code.if_wrong} if is_blank else code.if_wrong
        return versions.doubt or signs.get(task.name, "")

    def _judge(self, task: Task, outcomes: Sequence[Outcome]) -> Verdict:
        return judge(task, self._cases[task.name], outcomes, self._call)

    def _call(self, function: Callable[..., Any], case: Case) -> Outcome:
        key = id(function), id(case)  # both live as long as this object
        if key not in self._known:
            self._known[key] = call(function, case)
        return self._known[key]
