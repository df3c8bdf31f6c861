"""One run of a notebook: its statements, then its answers, and what puts lost points in doubt."""

import ast
import codeop
import copy
import errno
import inspect
import linecache
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from uqcourse.grading.run import kernel
from uqcourse.grading.run.bindings import Bindings, names_read_by
from uqcourse.grading.run.protocol import EXHAUSTED, Call, Job, Step, StepReport
from uqcourse.tasks.engine.calling import Outcome, call_all

MAX_VERSIONS_PER_TASK = 12
MIN_RECURSION_DEPTH = 1_000  # Python's default, which marking itself relies on
# What a student's own kernel may well have had: a name, a module, a file, a keyboard.
LACKING = (NameError, ImportError, OSError, EOFError)
USED_UP = (errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DEFINING = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
# Code that goes another way when a file or a library is missing.
FALLBACK = re.compile(
    r"except(?::| .*(?:Import|NotFound|OS|IO|Permission|URL|Exception))"
    r"|\b(?:exists|is_?file|is_?dir|glob|find_spec)\("
)


class Session:
    """Runs a notebook's statements and calls its answers, in the student's process."""

    def __init__(self, job: Job) -> None:
        self._namespace = kernel.start(job.code, job.settings.access is not None, job.examples)
        self._job, self._tasks = job, [call.name for call in job.calls]
        self._bindings = Bindings(self._namespace, self._tasks)
        self._compile = codeop.Compile()  # remembers `from __future__` between statements
        self._doubts: dict[str, str] = {}  # by name: why it may not mean what the student saw
        self._begun: set[str] = set()  # the functions that are more than a stub
        self._made_with: dict[str, list[str]] = {}  # by name: the tasks that its value came from
        self._data = {path: _stamp(path) for path in Path.cwd().rglob("*") if path.is_file()}

    def read(self, source: str, cell: int) -> list[ast.stmt]:
        """The statements of the next cell."""
        self._bindings.after_cell()
        found, error = kernel.parse(source, f"<cell {cell}>")
        self._lines = linecache.getlines(f"<cell {cell}>")
        if any(isinstance(statement, ast.Return) for statement in found):
            error = "A `return` is not indented."
        defined = [each.name for each in found if isinstance(each, ast.FunctionDef)]
        for name in self._tasks:
            n_written = len(re.findall(rf"\bdef\s+{name}\b", source))
            if error and n_written:
                self._doubts[name] = f"Cell {cell} cannot be read. {error}"
            elif n_written > defined.count(name):
                self._doubts[name] = f"Cell {cell} holds a definition that may not have run."
        return found

    def wants(self, statement: ast.stmt) -> bool:
        """Whether a statement is to be run. A stub never replaces an answer."""
        if isinstance(statement, ast.FunctionDef) and _is_stub(statement):
            return statement.name not in self._namespace
        return not self._job.only_definitions or isinstance(statement, DEFINING)

    def run(self, statement: ast.stmt, cell: int) -> None:
        """Runs a statement. What it sets is in doubt if the student's kernel may have had more."""
        names, code = _names_set_by(statement), None
        source = "".join(self._lines[statement.lineno - 1 : statement.end_lineno])
        is_function = isinstance(statement, ast.FunctionDef)
        used = [n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and not is_function]
        doubt = self._first_doubt([name for name in used if name not in self._tasks])
        if FALLBACK.search(source):
            doubt = f"Cell {cell} has a fallback for a missing file or library, which may have run."
        try:
            module: Any = ast.Module([statement], [])
            code = self._compile(module, f"<cell {cell}>", "exec")
            exec(code, self._namespace)
            self._begun.update(names if is_function and not _is_stub(statement) else ())
            sys.setrecursionlimit(max(sys.getrecursionlimit(), MIN_RECURSION_DEPTH))
        except BaseException as error:
            _leave_if_exhausted(error)
            # A SyntaxError here is `await` outside a kernel.
            if names and (is_function or isinstance(error, (*LACKING, SyntaxError))):
                doubt = f"Setting `{names[0]}` in cell {cell} raises {type(error).__name__}."
        self._doubts |= dict.fromkeys(names if doubt else (), doubt)
        self._made_with |= dict.fromkeys(names, self._tasks_behind(used))
        self._bindings.after_statement(code, cell)

    def seconds_for(self, call: Call) -> float:
        """The time allowed for `answer`, which may call the function twice."""
        return 2 * call.seconds if self._bindings.reused_since(call.name) else call.seconds

    def answer(self, step: Step, call: Call) -> StepReport:
        """Calls the last definition, and again with any reused name as it first was."""
        function = self._bindings.answers.get(call.name)
        if function is None:
            doubt = self._doubts.get(call.name, f"No cell defines `{call.name}`.")
            return StepReport(step, [], doubt)
        changed = self._bindings.changed_since(call.name)
        changed += [path.name for path, stamp in self._data.items() if _stamp(path) != stamp]
        outcomes, used = self._call(call, function, {}), self._bindings.used_by(function)
        doubt = self._doubt(call, function, outcomes) or self._first_doubt([call.name, *used])
        if changed and not doubt and outcomes[0].kind != "blank":
            doubt = f"It may use `{changed[0]}`, which another cell changes."
        attempts = [(outcomes, "")]
        if reused := self._bindings.reused_since(call.name):
            attempts.append((self._call(call, function, reused), "names as they were"))
        return StepReport(step, attempts, doubt, self._tasks_behind(used))

    def other_versions(self, step: Step, call: Call) -> StepReport:
        """Calls earlier definitions, renamed functions, and the answer with earlier helpers."""
        answer, doubt = self._bindings.answers.get(call.name), ""
        attempts: list[tuple[list[Outcome], str]] = []
        is_unanswered = answer is None or "NotImplementedError" in names_read_by(answer)
        for name, function, cell in reversed(self._bindings.functions):
            if len(attempts) == MAX_VERSIONS_PER_TASK:
                break
            if function is answer or "NotImplementedError" in names_read_by(function):
                continue
            origin, parameters = f"`{name}` of cell {cell}", _parameters(function)
            is_similar = call.name in name or bool(get_close_matches(name, [call.name], 1, 0.7))
            is_alike = is_similar or sorted(parameters) == sorted(call.parameters)
            fits = len(parameters) == len(call.parameters) and (is_alike or is_unanswered)
            if answer and name != call.name and name in names_read_by(answer):
                if function is not self._namespace.get(name):
                    outcomes = self._call(call, answer, {name: function})
                    attempts.append((outcomes, f"the answer with {origin}"))
            elif name == call.name or (fits and name not in self._tasks):
                attempts.append((self._call(call, function, {}), origin))
            is_unused = name not in self._tasks and name not in self._bindings.read
            if is_unanswered and is_unused and is_alike and parameters != call.parameters:
                doubt = f"{origin} may be the answer, with other arguments."
        return StepReport(step, attempts, doubt)

    def _call(
        self, call: Call, function: Callable[..., Any], names: dict[str, Any]
    ) -> list[Outcome]:
        with self._bindings.replaced(names), np.errstate(all="warn", under="ignore"):
            kernel.reseed()
            return call_all(function, pickle.loads(call.cases), None, call.forbidden)

    def _doubt(self, call: Call, function: Callable[..., Any], outcomes: list[Outcome]) -> str:
        kinds = [outcome.kind for outcome in outcomes]
        if "error" in kinds:
            case = pickle.loads(call.cases)[kinds.index("error")]
            with self._bindings.replaced({}), np.errstate(all="ignore"):
                if cause := _cause_of_error(function, case):
                    return cause
        if call.name in self._begun and ("blank", call.name) in [each[:2] for each in outcomes]:
            return "It has code beside the `raise`."
        parameters = _parameters(function)
        is_swapped = parameters != call.parameters and sorted(parameters) == sorted(call.parameters)
        return "It takes its arguments in another order." if is_swapped else ""

    def _tasks_behind(self, names: list[str]) -> list[str]:
        sources = set(names).union(*(self._made_with.get(name, ()) for name in names))
        return [task for task in self._tasks if task in sources]

    def _first_doubt(self, names: list[str]) -> str:
        return next((self._doubts[name] for name in names if name in self._doubts), "")


def _is_stub(function: Any) -> bool:
    """Whether it does nothing but raise NotImplementedError."""
    body = function.body[1:] if ast.get_docstring(function) is not None else function.body
    return [type(each) for each in body] == [ast.Raise] and "NotImplemented" in ast.dump(body[0])


def _names_set_by(statement: ast.stmt) -> list[str]:
    """The names that it defines, imports, assigns or assigns into."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.alias | ast.FunctionDef):
            names.append(getattr(node, "asname", None) or node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names.append(getattr(getattr(node, "value", node), "id", ""))
    return names


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_file() else None


def _cause_of_error(function: Callable[..., Any], case: tuple[Any, ...]) -> str:
    """Calls it again to see the error itself. Gives nothing for an ordinary bug."""
    try:
        result = function(*copy.deepcopy(case))
    except (Exception, SystemExit) as error:
        _leave_if_exhausted(error)
        calls = traceback.extract_tb(error.__traceback__)
        never_entered = len(calls) == 1  # it wants other arguments
        # A module lacks what another version of it has, such as np.trapz.
        other_version = isinstance(error, AttributeError) and (
            isinstance(error.obj, ModuleType) or calls[-1].filename.endswith("__init__.py")
        )
        if isinstance(error, LACKING) or other_version or never_entered:
            return f"It raises {type(error).__name__}: {error}"
        return ""
    return "" if callable(result) else f"It returns a {type(result).__name__}."


def _leave_if_exhausted(error: BaseException) -> None:
    """Once the memory or the files are used up, nothing later in this process gets a fair run."""
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in USED_UP):
        os._exit(EXHAUSTED)


def _parameters(function: Callable[..., Any]) -> list[str]:
    if not inspect.isfunction(function):
        return []
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]
