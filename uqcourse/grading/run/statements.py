"""Turn a notebook cell into Python statements, and say what a statement does."""

import ast
import linecache
import re
from contextlib import suppress

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
WRAPPER = re.compile(r"\A(?:\s*%%(?:time|capture|prun)\b.*)+")  # these run their cell as it is
BLOCK_START = re.compile(r"(?<=\n)(?!(?:else|elif|except|finally)\b)(?=[^\s#)\]}])")
DEFINING = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
# Code that goes another way when a file or a library is missing.
FALLBACK = re.compile(
    r"except(?::| .*(?:Import|NotFound|OS|IO|Permission|URL|Exception))"
    r"|\b(?:exists|is_?file|is_?dir|glob|find_spec)\("
)


def parse(source: str, filename: str) -> tuple[list[ast.stmt], str]:
    """The statements, and the syntax error if there is one. That spoils only its own block."""
    with suppress(*UNPARSABLE):
        return _parsed(source, filename), ""
    from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

    try:
        source = TransformerManager().transform_cell(WRAPPER.sub("", source))
        return _parsed(source, filename), ""
    except UNPARSABLE as error:
        statements, above = [], 0
        for block in BLOCK_START.split(source):
            with suppress(*UNPARSABLE):
                statements += ast.increment_lineno(ast.parse(block), above).body
            above += block.count("\n")
        return statements, f"{type(error).__name__}: {error}"


def is_stub(function: ast.FunctionDef) -> bool:
    """Whether it does nothing but raise NotImplementedError."""
    body = function.body[1:] if ast.get_docstring(function) is not None else function.body
    return len(body) == 1 and _raises_not_implemented(body[0])


def is_unfinished(function: ast.FunctionDef) -> bool:
    """Whether it has code beside the stub's `raise`."""
    return not is_stub(function) and any(map(_raises_not_implemented, ast.walk(function)))


def _raises_not_implemented(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and "NotImplemented" in ast.dump(node)


def names_set_by(statement: ast.stmt) -> list[str]:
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


def _parsed(source: str, filename: str) -> list[ast.stmt]:
    # So that feedback can quote the line that raised.
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    return ast.parse(source, filename).body
