"""Chooses each task's public examples, and writes the module that checks a student on them."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields

from uqcourse.tasks import Assignment, Task
from uqcourse.tasks.engine.calling import call
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.public import Public, literal

PUBLIC_SEED = 2**63  # above any that the grader draws
OTHER_SEEDS = range(10)
TRIED_SEEDS, LEARNT_SEEDS = 20, 15  # to see whether typed-in results would pass
MAX_EXAMPLES = 2
MAX_EXAMPLE_CHARACTERS = 50_000
WHY_NONE = "Inputs that are fixed, large, private or scored stay hidden. Give some in `examples`."
MODULE = '''"""The public checks. Keep this file beside the notebook."""

from numpy import array, inf, nan

from uqcourse.tasks.engine.public import Checks, Public

exercise = Checks(
{})
'''


def public_tasks(assignment: Assignment) -> list[Public]:
    """What students may know of each task."""
    with assignment.at_home():
        drawn = {task.name: _drawn_examples(task) for task in assignment.tasks}
    private = assignment.home.used - {*assignment.data_files.values()} if assignment.home else ()
    if any(path.suffix != ".py" for path in private):  # the inputs may be rows of one
        drawn = {name: [case for case in cases if not case] for name, cases in drawn.items()}
    examples = drawn | dict(assignment.examples)
    with assignment.at_home():
        return [_public(task, examples[task.name]) for task in assignment.tasks]


def as_module(tasks: Sequence[Public]) -> str:
    """The source of the module that holds the public checks."""
    lines = []
    for task in tasks:
        values = {field.name: getattr(task, field.name) for field in fields(task)}
        try:
            settings = [f"        {name}={literal(value)},\n" for name, value in values.items()]
        except TypeError as error:
            raise ValueError(f"In the examples of {task.name}, {error}.") from None
        lines += ["    Public(\n", *settings, "    ),\n"]
    return MODULE.format("".join(lines))


def described(assignment: Assignment, tasks: Sequence[Public]) -> Iterator[str]:
    """Tell the instructor what each task's public check shows, and warn of a weak task."""
    for task, public in zip(assignment.tasks, tasks, strict=True):
        if public.results:
            yield f"  {task.name}: public examples, with their results: {len(public.examples)}."
        elif public.examples:
            yield f"  {task.name}: students can check only that it gives a result."
        else:
            yield f"  {task.name}: no public examples. {WHY_NONE}"
        with assignment.at_home():
            repeated = what_repeats(task)
        if repeated:
            yield (
                f"    Warning: typed-in results would pass. {TRIED_SEEDS} seeds gave few "
                f"{repeated}. Draw an argument that has many values and changes the result."
            )


def what_repeats(task: Task) -> str:
    """What varies so little from seed to seed that a student could type the results in."""
    if task.options or not all(_texts(task.cases(0))):
        return ""
    draws = [task.cases(seed) for seed in range(TRIED_SEEDS)]
    inputs = [set(_texts(cases)) for cases in draws]
    learnt = set().union(*inputs[:LEARNT_SEEDS]) - {""}
    if sum(each <= learnt for each in inputs[LEARNT_SEEDS:]) > 1:
        return f"different cases ({len(set().union(*inputs))})"
    if task.fault or task.scoring:  # the reference's result is only one of many
        return ""
    results = [_texts([(call(task.reference, case).value,) for case in cases]) for cases in draws]
    if all(map(all, results)) and len(set(map(tuple, results))) <= LEARNT_SEEDS:
        return f"different results ({len(set().union(*results))})"
    return ""


def _drawn_examples(task: Task) -> list[Case]:
    """The first cases that no other seed gives. One that was written by hand stays hidden."""
    cases = task.cases(PUBLIC_SEED)
    if not cases[0]:  # a function without arguments has nothing to hide
        return [()]
    if task.scoring:  # it is scored on a few large draws, which a method should not be tuned to
        return []
    cases = [case for case in cases if getattr(case, "group", 0) == 0]
    hidden = {text for seed in OTHER_SEEDS for text in _texts(task.cases(seed))}
    pairs = zip(cases, _texts(cases), strict=True)
    return [case for case, text in pairs if text and text not in hidden][:MAX_EXAMPLES]


def _texts(cases: Sequence[Case]) -> list[str]:
    """Empty for a case that cannot be an example."""
    texts = [""] * len(cases)
    for at, case in enumerate(cases):
        if sum(getattr(value, "size", 0) for value in case) < MAX_EXAMPLE_CHARACTERS:
            with suppress(TypeError):
                texts[at] = literal(case)
    return [text if len(text) < MAX_EXAMPLE_CHARACTERS else "" for text in texts]


def _public(task: Task, examples: Sequence[Case]) -> Public:
    outcomes = []
    for case in examples:
        if not isinstance(case, tuple):
            raise ValueError(f"Each example of {task.name} must be a tuple of its arguments.")
        outcomes.append(call(task.reference, case))
        if outcomes[-1].kind != "value":
            raise ValueError(f"{task.name}'s reference fails on an example: {outcomes[-1].detail}")
    has_one_result = task.shows_reference and not (task.fault or task.scoring or task.may_raise)
    # Without arguments, the result is the whole answer.
    is_shown = has_one_result and not task.options and all(examples)
    return Public(
        name=task.name,
        parameters=list(inspect.signature(task.reference).parameters),
        examples=[tuple(case) for case in examples],
        results=[outcome.value for outcome in outcomes] if is_shown else [],
        options=sorted(task.options),
        hints=list(task.hints),
        forbidden=task.forbidden_names,
        tolerance=task.tolerance,
        seconds=task.seconds,
    )
