"""The checks that go out with a handout. They know a few examples, and no reference.

Students keep the files that `uqcourse handout` wrote, so these names and fields must stay.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uqcourse._internal.notes import Note
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Assignment, Task
from uqcourse.tasks.engine.exercise import Exercise
from uqcourse.tasks.engine.forbidding import WatchedName
from uqcourse.tasks.engine.judging import Verdict, mark

RIGHT = "Right on the public examples. Marking uses other inputs, so test the edge cases yourself."
RUNS = "It gives a result. Whether that is right is judged only when it is marked."
UNCHECKED = "This task has no public examples. It is judged only when it is marked."


@dataclass(frozen=True, kw_only=True)
class Public:
    """What students may know of a task."""

    name: str
    parameters: Sequence[str]
    examples: Sequence[Case]
    results: Sequence[Any]  # one for each example; none where they would give the answer away
    options: Sequence[str]
    hints: Sequence[str]
    forbidden: Sequence[str]
    tolerance: float
    seconds: float

    def mark(self, function: Any, explains: bool = True) -> Verdict:
        """Try a function on the examples. It is None if the student has not defined it."""
        if function is not None and not self.examples:
            if inspect.isfunction(function) and "NotImplementedError" in function.__code__.co_names:
                return Verdict("not attempted", "Not attempted.")
            return Verdict("passed", UNCHECKED)
        verdict = mark(self.as_task(), function, 0, explains)
        # Its first line says "Correct", which a few examples cannot show.
        lines = [RIGHT if self.results else RUNS, *verdict.message.split("\n")[1:]]
        return Verdict("passed", "\n".join(lines)) if verdict.status == "passed" else verdict

    def as_task(self) -> Task:
        """A task whose reference looks up the results of the examples."""
        results = dict(zip(map(literal, self.examples), self.results, strict=False))

        def look_up(*arguments: Any) -> Any:
            if results and literal(arguments) not in results:
                raise NotImplementedError  # a diagnosis asks about other inputs, too
            return results.get(literal(arguments), 0)

        def not_an_option(value: Any, *arguments: Any) -> str | None:
            is_option = str(value).strip(" \n().").casefold() in map(str.casefold, self.options)
            return "That is not an option." if self.options and not is_option else None

        kind = inspect.Parameter.POSITIONAL_ONLY
        names = [inspect.Parameter(name, kind) for name in self.parameters]
        vars(look_up)["__signature__"] = inspect.Signature(names)  # labels the failing input
        return Task(
            name=self.name,
            title=self.name,
            points=0,
            inputs=lambda rng: iter(self.examples),
            reference=look_up,
            fault=None if results else not_an_option,
            shows_reference=bool(results),
            options=tuple(self.options),
            hints=tuple(self.hints),
            forbidden=tuple(map(WatchedName, self.forbidden)),
            tolerance=self.tolerance,
            seconds=self.seconds,
        )


class Checks(Exercise):
    """Takes the place of `Exercise` in a handout, and tries only the public examples."""

    def __init__(self, *tasks: Public) -> None:
        self._public = {task.name: task for task in tasks}
        checkable = tuple(task.as_task() for task in tasks)
        super().__init__(Assignment(name="This notebook", title="", tasks=checkable))

    def progress(self) -> None:
        """Runs every public check."""
        for task in self.assignment.tasks:
            verdict = self._mark(task)
            Note(self._tone(task, verdict), f"`{task.name}`: {verdict.message}").show()

    def _judge(self, task: Task, function: Any, explains: bool) -> Verdict:
        return self._public[task.name].mark(function, explains)

    def _tone(self, task: Task, verdict: Verdict) -> str:
        is_unjudged = verdict.status == "passed" and not task.shows_reference
        return "info" if is_unjudged else super()._tone(task, verdict)


def literal(value: Any) -> str:
    """Python for exactly this value, given numpy's `array`, `inf` and `nan`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        shape = "" if value.size else f".reshape({value.shape})"
        return f"array({value.tolist()!r}, {str(value.dtype)!r}){shape}"
    if isinstance(value, np.generic):
        return literal(value.item())
    if type(value) is list:
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    if type(value) is dict:
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    raise TypeError(f"a {type(value).__name__} cannot be written into a handout")
