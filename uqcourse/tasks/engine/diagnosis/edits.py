"""Make small edits to a function's code, by the rules in `edits.toml`."""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

Rule = dict[str, Any]
Lines = list[str]
Span = tuple[int, int, int]  # a line, and two columns
TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
INDENT = "    "
LIBRARIES = {"np", "uq", "math", "torch", "nn", "F", "scipy", "np.linalg"}  # not values to edit


class Edit(NamedTuple):
    """One changed version of a function."""

    lines: Lines
    line: int  # where the change is, counted from 0
    old: str  # the text that was replaced


class Editor:
    """Edits one function, whose source is in the form that `ast.unparse` gives."""

    def __init__(self, source: str) -> None:
        self.lines, self._tree = source.split("\n"), ast.parse(source)
        nodes = list(ast.walk(self._tree))
        self._arguments = [node.arg for node in nodes if isinstance(node, ast.arg)]
        stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        self._names = list(dict.fromkeys(self._arguments + stored))
        self._expressions = list(self._kinds())

    def edits(self, rule: Rule) -> Iterator[Edit]:
        """Every edit that one rule makes. Some of them are not valid Python."""
        if "lines" in rule:
            edits = getattr(self, f"_{rule['lines']}")()
            yield from (e for e in edits if re.search(rule.get("only", ""), self.lines[e.line]))
            return
        places: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for span, new in self._in_text(rule) if "text" in rule else self._in_nodes(rule):
            old = self.lines[span[0]][span[1] : span[2]]
            places[old, new].append(span)
            yield self._replaced([span], new)
        for (_, new), spans in places.items():  # the same slip may be made in several places
            yield self._replaced(spans, new)

    def _replaced(self, spans: list[Span], new: str) -> Edit:
        lines = list(self.lines)
        for line, start, end in sorted(spans, reverse=True):
            lines[line] = lines[line][:start] + new + lines[line][end:]
        return Edit(lines, line, self.lines[line][start:end].strip(" ,"))

    def _filled(self, rule: Rule) -> Iterator[str]:
        for template in rule["put"]:
            pieces = re.split(r"({name}|{argument})", template)
            choices = {"{name}": self._names, "{argument}": self._arguments}
            yield from map("".join, product(*(choices.get(piece, [piece]) for piece in pieces)))

    def _in_text(self, rule: Rule) -> Iterator[tuple[Span, str]]:
        for template, (line, text) in product(self._filled(rule), enumerate(self.lines)):
            for match in re.finditer(rule["text"], text):
                yield (line, *match.span()), match.expand(template)

    def _in_nodes(self, rule: Rule) -> Iterator[tuple[Span, str]]:
        chosen = [_parts(node) for node, kind in self._expressions if re.search(rule["node"], kind)]
        for template, (span, parts, named) in product(self._filled(rule), chosen):
            with suppress(IndexError, KeyError):  # the expression has no such part
                yield span, f"({template.format(*parts, **named)})"

    def _kinds(self) -> Iterator[tuple[ast.expr, str]]:
        for parent in ast.walk(self._tree):
            for node in ast.iter_child_nodes(parent):
                is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
                is_library = isinstance(parent, ast.Attribute) and ast.unparse(node) in LIBRARIES
                is_called = node is getattr(parent, "func", None)
                if isinstance(node, ast.expr) and not (is_stored or is_library or is_called):
                    whole = isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)
                    yield node, f"{'whole ' * whole}{type(node).__name__} {self._detail(node)}"

    def _detail(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name not in self._names:
                return "outside"
            case ast.Name(name) if name in self._arguments:
                return "argument"
            case ast.Constant(int(number)) if number > 1:
                return "int many"
            case ast.Compare(_, [operator]):
                return type(operator).__name__
            case ast.Call(function):
                return ast.unparse(function)
            case ast.Attribute(_, name) | ast.Subscript(ast.Attribute(_, name)):
                return name
        return type(getattr(node, "op", getattr(node, "value", None))).__name__

    def _blocks(self) -> Iterator[tuple[int, int]]:
        """The first line of each statement in the function's body, and the line after its last."""
        statements = [node for node in ast.walk(self._tree) if isinstance(node, ast.stmt)][1:]
        return ((node.lineno - 1, node.end_lineno or 0) for node in statements)

    def _indent(self) -> Iterator[Edit]:
        for size, (start, _), steps in product(range(1, 12), self._blocks(), (-1, 1, -2, 2)):
            shifted = _shifted(self.lines[start : start + size], steps)
            yield Edit(self.lines[:start] + shifted + self.lines[start + size :], start, "")

    def _delete(self) -> Iterator[Edit]:
        for start, end in self._blocks():
            yield Edit(self.lines[:start] + self.lines[end:], start, "")

    def _move(self) -> Iterator[Edit]:
        for (start, end), steps in product(self._blocks(), (0, -1, 1, -2)):
            block = _shifted(self.lines[start:end], steps)
            rest = self.lines[:start] + self.lines[end:]
            for at in range(1, len(rest) + 1):
                yield Edit(rest[:at] + block + rest[at:], start, "")

    def _brackets(self) -> Iterator[Edit]:
        """Adds a pair, takes one away, or moves one bracket to the edge of another expression."""
        spans = [_span(node) for node, _ in self._expressions]
        for line, text in enumerate(self.lines):
            starts, ends = ({span[side] for span in spans if span[0] == line} for side in (1, 2))
            opening = [match.start() for match in re.finditer(r"\(", text)]
            closing = [match.start() for match in re.finditer(r"\)", text)]
            pairs = product(starts, ends)
            changes = [{a: "(" + text[a], b - 1: text[b - 1] + ")"} for a, b in pairs]
            changes += [{a: "", b: ""} for a, b in product(opening, closing)]
            changes += [{a: "", b: "(" + text[b]} for a, b in product(opening, starts)]
            changes += [{a: "", b - 1: text[b - 1] + ")"} for a, b in product(closing, ends)]
            for change in changes:
                new = "".join(change.get(at, letter) for at, letter in enumerate(text))
                yield self._replaced([(line, 0, len(text))], new)


def _span(node: ast.expr) -> Span:
    return node.lineno - 1, node.col_offset, node.end_col_offset or 0


def _shifted(lines: Lines, steps: int) -> Lines:
    return [INDENT * steps + line.removeprefix(INDENT * -steps) for line in lines]


def _parts(node: ast.expr) -> tuple[Span, list[str], dict[str, str]]:
    """Where an expression is, and the pieces of it that a rule's replacement may use."""
    text = ast.unparse(node)
    children = [ast.unparse(n) for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
    named = {"x": f"({text})", "open": re.sub(r"(?<!\()\)$", ", )", text)[:-1]}
    match node:
        case ast.BinOp(left, operator, right):
            named["swapped"] = ast.unparse(ast.BinOp(right, operator, left))
        case ast.Tuple([first, second]):
            named["swapped"] = ast.unparse(ast.Tuple([second, first], ast.Load()))
        case ast.Call(function, [*others, first, second], keywords):
            named["swapped"] = ast.unparse(ast.Call(function, [*others, second, first], keywords))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        named["owner"] = ast.unparse(node.func.value)
    return _span(node), [f"({child})" for child in children], named
