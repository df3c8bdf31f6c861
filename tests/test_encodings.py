"""Windows reads and writes text in a local code page, unless the call names an encoding.

Ruff's rule PLW1514 sees only the calls whose types it can infer, and no subprocess.
"""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ARGUMENTS_BEFORE_ENCODING = {"read_text": 0, "write_text": 1}


def lines_without_encoding(source):
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    return [call.lineno for call in calls if lacks_encoding(call)]


def lacks_encoding(call):
    keywords = {keyword.arg for keyword in call.keywords}
    name = getattr(call.func, "attr", None)
    if "encoding" in keywords:
        return False
    if name in ARGUMENTS_BEFORE_ENCODING:
        return len(call.args) <= ARGUMENTS_BEFORE_ENCODING[name]
    if name == "open":
        return [getattr(mode, "value", None) for mode in call.args] in (["r"], ["w"], ["a"])
    return name in ("run", "Popen", "check_output") and "text" in keywords


def test_the_rule_finds_each_kind_of_call():
    wrong = "a.read_text()\na.write_text(words)\na.open('w')\nsubprocess.run(a, text=True)\n"
    right = "file.read_text('utf-8')\nfile.write_text(words, encoding='utf-8')"
    assert lines_without_encoding(wrong + right) == [1, 2, 3, 4]


@pytest.mark.parametrize("folder", ["uqcourse", "solutions", "scripts", "benchmarks", "tests"])
def test_text_is_read_and_written_in_a_named_encoding(folder):
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in (ROOT / folder).rglob("*.py")
        for line in lines_without_encoding(path.read_bytes())
    ]
    assert found == []
