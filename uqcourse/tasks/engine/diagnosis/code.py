"""What the learner's own code shows: one small edit that makes it pass, or else facts about it."""

import ast
import inspect
import pickle
import re
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import islice, product, starmap, takewhile
from timeit import timeit
from tokenize import TokenError
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from uqcourse.tasks.engine.calling import Outcome, TimeUp, call, plain
from uqcourse.tasks.engine.comparing import is_right, same
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Task
from uqcourse.tasks.engine.diagnosis.edits import TABLES, Editor
from uqcourse.tasks.engine.diagnosis.isolating import limited

MIN_EDIT_SECONDS = 0.03  # an edit gets this long, and ten times as long as the function took
FRESH_SEEDS, MAX_FRESH_SECONDS = range(1001, 1005), 0.15
MAX_QUOTED_CHARACTERS = 60
PASSES = "With one small change there, your function passes."


class Finding(NamedTuple):
    """Something that is true of the learner's code."""

    text: str
    is_edit: bool = False
    is_typo: bool = False  # a slip of Python, which a known mistake would only match by chance


class Source(NamedTuple):
    """A function as the learner wrote it, and in the regular form that is edited."""

    name: str
    written: list[str]
    tidy: str
    line_numbers: dict[int, int]  # from a line of `tidy` to a line of `written`

    def quoted(self, line: int) -> str:
        """The learner's own line that a line of `tidy` came from."""
        number = self.line_numbers[max(at for at in self.line_numbers if at <= line)]
        return f"    line {number + 1} of `{self.name}`: `{self.written[number].strip()}`"


def sources_of(function: Any) -> list[Source]:
    """The function's source and that of its helpers, as far as they can be found."""
    functions: list[Any] = [function] if isinstance(function, FunctionType) else []
    sources = []
    for each in functions:  # the list grows as we go
        with suppress(OSError, SyntaxError, TokenError):
            written = textwrap.dedent(inspect.getsource(each))
            tree = ast.parse(written).body[0]
            if isinstance(tree, ast.FunctionDef):
                sources.append(_source(tree, written))
                for helper in map(function.__globals__.get, re.findall(r"\w+", sources[-1].tidy)):
                    is_own = getattr(helper, "__globals__", None) is function.__globals__
                    functions += [helper] if is_own and helper not in functions else []
    return sources


def _source(tree: ast.FunctionDef, written: str) -> Source:
    tree.body = tree.body[1:] if ast.get_docstring(tree) and tree.body[1:] else tree.body
    # Escaped, because ast counts columns in bytes.
    tidy = re.sub(r"[^\x00-\x7f]", lambda letter: f"u{ord(letter[0])}", ast.unparse(tree))
    pairs: Any = zip(ast.walk(ast.parse(tidy).body[0]), ast.walk(tree), strict=False)
    numbers = {new.lineno - 1: old.lineno - 1 for new, old in pairs if isinstance(new, ast.stmt)}
    return Source(tree.name, written.split("\n"), tidy, numbers)


class Inspection(NamedTuple):
    """Runs the learner's function again, and edited copies of it. Run it only in isolation."""

    function: Any
    sources: Sequence[Source]
    task: Task
    cases: Sequence[Case]
    expected: Sequence[Any]
    failing: int  # the index of a case
    is_thorough: bool  # whether to try the loose rules too

    def findings(self) -> Iterator[Finding]:
        """Yields any fact that it finds, and then an edit that passes, if there is one."""
        before = self._lasting_values()
        first, second = (call(self.function, self.cases[self.failing]) for _ in range(2))
        if first.kind != second.kind or not same(first.value, second.value, 1e-9):
            changed = [name for name, now in self._lasting_values().items() if now != before[name]]
            cause = f"`{changed[0]}` keeps what earlier calls put in it." if changed else ""
            yield Finding(f"Your function gives another result each time on one input. {cause}")
            if changed:
                return
        yield from islice(self._passing_edits(), 1)

    def _lasting_values(self) -> dict[str, bytes]:
        """The values that outlast a call: default arguments, and the globals that it names."""
        names = re.findall(r"\w+", " ".join(source.tidy for source in self.sources))
        values = {name: self.function.__globals__.get(name) for name in names}
        values |= {p.name: p.default for p in inspect.signature(self.function).parameters.values()}
        kinds = (list, dict, set, int, float, np.ndarray, np.generic)
        return {name: pickle.dumps(v) for name, v in values.items() if isinstance(v, kinds)}

    def _passing_edits(self) -> Iterator[Finding]:
        seconds = [timeit(partial(call, self.function, case), number=1) for case in self.cases]
        seconds[self.failing] /= 4
        # Most edits fail on any input, so the quickest inputs come first.
        tests = [(self.cases[i], self.expected[i]) for i in np.argsort(seconds)]
        limit = MIN_EDIT_SECONDS + 10 * sum(seconds)
        compiled = {each.name: compile(each.tidy, "<edit>", "exec") for each in self.sources}

        def passes(name: str, text: str) -> bool:
            scope: dict[str, Any] = self.function.__globals__ | {"np": np, "deepcopy": deepcopy}
            with suppress(Exception, TimeUp):
                for code in (compiled | {name: compile(text, "<edit>", "exec")}).values():
                    exec(code, scope)
                test = partial(_is_right, self.task, scope[self.sources[0].name])
                if limited(limit, lambda: all(starmap(test, tests))):
                    return all(starmap(test, self._fresh_tests()))
            return False

        if passes(self.sources[0].name, self.sources[0].tidy):  # this source is not what ran
            return
        editors, tried = [(each, Editor(each.tidy)) for each in self.sources], set()
        rules = [rule for rule in TABLES["rule"] if self.is_thorough or not rule.get("loose")]
        for rule, (source, editor) in product(rules, editors):
            for edit in editor.edits(rule):
                text = "\n".join(edit.lines)
                if text not in tried and passes(source.name, text):
                    old = textwrap.shorten(edit.old, MAX_QUOTED_CHARACTERS, placeholder=" ...")
                    lines = [rule["say"].replace("{x}", old), source.quoted(edit.line), PASSES]
                    yield Finding("\n".join(lines), True, rule.get("typo", False))
                tried.add(text)

    def _fresh_tests(self) -> Iterator[tuple[Case, Any]]:
        """Other draws, since one of thousands of edits can pass a few inputs by luck."""
        cases = (case for seed in FRESH_SEEDS for case in self.task.cases(seed))
        end = time.thread_time() + MAX_FRESH_SECONDS
        for case in takewhile(lambda _: time.thread_time() < end, cases):
            yield case, call(self.task.reference, case).value


def _is_right(task: Task, edited: Callable[..., Any], case: Case, expected: Any) -> bool:
    """Quicker than judging a `call`, since it does not describe errors."""
    try:
        outcome = Outcome("value", plain(edited(*deepcopy(case))))
    except (Exception, SystemExit) as error:
        outcome = Outcome("error", type(error).__name__)
    return is_right(task, case, outcome, expected)


def facts_in(sources: Sequence[Source], is_needed: Callable[[int], bool]) -> Iterator[str]:
    """What can be read from the code without running it. `is_needed` takes an argument's place."""
    everything = "\n".join(source.tidy for source in sources)
    for fact, source in product(TABLES["fact"], sources):
        match = re.search(fact["text"], source.tidy, re.MULTILINE)
        if match and not re.search(fact["unless"], everything):
            line = source.tidy.count("\n", 0, match.end())
            yield f"{fact['say']}\n{source.quoted(line)}"
    for source in sources[:1]:
        function: Any = ast.parse(source.tidy).body[0]
        read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        for position, argument in enumerate(function.args.args):
            if argument.arg not in read and is_needed(position):
                yield f"Your function never uses its argument `{argument.arg}`."
