"""Show: put values and findings into the words that a learner reads."""

import inspect
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np

from uqcourse._internal.notes import TONES
from uqcourse.tasks.engine.calling import Outcome
from uqcourse.tasks.engine.comparing import as_numbers, close
from uqcourse.tasks.engine.credit import Case, Scoring
from uqcourse.tasks.engine.definition import Status, Task

DIGITS = 4
FINE_DIGITS = 10
MAX_SHOWN_NUMBERS = 36
MAX_SHOWN_ITEMS = 8  # of a list that is not an array of numbers
TONE_OF: dict[Status, str] = {
    "passed": "good",
    "partial": "info",
    "failed": "bad",
    "timeout": "bad",
    "not run": "bad",
    "not attempted": "waiting",
}


def shown(value: Any, digits: int = DIGITS) -> str:
    """A short, readable form of an argument or a result."""
    array = as_numbers(value)
    if array is not None:
        return _shown_array(array, digits)
    if not isinstance(value, list | tuple):
        return _shown_object(value)
    items = [shown(item, digits) for item in value[:MAX_SHOWN_ITEMS]]
    if len(value) > MAX_SHOWN_ITEMS:
        items.append("...")
    return f"[{', '.join(items)}]"


def failure(
    task: Task, case: Case, outcome: Outcome, expected: Any, reason: str, explanation: str
) -> str:
    """The message for a wrong answer: the problem, the result, and last the input.

    `reason` comes from the task's `fault`, and `explanation` from the diagnosis.
    """
    if task.options:
        letters = ", ".join(f'"{letter}"' for letter in task.options)
        advice = explanation or f"Return one of the letters {letters}."
        lines = [f"Not yet. {advice}"]
    else:
        problem = "\n".join(filter(None, [explanation, reason, _result(task, outcome, expected)]))
        lines = [f"Not yet. {problem}", *_arguments(task, case)]
    if outcome.printed:
        lines.append(f"Your function printed:\n{outcome.printed.rstrip()}")
    return "\n".join(lines)


def checklist(parts: Iterable[tuple[str, int, bool]]) -> list[str]:
    """A line for each part of a task: its title, its points, and whether it was met."""
    return [
        f"  {TONES['good' if met else 'bad'][0]} {title} ({points if met else 0}/{points})"
        for title, points, met in parts
    ]


def ladder(scoring: Scoring, numbers: Mapping[str, float]) -> list[str]:
    """What the first missed tier lacks, advice on it, all the measures, and each tier."""
    n_reached, problem, steps = len(scoring.reached(numbers)), [], []
    for position, tier in enumerate(scoring.tiers):
        limits = [(name, f"below {limit:g}") for name, limit in tier.below.items()]
        limits += [(name, f"above {limit:g}") for name, limit in tier.above.items()]
        missed = tier.missed(numbers)
        if position == n_reached:
            lacking = [(name, limit) for name, limit in limits if name in missed]
            problem = [f"`{n}` must be {limit}, and is {numbers[n]:.4g}." for n, limit in lacking]
            advice = tier.advice
            problem += [advice] if isinstance(advice, str) else [advice.get(n, "") for n in missed]
        aside = "; met, but it needs the tiers above" * (position > n_reached and not missed)
        needs = " and ".join(map(" ".join, limits))
        steps.append((f"{tier.title}: {needs}{aside}", tier.points, position < n_reached))
    figures = ", ".join(f"{name} {shown(number)}" for name, number in numbers.items())
    return [*filter(None, problem), f"Measured: {figures}.", *checklist(steps)]


def _arguments(task: Task, case: Case) -> list[str]:
    pairs = zip(inspect.signature(task.reference).parameters, case, strict=False)
    lines = [f"    `{name} = {shown(value, _digits_for(value))}`" for name, value in pairs]
    return ["The input was:", *lines] if lines else []


def _digits_for(value: Any) -> int:
    """More than usual where a short input's different numbers would look like ties."""
    array = as_numbers(value)
    if array is None or array.size > MAX_SHOWN_NUMBERS:
        return DIGITS
    numbers = np.unique(array).tolist()
    return FINE_DIGITS if len({f"{x:.{DIGITS}g}" for x in numbers}) < len(numbers) else DIGITS


def _result(task: Task, outcome: Outcome, expected: Any) -> str:
    if outcome.kind == "blank":
        return "Your function reaches `raise NotImplementedError()`."
    is_secret = task.scoring is not None or not task.shows_reference
    if outcome.kind != "value":
        wanted = "" if is_secret else f"\nThe expected result is `{shown(expected)}`."
        return f"Your function raises {outcome.value}: {outcome.detail}{wanted}"
    if is_secret:
        return f"You return `{shown(outcome.value)}`."
    if task.fault:
        return f"You return `{shown(outcome.value)}`; one right answer is `{shown(expected)}`."
    return _contrast(outcome.value, expected, task.tolerance)


def _contrast(actual: Any, expected: Any, tolerance: float) -> str:
    digits = DIGITS if shown(actual) != shown(expected) else FINE_DIGITS
    text = f"You return `{shown(actual, digits)}`; expected `{shown(expected, digits)}`."
    got, wanted = as_numbers(actual), as_numbers(expected)
    if got is None or wanted is None:
        return text
    if got.shape != wanted.shape:
        return f"{text} Your result has shape {got.shape}, and should have shape {wanted.shape}."
    if got.size > MAX_SHOWN_NUMBERS:  # the difference may lie in the part that was left out
        at = tuple(np.argwhere(~close(got, wanted, tolerance))[0].tolist())
        return f"{text} At {list(at)} you have {shown(got[at], 6)}, not {shown(wanted[at], 6)}."
    return text


def _shown_object(value: Any) -> str:
    """A network's own form runs to many lines, and a loader's is an address."""
    if hasattr(value, "named_modules"):
        layers = [type(part).__name__ for part in value.modules() if not list(part.children())]
        return f"<{', '.join(layers)}; in {'train' if value.training else 'eval'} mode>"
    if hasattr(value, "batch_sampler"):
        order = "shuffled " if type(value.sampler).__name__ == "RandomSampler" else ""
        return f"<{len(value.dataset)} rows, in {order}batches of {value.batch_size}>"
    return repr(value)


def _shown_array(array: np.ndarray[Any, Any], digits: int) -> str:
    formats: Any = {"float_kind": lambda number: f"{number:.{digits}g}", "bool": str, "int": str}
    text = np.array2string(
        array, separator=", ", formatter=formats, threshold=MAX_SHOWN_NUMBERS, edgeitems=2
    )
    one_line = " ".join(text.split())
    return f"{one_line} (shape {array.shape})" if array.size > MAX_SHOWN_NUMBERS else one_line


def as_bars(systems: Mapping[str, Mapping[str, float]] | None) -> str:
    """A small bar chart for each measure. The first system stands out."""
    if not systems:
        return ""
    first = next(iter(systems))
    charts = []
    for measure in systems[first]:
        values = {name: numbers[measure] for name, numbers in systems.items()}
        sizes = {name: abs(value) if np.isfinite(value) else 0 for name, value in values.items()}
        longest = max(sizes.values()) or 1
        rows = [f'<b style="grid-column:1/4">{escape(measure)}</b>']
        for name, value in values.items():
            colour = TONES["info" if name == first else "waiting"][1]
            bar = f"height:0.9em;width:{sizes[name] / longest:.1%};background:{colour}"
            rows.append(f'<span>{escape(name)}</span><i style="{bar}"></i><span>{value:.4g}</span>')
        grid = "display:grid;grid-template-columns:auto 1fr auto;gap:2px 8px;align-items:center"
        charts.append(f'<div style="{grid};flex:1 1 17em;max-width:28em">{"".join(rows)}</div>')
    side_by_side = "display:flex;flex-wrap:wrap;gap:10px 28px;margin:8px 0;white-space:normal"
    return f'<div style="{side_by_side}">{"".join(charts)}</div>'
