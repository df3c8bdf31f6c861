"""The shape of the one-hour lecture, and of each lecture that has a "Going deeper" part."""

import ast
import re

import pytest
from lecture_parts import (
    ANSWER_HEADING,
    GOING_DEEPER,
    hidden_answers,
    is_collapsed,
    is_prose,
    main_line,
)
from playing import LECTURES, cells_of, is_your_turn

HOUR = LECTURES[0]
CORE = [path for path in LECTURES if any(is_prose(cell, GOING_DEEPER) for cell in cells_of(path))]
MAX_WORDS, MAX_WORDS_OF_THE_HOUR = 2000, 2700
DRAWS_OR_CHECKS = re.compile(r"uq\.claim\(|uq\.table\(|\bplots\.|\bplt\.|\bax\.")
each_lecture = pytest.mark.parametrize("path", [HOUR, *CORE], ids=lambda path: path.stem)


def words(cells):
    return sum(len(cell.source.split()) for cell in cells if is_prose(cell))


def headings(cells):
    return re.findall(r"(?m)^## (?:\d\. )?(.+)", "\n".join(c.source for c in cells if is_prose(c)))


def is_demo(cell):
    labels = [output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", [])]
    return any(label.startswith("Demo: ") for label in labels)


@each_lecture
def test_the_main_line_is_short_and_has_a_demo_in_its_first_half(path):
    cells = main_line(cells_of(path))
    demo = next(at for at, cell in enumerate(cells) if is_demo(cell))
    assert words(cells) <= (MAX_WORDS_OF_THE_HOUR if path == HOUR else MAX_WORDS)
    assert words(cells[:demo]) <= words(cells) / 2


@each_lecture
def test_it_ends_with_a_summary_three_questions_and_linked_references(path):
    cells = cells_of(path)
    third = "Where to go next" if path == HOUR else "Going deeper"
    assert headings(cells)[-4:] == ["Summary", "Test yourself", third, "References"]

    text = "\n".join(cell.source for cell in cells if is_prose(cell))
    quiz = text.split("## Test yourself")[1].split("\n## ")[0]
    questions = re.split(r"(?m)^\*\*\d\.\*\* ", quiz)[1:]
    assert len(questions) == 3
    assert all("Show the answer" in question for question in questions)
    references = re.findall(r"(?m)^- .+", text.split("## References")[1])
    assert references
    assert [line for line in references if "](https://" not in line] == []


@each_lecture
def test_code_that_draws_or_checks_is_collapsed_under_a_comment(path):
    for cell in cells_of(path):
        if is_collapsed(cell):
            assert re.match(r"# [A-Z]", cell.source), cell.source
        elif cell.cell_type == "code" and not is_your_turn(cell):
            assert not DRAWS_OR_CHECKS.search(cell.source), cell.source


@each_lecture
def test_nothing_is_shown_between_a_prediction_and_its_hidden_answer(path):
    cells = cells_of(path)
    questions = [at for at, cell in enumerate(cells) if "**Predict first" in cell.source]
    assert questions
    for at in questions:
        shown = next(cell for cell in cells[at + 1 :] if is_prose(cell) or cell.outputs)
        assert is_prose(shown, (ANSWER_HEADING, "<details>")), cells[at].source


@each_lecture
def test_a_hidden_answer_ends_at_the_same_place_in_jupyterlab_and_on_the_site(path):
    cells = cells_of(path)
    for start, end in hidden_answers(cells):
        assert cells[start].metadata.get("jp-MarkdownHeadingCollapsed") is True
        inside = [cell.source for cell in cells[start + 1 : end] if is_prose(cell)]
        assert inside
        assert not re.search(r"(?m)^#+ |\*\*Predict first|\*\*Your turn", "\n".join(inside))


@each_lecture
def test_the_main_line_needs_nothing_from_going_deeper(path):
    """Run All cannot notice this where a function uses a name that is only bound further down."""

    def names(cells):
        trees = [ast.parse(cell.source) for cell in cells if cell.cell_type == "code"]
        nodes = [node for tree in trees for node in ast.walk(tree)]
        variables = [node for node in nodes if isinstance(node, ast.Name)]
        used = {node.id for node in variables if isinstance(node.ctx, ast.Load)}
        bound = {node.id for node in variables if isinstance(node.ctx, ast.Store)}
        bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.alias)}
        return used, bound | {node.arg for node in nodes if isinstance(node, ast.arg)}

    cells = cells_of(path)
    end = len(main_line(cells))
    (used, bound), (_, bound_later) = names(cells[:end]), names(cells[end:])
    assert not (used - bound) & bound_later
    assert not any("slides" in cell.metadata for cell in cells[end:])
