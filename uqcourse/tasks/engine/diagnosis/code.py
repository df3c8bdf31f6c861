"""What the learner's own code shows: small edits that make it pass, or else facts about it."""

import ast
import inspect
import pickle
import re
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache, partial
from itertools import islice, product, starmap, takewhile
from os.path import commonprefix
from timeit import timeit
from tokenize import TokenError
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from uqcourse.tasks.engine.calling import Outcome, TimeUp, call, plain
from uqcourse.tasks.engine.comparing import is_right, same
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Mistake, Task
from uqcourse.tasks.engine.diagnosis.edits import TABLES, Edit, Editor, Rule
from uqcourse.tasks.engine.diagnosis.isolating import limited

Caller = Callable[[Callable[..., Any], Case], Outcome]
MIN_EDIT_SECONDS = 0.02  # an edit gets this long, and five times as long as the function took
FRESH_SEEDS, MAX_FRESH_SECONDS = range(1001, 1005), 0.1
MAX_QUOTED_CHARACTERS, MAX_EDITS = 60, 4


class Failure(NamedTuple):
    """What a wrong answer did on each of a task's cases."""

    task: Task
    cases: Sequence[Case]
    outcomes: Sequence[Outcome]
    expected: list[Any]  # empty for a task that is scored by tiers
    failing: list[int]  # the first is the one that the learner is shown
    caller: Caller

    def agrees(self, mistake: Mistake, index: int) -> bool:
        """Whether a known mistake does the same as the answer on one case."""
        theirs, known = self.outcomes[index], self.caller(mistake.wrong, self.cases[index])
        if theirs.kind == known.kind == "error":  # many slips raise on every input
            is_selective = any(outcome.kind == "value" for outcome in self.outcomes)
            is_same = theirs.detail.split("\n")[0] == known.detail.split("\n")[0]
            return is_same or (is_selective and theirs.is_data_error and known.is_data_error)
        return theirs.kind == known.kind and same(theirs.value, known.value, self.task.tolerance)


class Finding(NamedTuple):
    """Something that is true of the learner's code."""

    text: str
    stage: str = ""  # of the edit, in edits.toml; empty for a fact
    is_typo: bool = False


FINISHED = Finding("")  # the last finding, unless the time ran out


class Source(NamedTuple):
    """A function as the learner wrote it, and in the regular form that is edited."""

    name: str
    written: list[str]
    tidy: str
    line_numbers: dict[int, int]  # from a line of `tidy` to a line of `written`

    def quoted(self, line: int) -> str:
        """The learner's own line that a line of `tidy` came from."""
        number = self.line_numbers[min(at for at in self.line_numbers if at >= line)]
        if self.tidy.split("\n")[line].strip() == "else:":  # which is not a statement
            number = max(n for n in range(number + 1) if "else" in self.written[n])
        return f"    line {number + 1} of `{self.name}`: `{self.written[number].strip()}`"

    def described(self, edit: Edit, rule: Rule) -> str:
        """The kind of change that passes, and where it is. The fix itself is left unsaid."""
        words = f"{rule.get('because', '')} Your function passes if {rule['says']}.".strip()
        old = textwrap.shorten(edit.old, MAX_QUOTED_CHARACTERS, placeholder=" ...")
        lines = map(self.quoted, edit.changed)
        return "\n".join([words.replace("?.", "?").replace("{x}", old), *lines])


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
    """Runs the learner's function again, and edited copies of it. Isolate `findings`."""

    function: Any
    sources: Sequence[Source]
    failure: Failure
    stages: Sequence[str]  # of edits.toml

    def findings(self) -> Iterator[Finding]:
        """Yields any fact that it finds, and then the edits that pass."""
        before, case = self._lasting_values(), self.failure.cases[self.failure.failing[0]]
        first, second = (call(self.function, case) for _ in range(2))
        if first.kind != second.kind or not same(first.value, second.value, 1e-9):
            changed = [name for name, now in self._lasting_values().items() if now != before[name]]
            cause = f" `{changed[0]}` keeps what earlier calls put in it." if changed else ""
            yield Finding(f"Your function gives different results for the same input.{cause}")
            if changed:
                return
        yield from islice(self._passing_edits(), MAX_EDITS)
        yield FINISHED

    def facts(self) -> Iterator[str]:
        """What can be read from the code without running it."""
        everything = "\n".join(source.tidy for source in self.sources)
        for fact, source in product(TABLES["fact"], self.sources):
            match = re.search(fact["text"], source.tidy, re.MULTILINE)
            if match and not ("unless" in fact and re.search(fact["unless"], everything)):
                line = source.tidy.count("\n", 0, match.end())
                yield f"{fact['says']}\n{source.quoted(line)}"
        task, cases, _, expected, (first, *_), _ = self.failure
        function: Any = ast.parse(self.sources[0].tidy).body[0]
        used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        for at, argument in enumerate(function.args.args):
            without = (*cases[first][:at], None, *cases[first][at + 1 :])
            if argument.arg not in used and not _is_right(
                task, task.reference, without, expected[first]
            ):
                yield f"Your function never uses its argument `{argument.arg}`."

    def _lasting_values(self) -> dict[str, bytes]:
        """The values that outlast a call: default arguments, and the globals that it names."""
        names = re.findall(r"\w+", " ".join(source.tidy for source in self.sources))
        values = {name: self.function.__globals__.get(name) for name in names}
        values |= {p.name: p.default for p in inspect.signature(self.function).parameters.values()}
        kinds = (list, dict, set, int, float, np.ndarray, np.generic)
        return {name: pickle.dumps(v) for name, v in values.items() if isinstance(v, kinds)}

    def _passing_edits(self) -> Iterator[Finding]:
        passes, editors = self._tester(), [(each, Editor(each.tidy)) for each in self.sources]
        if passes(self.sources[0].name, self.sources[0].tidy):  # this source is not what ran
            return
        told: set[object] = set()
        for stage in self.stages:
            for rule, (source, editor) in product(TABLES[stage], editors):
                if told and stage == "wide":
                    return
                for edit in editor.edits(rule):
                    text, lines = "\n".join(edit.lines), {(source.name, n) for n in edit.changed}
                    # On one line, a rival must be another kind of change, at another place.
                    place = commonprefix([text, source.tidy])  # noqa: RUF071
                    kinds = {*product(lines, [rule["says"], place])}
                    marks = {text, *(kinds if stage == "changing" else lines)}
                    if not told & marks and passes(source.name, text):
                        told |= {text, *lines, *kinds}
                        yield Finding(source.described(edit, rule), stage, "typo" in rule)
                if told and stage == "evident":
                    return

    def _tester(self) -> Callable[[str, str], bool]:
        """Tells whether the answer passes, given the name and the new text of one function."""
        task, cases, _, expected, failing, _ = self.failure
        calls = (partial(call, self.function, case) for case in cases)
        seconds = np.array([timeit(each, number=1, timer=time.thread_time) for each in calls])
        limit = MIN_EDIT_SECONDS + 5 * seconds.sum()
        seconds[failing] /= 4
        # Most edits fail on any input, so the quickest inputs come first.
        tests = [(cases[i], expected[i]) for i in np.argsort(seconds, kind="stable")]
        compiled = {each.name: compile(each.tidy, "<edit>", "exec") for each in self.sources}

        @cache
        def passes(name: str, text: str) -> bool:
            scope: dict[str, Any] = self.function.__globals__ | {"np": np, "deepcopy": deepcopy}
            with suppress(Exception, TimeUp):
                for code in (compiled | {name: compile(text, "<edit>", "exec")}).values():
                    exec(code, scope)
                test = partial(_is_right, task, scope[self.sources[0].name])
                if limited(limit, lambda: all(starmap(test, tests))):
                    return all(starmap(test, _fresh_tests(task)))
            return False

        return passes


def _fresh_tests(task: Task) -> Iterator[tuple[Case, Any]]:
    """Other draws, since one of thousands of edits can pass a few inputs by luck."""
    cases = (case for seed in FRESH_SEEDS for case in task.cases(seed))
    end = time.thread_time() + MAX_FRESH_SECONDS
    for case in takewhile(lambda _: time.thread_time() < end, cases):
        yield case, call(task.reference, case).value


def _is_right(task: Task, edited: Callable[..., Any], case: Case, expected: Any) -> bool:
    """Quicker than judging a `call`, since it does not describe errors."""
    try:
        outcome = Outcome("value", plain(edited(*deepcopy(case))))
    except (Exception, SystemExit) as error:
        outcome = Outcome("error", type(error).__name__)
    return is_right(task, case, outcome, expected)
