"""One assignment's inputs for one seed, and the verdicts on what a notebook made of them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cloudpickle

from uqcourse._internal.extras import lacking
from uqcourse.grading.read.work import Lead
from uqcourse.grading.remarks import Doubt, Note
from uqcourse.grading.run.forms import other_form
from uqcourse.grading.run.job import Call, Ending, Report, Step
from uqcourse.grading.run.runner import Run
from uqcourse.tasks import Assignment, Task
from uqcourse.tasks.engine.calling import Outcome, call
from uqcourse.tasks.engine.catalogue import draw_examples, is_of_course
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.judging import Verdict, judge

MAX_MESSAGE_CHARACTERS = 4_000
MAX_DOUBT_CHARACTERS = 300
PLACEHOLDERS = (None, "", "?", "...")  # results that are no answer


@dataclass(frozen=True)
class Result:
    verdicts: Mapping[str, Verdict]  # by task
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Note, ...] = ()

    def points(self, task: Task) -> int:
        return self.verdicts[task.name].points(task.points)


class Paper:
    """Each reference value is computed once for the whole class."""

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

    def result(self, run: Run, leads: Sequence[Lead]) -> Result:
        with self._at_home():
            return self._result(run, leads)

    def _result(self, run: Run, leads: Sequence[Lead]) -> Result:
        verdicts, doubts = {}, []
        for number, task in enumerate(self._tasks):
            answer, versions = Step("answer", number), Step("versions", number)
            try:
                verdict, doubt = self._verdict(task, run, answer)
                if verdict.status != "passed":
                    doubt = doubt or self._other_version(task, verdict, run, versions)
                    doubt = doubt or _lead(task, run.reports[answer], leads)
            except MemoryError:
                raise OSError("The grader ran out of memory. See `ulimit -a`.") from None
            except Exception as error:  # one strange value must not stop the class
                verdict = Verdict("failed", "Not yet. Your result could not be judged.")
                doubt = f"Its result could not be judged ({type(error).__name__})."
            message = verdict.message[:MAX_MESSAGE_CHARACTERS]
            verdicts[task.name] = verdict._replace(message=message)
            if doubt:
                doubts.append(Doubt(task.name, " ".join(doubt.split())[:MAX_DOUBT_CHARACTERS]))
        incidents = dict.fromkeys(run.incidents)
        if any(verdict.status in ("failed", "partial") for verdict in verdicts.values()):
            # The answer may have needed what a stopped statement was to compute.
            return Result(verdicts, (*doubts, *(Doubt(None, text) for text in incidents)))
        notes = tuple(Note(text, for_student=True) for text in incidents)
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
        _, attempts, doubt = run.reports[step]
        if not attempts or (doubt and attempts[0].outcomes[0].kind == "blank"):
            return Verdict("not run", f"No answer ran. {doubt}"), doubt
        outcomes = attempts[0].outcomes
        verdict = self._judge(task, outcomes)
        if verdict.status == "passed":
            return verdict, ""
        for with_first_names in attempts[1:]:
            second = self._judge(task, with_first_names.outcomes)
            if second.points(task.points) > verdict.points(task.points):
                # If both give results, a second guess looks the same as a reused name.
                broken = any(outcome.kind == "error" for outcome in outcomes)
                return second, "" if broken else "It is right until a later cell changes a name."
        if not doubt and not _is_known_mistake(task, verdict):
            doubt = other_form(outcomes, self._expected(task))
        return verdict, doubt

    def _other_version(self, task: Task, marked: Verdict, run: Run, step: Step) -> str:
        if step not in run.reports:
            return "Other versions of it in the notebook could not be tried."
        for outcomes, origin in run.reports[step].attempts:
            verdict = self._judge(task, outcomes)
            if verdict.status == "passed":
                return f"What is marked does not pass, but {origin} does."
            if verdict.partial_points > marked.partial_points:
                return f"What is marked earns less than {origin} does."
            if not _is_known_mistake(task, verdict) and other_form(outcomes, self._expected(task)):
                return f"What is marked does not pass, but {origin} nearly does."
        return run.reports[step].doubt

    def _judge(self, task: Task, outcomes: Sequence[Outcome]) -> Verdict:
        return judge(task, self._cases[task.name], outcomes, self._call)

    def _expected(self, task: Task) -> list[Any]:
        return [self._call(task.reference, case).value for case in self._cases[task.name]]

    def _call(self, function: Callable[..., Any], case: Case) -> Outcome:
        key = id(function), id(case)  # both live as long as this object
        if key not in self._known:
            self._known[key] = call(function, case)
        return self._known[key]


def _is_known_mistake(task: Task, verdict: Verdict) -> bool:
    """A general slip, such as percent for a fraction, may still deserve the marks."""
    return any(verdict.mistake == mistake.explanation for mistake in task.mistakes)


def _lead(task: Task, report: Report, leads: Sequence[Lead]) -> str:
    outcomes = report.attempts[0].outcomes
    answered = any(each.kind != "blank" and each.value not in PLACEHOLDERS for each in outcomes)
    for lead in leads:
        if lead.task == task.name and not (answered and lead.only_if_unanswered):
            return lead.text
    return ""
