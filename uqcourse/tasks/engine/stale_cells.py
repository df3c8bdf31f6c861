"""Notice a function that the kernel still holds although its cell no longer defines it.

A cell that fails leaves the older definition in place, and a check would then judge code that is
no longer on the page.
"""

import dis
import inspect
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

from uqcourse.tasks.engine.calling import MAX_LINE_CHARACTERS

DEFINITION = re.compile(r"^([ \t]*)(?:def|class)\s+(\w+)|^(\w+)\s*=\s*lambda\b", re.MULTILINE)


class CellWatcher:
    """Follows the cells that an IPython shell runs."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._values: dict[str, object] = {}  # of the names that can be called
        self._cells: dict[str, str | None] = {}  # which defined each; some front ends send no id
        # What a name held when its cell failed or stopped defining it, and what to say about that.
        self._leftovers: dict[str, tuple[object, str]] = {}
        self._record_new_definitions(cell_id=None)

    def why_stale(self, name: str) -> str | None:
        """What is wrong with the cell of `name`, or of a function that it uses."""
        for used in self._names_behind(name):
            value, reason = self._leftovers.get(used, (None, None))
            if reason and value is self._namespace.get(used):
                return reason
        return None

    def after_cell(self, result: Any) -> None:
        """Note what a cell that has just run defined, and what it failed to define."""
        if result is None or result.info is None:  # cancelled before it began
            return
        cell_id, error = result.info.cell_id, result.error_before_exec or result.error_in_exec
        earlier = (name for name, cell in self._cells.items() if cell_id and cell == cell_id)
        expected = {name for name in earlier if self._values[name] is self._namespace.get(name)}
        if error is not None:
            parsed = result.error_before_exec is None
            expected |= _names_defined_in(result.info.raw_cell, parsed)
        for name in expected - self._record_new_definitions(cell_id):
            self._leftovers[name] = self._namespace.get(name), _reason(name, error)

    def _record_new_definitions(self, cell_id: str | None) -> set[str]:
        names = self._namespace.items()
        new = {name for name, now in names if callable(now) and self._values.get(name) is not now}
        for name in new:
            self._values[name] = value = self._namespace[name]
            self._cells[name] = cell_id if self._is_written_here(name, value) else None
        return new

    def _is_written_here(self, name: str, value: object) -> bool:
        """Not an import or an alias, which give the very same object each time that they run."""
        module, own_name = getattr(value, "__module__", None), getattr(value, "__name__", None)
        return module == self._namespace.get("__name__") and own_name == name

    def _names_behind(self, name: str) -> list[str]:
        """`name`, the notebook's names that its code mentions, those that theirs do, and so on."""
        names = [name]
        for known in names:  # the list grows as we go
            for mentioned in self._mentions(self._namespace.get(known)):
                if mentioned not in names:
                    names.append(mentioned)
        return names

    def _mentions(self, value: object) -> Iterator[str]:
        for member in vars(value).values() if inspect.isclass(value) else [value]:
            function = inspect.unwrap(member) if callable(member) else member
            if inspect.isfunction(function) and function.__globals__ is self._namespace:
                if member is self._namespace.get(function.__name__):
                    yield function.__name__  # for an alias, as in `answer = my_draft`
                yield from _global_names(function.__code__)


_watchers: dict[object, CellWatcher] = {}


def cell_watcher(namespace: dict[str, Any]) -> CellWatcher | None:
    """One for each shell, so that it outlives a second run of the notebook's first cell."""
    shell = namespace["get_ipython"]() if "get_ipython" in namespace else None
    if shell is None or not hasattr(shell, "events"):
        return None
    if shell not in _watchers:
        _watchers[shell] = CellWatcher(namespace)
        shell.events.register("post_run_cell", _watchers[shell].after_cell)
    return _watchers[shell]


def _names_defined_in(source: str, parsed: bool) -> set[str]:
    """An indented `def` is an inner function, unless the indent is the very error."""
    return {
        defined or assigned
        for indent, defined, assigned in DEFINITION.findall(source)
        if not (indent and parsed)
    }


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension or an inner function
            yield from _global_names(constant)


def _reason(name: str, error: BaseException | None) -> str:
    if error is None:
        return (
            f"The cell that defined `{name}` no longer does, so the kernel holds an old version. "
            "Check the function's name, and run the cell that defines it."
        )
    cause = type(error).__name__
    detail = error.msg if isinstance(error, SyntaxError) else str(error)
    if detail:
        cause += f": {detail[:MAX_LINE_CHARACTERS]}"
    return f"The cell with `{name}` failed before defining it ({cause}). Fix it and run it again."
