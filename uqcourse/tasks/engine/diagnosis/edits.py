"""Make small edits to a function's code, by the rules in `edits.toml`."""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

Rule = dict[str, Any]
Lines = list[str]
Span = tuple[int, int, int]  # a line, and two columns
TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
INDENT, STATEMENTS = "    ", (ast.Assign, ast.AugAssign, ast.Return)
LIBRARIES = {"np", "uq", "math", "torch", "nn", "F", "scipy", "np.linalg", "bayes"}  # not edited


class Edit(NamedTuple):
    """One changed version of a function."""

    lines: Lines
    changed: list[int]  # which of the old lines, counted from 0
    old: str = ""  # the text that was replaced


class Editor:
    """Edits one function, whose source is in the form that `ast.unparse` gives."""

    def __init__(self, source: str) -> None:
        self.lines, self._tree = source.split("\n"), ast.parse(source)
        nodes = list(ast.walk(self._tree))
        self._arguments = [node.arg for node in nodes if isinstance(node, ast.arg)]
        stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        self._names = list(dict.fromkeys(self._arguments + stored))
        self._expressions = [(kind, _parts(node)) for node, kind in self._kinds()]

    def edits(self, rule: Rule) -> Iterator[Edit]:
        """Every edit that one rule makes. Some of them are not valid Python."""
        if not re.search(rule.get("needs", ""), "\n".join(self.lines)):
            return
        if "lines" in rule:
            edits, only = getattr(self, f"_{rule['lines']}")(), rule.get("only", "")
            yield from (edit for edit in edits if re.search(only, self.lines[edit.changed[0]]))
            return
        places: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for span, new in self._in_text(rule) if "text" in rule else self._in_nodes(rule):
            old = self.lines[span[0]][span[1] : span[2]]
            places[old, new].append(span)
            yield self._replaced([span], new)
        # The same slip may be made in several places.
        yield from (self._replaced(spans, new) for (_, new), spans in places.items() if spans[1:])

    def _replaced(self, spans: list[Span], new: str) -> Edit:
        lines = list(self.lines)
        for line, start, end in sorted(spans, reverse=True):
            lines[line] = lines[line][:start] + new + lines[line][end:]
        changed = sorted({span[0] for span in spans})
        return Edit(lines, changed, self.lines[line][start:end].strip(" ,"))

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
        chosen = [parts for kind, parts in self._expressions if re.search(rule["node"], kind)]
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
                    whole = isinstance(parent, STATEMENTS) and not isinstance(node, ast.Constant)
                    yield node, f"{'whole ' * whole}{type(node).__name__} {self._detail(node)}"

    def _detail(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name not in [*self._names, "int", "float", "bool"]:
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

    def _indent(self) -> Iterator[Edit]:
        lines = self.lines
        for size, start, steps in product(range(1, 12), range(1, len(lines)), (-1, 1, -2, 2)):
            shifted = _shifted(lines[start : start + size], steps)
            if not lines[start - 1].endswith(":") and _depth(shifted[0]) <= _depth(
                lines[start - 1]
            ):
                yield Edit(lines[:start] + shifted + lines[start + size :], [start])

    def _move(self) -> Iterator[Edit]:
        for start, steps in product(range(1, len(self.lines)), (0, -1, 1, -2)):
            rest = list(self.lines)
            moved = _shifted([rest.pop(start)], steps)
            for at, above in enumerate(rest, 1):
                if _depth(moved[0]) <= _depth(above) + above.endswith(":"):
                    yield Edit(rest[:at] + moved + rest[at:], [start])

    def _rename(self) -> Iterator[Edit]:
        """Gives a variable a new name, from a line that assigns it to some later line."""
        for start, end in combinations(range(1, len(self.lines) + 1), 2):
            match = re.match(r"( +(?:for )?)(\w+)( = .*| in .*)", self.lines[start])
            if match and re.search(
                word := rf"(?<![\w.]){match[2]}\b", " ".join(self.lines[:start])
            ):
                later = [re.sub(word, "_new", line) for line in self.lines[start + 1 : end]]
                first = f"{match[1]}_new{match[3]}"
                yield Edit([*self.lines[:start], first, *later, *self.lines[end:]], [start])

    def _swap(self) -> Iterator[Edit]:
        for (a, b), (line, text) in product(combinations(self._names, 2), enumerate(self.lines)):
            words = re.split(r"\b", text)
            if line and a in words and b in words:
                new = "".join({a: b, b: a}.get(word, word) for word in words)
                yield self._replaced([(line, 0, len(text))], new)._replace(old=f"{a}` and `{b}")

    def _brackets(self) -> Iterator[Edit]:
        """Adds a pair, takes one away, or moves one bracket to the edge of another expression."""
        spans = [span for _, (span, _, _) in self._expressions]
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


def _depth(line: str) -> int:
    return (len(line) - len(line.lstrip())) // len(INDENT)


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
    span = node.lineno - 1, node.col_offset, node.end_col_offset or 0
    return span, [f"({child})" for child in children], named
