"""What names have meant in the course of a notebook, since any cell may reuse or change them."""

import builtins
import inspect
import pickle
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import CodeType, ModuleType
from typing import Any


class Bindings:
    """Follows the notebook's namespace from one statement to the next."""

    def __init__(self, namespace: dict[str, Any], tasks: Sequence[str]) -> None:
        self.answers: dict[str, Callable[..., Any]] = {}  # each task's last definition
        self.functions: list[tuple[str, Callable[..., Any], int]] = []  # name, function and cell
        self.read: set[str] = set()  # by any of the notebook's functions
        self._namespace, self._tasks = namespace, tasks
        # By name, the last function or module: `sum = 0` does not make this forget `sum`.
        self._tools = _tools(vars(builtins) | namespace)
        self._first: dict[str, dict[str, Any]] = {}  # by task, what the names meant at first
        self._states: dict[str, dict[str, object]] = {}  # and a fingerprint of what they held

    def after_statement(self, code: CodeType | None, cell: int) -> None:
        """Takes note of what a statement defined."""
        self.read.update(*map(names_read_by, code.co_consts if code else ()))
        now = self._namespace.copy()
        for name, tool in _tools(now).items():
            if tool is self._tools.get(name):
                continue
            self._tools[name] = tool
            is_answer = name in self._tasks and callable(tool)
            if is_answer:
                self.answers[name], self._first[name], self._states[name] = tool, {}, {}
            if is_answer or (inspect.isfunction(tool) and tool.__globals__ is self._namespace):
                self.functions.append((name, tool, cell))
        now |= self._tools  # cells are run in any order, so `np = n * p` may also stand above
        for first in self._first.values():
            first |= {name: now[name] for name in (self.read & now.keys()) - first.keys()}

    def after_cell(self) -> None:
        """Takes note of the values that the answers use, when each is first seen."""
        for task, states in self._states.items():
            for name in self.used_by(self.answers[task]):
                if name in self._first[task] and name not in states:
                    states[name] = self._state(task, name)

    def used_by(self, function: Callable[..., Any]) -> list[str]:
        """The names that a function uses, itself or through the notebook's other functions."""
        names = dict.fromkeys(names_read_by(function))
        for name in (waiting := list(names)):
            helper = self._namespace.get(name)
            if inspect.isfunction(helper) and helper.__globals__ is self._namespace:
                waiting += [each for each in names_read_by(helper) if each not in names]
                names |= dict.fromkeys(waiting)
        return list(names)

    def changed_since(self, task: str) -> list[str]:
        """The names whose values an answer uses, and which were changed in place after it."""
        states = self._states.get(task, {})
        return [name for name in states if self._state(task, name) != states[name]]

    def reused_since(self, task: str) -> dict[str, Any]:
        """The earlier value of each name that has another one now. Answers stay the latest."""
        now = vars(builtins) | self._namespace
        return {
            name: value
            for name, value in self._first.get(task, {}).items()
            if name not in self.answers and (name not in now or now[name] is not value)
        }

    @contextmanager
    def replaced(self, names: dict[str, Any]) -> Iterator[None]:
        """Gives these names other values for a while, and each task's name its answer."""
        latest = self._namespace.copy()
        self._namespace.update(self.answers | names)
        try:
            yield
        finally:
            for name in names:
                self._namespace.pop(name, None)
            self._namespace.update(latest)

    def _state(self, task: str, name: str) -> object:
        value = self._first[task][name]
        with suppress(Exception):  # a value may refuse to be pickled, in any way
            if isinstance(value, ModuleType):  # as after `np.sum = 3`
                used = names_read_by(self.answers[task])
                return [callable(getattr(value, attribute, None)) for attribute in used]
            return None if inspect.isroutine(value) else zlib.crc32(pickle.dumps(value))
        return None


def names_read_by(function: object) -> list[str]:
    """The global names and attributes that a function or its code uses, in inner functions too."""
    code = function.__code__ if inspect.isfunction(function) else function
    if not isinstance(code, CodeType):
        return []
    return [*code.co_names, *(name for inner in code.co_consts for name in names_read_by(inner))]


def _tools(names: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in names.items() if callable(v) or type(v) is ModuleType}
