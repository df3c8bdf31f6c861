"""Notice when an answer hands its work to a function that the task forbids."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import FrameType, FunctionType

from uqcourse.working_copy.editions import CHECKS

# How the paths start of the files that hold the course's references.
REFERENCE_FILES = tuple(str(CHECKS / start) for start in ("l0", "l1", "project_", "open_steps"))


class WatchedName(str):
    """A result of `watched_name`. A handout holds these in place of the functions."""


def watched_name(tool: object) -> str:
    """The name that `tool` runs under, which is not always the one that it is imported by."""
    if isinstance(tool, WatchedName):
        return tool
    if inspect.isclass(tool):
        for member in vars(tool).values():
            method = _python_function(member)
            if method and method.__code__.co_qualname.startswith(f"{tool.__qualname__}."):
                return f"{method.__globals__.get('__name__')}.{tool.__qualname__}"
    elif function := _python_function(tool):
        return f"{function.__globals__.get('__name__')}.{function.__code__.co_qualname}"
    raise ValueError(
        f"`forbidden` cannot hold {tool!r}, because a call to it cannot be seen. "
        "List only functions that are written in Python, and classes that define such methods."
    )


@contextmanager
def watching_for(names: Sequence[str]) -> Iterator[list[str]]:
    """Lists calls to those names and to the tasks' references, under whatever alias."""
    used: list[str] = []
    prefixes = tuple(f"{name}." for name in names)

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
        if f"{name}.".startswith(prefixes):
            used.append(name)
        elif frame.f_code.co_filename.startswith(REFERENCE_FILES):
            used.append(frame.f_code.co_qualname)

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield used
    finally:
        sys.settrace(previous)


def _python_function(tool: object) -> FunctionType | None:
    """The Python function that runs whenever `tool` is called, if there is one."""
    if hasattr(tool, "cache_info"):  # a cached result runs nothing
        return None
    if isinstance(tool, partial):
        return _python_function(tool.func)
    if inspect.ismethod(tool):
        return _python_function(tool.__func__)
    if hasattr(tool, "__wrapped__"):  # decorators, and numpy's dispatchers such as np.var
        return _python_function(tool.__wrapped__)
    return tool if inspect.isfunction(tool) else None
