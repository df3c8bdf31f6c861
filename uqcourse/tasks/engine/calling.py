"""Call: run the learner's function, and keep plain data about each call."""

import copy
import ctypes
import inspect
import io
import re
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from uqcourse._internal.frameworks import as_array
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.forbidding import watching_for

MAX_RESULT_VALUES = 1_000_000
MAX_TEXT_CHARACTERS = 600
MAX_LINE_CHARACTERS = 200


class Outcome(NamedTuple):
    """What one call did. It survives a trip through JSON."""

    kind: Literal["value", "error", "blank", "delegated", "timeout"]
    value: Any = None  # the result; the error's type; or the function that was handed the work
    detail: str = ""  # of an error; or the first warning on the way to a value
    printed: str = ""
    overwritten: int | None = None  # the position of an argument that the call changed

    @property
    def is_data_error(self) -> bool:
        """Whether it raised an error that an unusual input, such as an absent class, can cause."""
        errors = ("IndexError", "KeyError", "ValueError", "ZeroDivisionError")
        return self.kind == "error" and self.value in errors


class TimeUp(BaseException):
    """Stops a call. It is not an Exception, so a learner's `except Exception` lets it through."""


def within(seconds: float, job: Callable[[], Any]) -> Any:
    """Run `job`, and raise TimeUp in it when the time is over. A call into C finishes first."""
    target = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(TimeUp)
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, target)
    timer.daemon = True
    timer.start()
    try:
        return job()
    finally:
        timer.cancel()
        timer.join()


def call_all(
    function: Callable[..., Any],
    cases: Sequence[Case],
    seconds: float | None,  # None where another process keeps the time
    forbidden: Sequence[str] = (),
) -> list[Outcome]:
    """One outcome for each case; it ends early if the time runs out or the work is handed over."""
    outcomes: list[Outcome] = []

    def run() -> None:
        for arguments in cases:
            with watching_for(forbidden) as used:
                outcome = call(function, arguments)
            outcomes.append(Outcome("delegated", used[0]) if used else outcome)
            if used:
                return

    try:
        run() if seconds is None else within(seconds, run)
    except TimeUp:
        del outcomes[len(cases) - 1 :]  # the time can run out just as the last call returns
        outcomes.append(Outcome("timeout"))
    return outcomes


def call(function: Callable[..., Any], arguments: Case) -> Outcome:
    """Call `function` on a copy of the arguments, and catch its errors and its output."""
    printed, given = _Head(), copy.deepcopy(arguments)
    # nbgrader gives no marks to a cell that writes to stderr.
    with (
        redirect_stdout(printed),
        redirect_stderr(_Head()),
        warnings.catch_warnings(record=True, action="default") as warned,
    ):
        try:
            value = plain(function(*given))
            warning = str(warned[0].message)[:MAX_LINE_CHARACTERS] if warned else ""
            changed = (i for i, x in enumerate(given) if _contents(x) != _contents(arguments[i]))
            return Outcome("value", value, warning, printed.getvalue(), next(changed, None))
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            if type(error) is NotImplementedError:
                return Outcome("blank", frames[-1].name)
            detail = (_refusal(error) or str(error))[:MAX_TEXT_CHARACTERS]
            if len(frames) > 1 and frames[1].filename != __file__ and frames[1].line:
                detail += f"\nin the line `{frames[1].line[:MAX_LINE_CHARACTERS]}`"
            return Outcome("error", type(error).__name__, detail, printed.getvalue())


def _contents(value: Any) -> Any:
    """The numbers in an array, a list or a network, in a form that can be compared."""
    with suppress(Exception):  # an unusual argument must not fail the answer
        if hasattr(value, "state_dict"):
            value = list(value.state_dict().values())
        if isinstance(value, list | tuple):
            return list(map(_contents, value))
        if hasattr(value, "shape") or isinstance(value, Real):
            return as_array(value).astype(float).tobytes()
    return None


def _refusal(error: BaseException) -> str:
    """What the package found wrong. Its remedy is for a model's outputs, so that is left off."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        is_method = re.match(r"uqcourse\.(?!tasks|_internal)", module)
        if is_method and isinstance(error, ValueError):
            finding = re.split(r"[.;] ", str(error))[0].rstrip(".")
            names, _, _, values = inspect.getargvalues(frame)
            given = [f"`{name}` {_outline(values[name])}" for name in names if name in values]
            name, got = frame.f_code.co_qualname, ", ".join(given)
            return f"`{name}` refuses what you gave it. {finding}. It got {got}."
    return ""


def _outline(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size and value.dtype.kind in "iuf":
        return f"of shape {value.shape}, from {value.min():.4g} to {value.max():.4g}"
    return f"= {value}" if isinstance(value, Real | str) else f"of type {type(value).__name__}"


def plain(value: Any) -> Any:
    """Numbers, text and None, in nested lists."""
    if value is None:
        return None
    if isinstance(value, str):
        return str(value[:MAX_TEXT_CHARACTERS])
    if type(value) in (bool, int) and abs(value) < 2**63:
        return value
    if isinstance(value, Real) and not isinstance(value, np.generic):
        return float(value)
    if hasattr(value, "__array__"):
        value = as_array(value)
    elif not isinstance(value, list | tuple | range | set | frozenset):
        raise TypeError(f"the result is a {type(value).__name__}; return numbers, arrays or text")
    n_values = value.size if isinstance(value, np.ndarray) else len(value)
    if n_values > MAX_RESULT_VALUES:
        raise ValueError(f"the result has {n_values:,} values, far more than was asked for")
    if not isinstance(value, np.ndarray):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        return [plain(item) for item in items]
    if value.dtype.kind == "f":
        return value.astype(np.float64).tolist()
    return value.tolist() if value.dtype.kind in "biu" else plain(value.tolist())


class _Head(io.StringIO):
    """Keeps only the start of what is written."""

    def write(self, text: str) -> int:
        super().write(text[: max(MAX_TEXT_CHARACTERS - self.tell(), 0)])
        return len(text)
