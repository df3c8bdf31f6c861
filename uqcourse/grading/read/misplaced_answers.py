"""Finds answers wherever a student put them: written ones, and code or choices that never run."""

import ast
import inspect
import re
import warnings
from collections.abc import Sequence
from itertools import takewhile

from uqcourse._internal.notes import TONES
from uqcourse.grading.read.handouts import PLACEHOLDER, Addition, Handout, asks, is_heading
from uqcourse.grading.read.notebooks import DEFINITION, Cell, Notebook, answers_in, cut_short
from uqcourse.tasks import Assignment, Task, Written

MAX_ANSWER_CHARACTERS = 10_000
MAX_COPIES = 5  # of one answer's cell
SENTENCE_WORDS = 8  # fewer, away from the question, are a name or a remark
NUMBERED = re.compile(r"(?im)^[-#* ]*(?:(?:q|question|task|answer|choice) ?\d+\b|\d\d?[.:)] )")
OWN_HEADING = re.compile(r"(?im)#+ *(my )?(answer|reply|response|solution)\W*$")
CODE_LINE = re.compile(r"(?m)^[ \t]*(?:[%!]+\w|def |import |from \S+ import |[ \t]return )")
STRING_OR_COMMENT = re.compile(r"""(?m)#.*|"[^"\n{]*"|'[^'\n{]*'|^\(?\w\)?$""")
# An option's letter that is not the end of "I'd", nor the article.
LONE_LETTER = r"(?i)(?<!\w)(?<!\w['\u2019.])(?!a +(?!is\b|because\b|since\b)\w)(?:{})(?![\w=])"


def misplaced_answers(
    notebook: Notebook, assignment: Assignment, added: Sequence[Addition], handout: Handout
) -> tuple[dict[str, str], dict[str, str]]:
    """By task, the strong and the weak signs of an answer in the notebook that is not marked."""
    if_wrong, if_blank = dict[str, str](), dict[str, str]()
    # Cells that were run out of order, or deleted, may have left the kernel in another state.
    counts = [cell.execution_count for cell in notebook.cells if cell.execution_count]
    for number, cell in enumerate(notebook.cells, 1):
        check = re.fullmatch(r"""exercise\.check\(["']?(\w+)["']?\)""", cell.source.strip())
        if check and cell.shown[:1] == TONES["good"][0] and counts != [*range(1, len(counts) + 1)]:
            if_wrong[check[1]] = f"The output saved in cell {number} shows that it once passed."
    for each in added:
        # Without the handout, a question cannot be told from an answer.
        for task in assignment.tasks if handout or each.cell.kind == "code" else ():
            if _may_answer(each, task):
                # Beside a choice that was made, a letter is more likely to be its explanation.
                signs = if_blank if task.options else if_wrong
                signs[task.name] = f"Cell {each.number} may hold the answer, outside the function."
        if each.cell.kind != "code":
            if_wrong |= defined_in(f"text cell {each.number}", each.cell.source, notebook)
    return if_wrong, if_blank


def defined_in(place: str, text: str, notebook: Notebook) -> dict[str, str]:
    """A remark for each function in a text that differs from those in the notebook's code."""
    names = sorted(name for name, _ in answers_in(text) - notebook.answered)
    return dict.fromkeys(names, f"It is defined in {place}, which is not run.")


def _may_answer(added: Addition, task: Task) -> bool:
    """Whether it says what an answer would have to: an option, a `return`, or every argument."""
    is_code, is_near = added.cell.kind == "code", added.item == task.name
    if task.options:
        text = "\n".join(STRING_OR_COMMENT.findall(added.text)) if is_code else added.text
        is_about_it = is_near or NUMBERED.search(text) or f"{task.name} =" in added.text
        is_labelled = re.match(r"(?i)\W*(?:(?:my )?answer\W*)?\w\W*$", text) and not is_code
        is_named = re.search(LONE_LETTER.format("|".join(map(re.escape, task.options))), text)
        is_spelt_out = is_near and not is_code and _is_sentence(text)
        return bool(is_spelt_out or (is_named and (is_about_it or is_labelled)))
    if not is_near:
        return False
    text = added.text
    if is_code:  # of a function, only the comments: the rest has been tried
        loose = DEFINITION.sub("", added.cell.source)
        text = "\n".join(line for line in text.splitlines() if line in loose or "# return" in line)
    parameters = set(inspect.signature(task.reference).parameters)
    computes = parameters <= set(re.findall(r"\w+", text)) and re.search(r"[-+*/<>]|np\.", text)
    is_trial = f"{task.name}(" in text
    return bool(re.search(r"(?m)^[#` \t]*return\b", text) or (computes and not is_trial))


def written_answers(
    notebook: Notebook, assignment: Assignment, added: Sequence[Addition], handout: Handout
) -> dict[str, str | None]:
    """Each answer's cell with the prose that may belong to it; None if it has no place at all."""
    places = {written: answer_cells(written, notebook.cells) for written in assignment.written}
    taken, answers = [cell for cells in places.values() for cell in cells[:1]], {}
    for written, in_place in places.items():
        parts = [cell.source.replace(PLACEHOLDER, "").strip() for cell in in_place]
        # Without the handout, a question cannot be told from an answer: it is shown for a blank.
        rest = [each for each in added if each.cell not in in_place and (handout or not any(parts))]
        parts += [_prose(each, written) for each in rest if each.item == written.name]
        is_empty, is_short = not any(parts), not _is_sentence(" ".join(parts))  # as "See below" is
        for each in rest:
            if each.item == written.name or not (each.at_end or (handout and is_short)):
                continue
            prose = _prose(each, written)
            is_numbered = is_short and bool(NUMBERED.search(prose))
            if each.cell in taken:  # another answer's cell may hold this one too, but numbers them
                is_shown = is_empty and is_numbered
            else:
                is_shown = _is_sentence(prose) or is_numbered or (is_short and each.at_end)
            parts += [f"[cell {each.number}] {prose}"] if prose and is_shown else []
        text = cut_short("\n\n".join(dict.fromkeys(filter(None, parts))), MAX_ANSWER_CHARACTERS)
        answers[written.name] = text if text or in_place else None
    return answers


def answer_cells(written: Written, cells: list[Cell]) -> list[Cell]:
    """The answer's cell, and the text right below it."""

    def below(at: int) -> list[Cell]:
        return list(takewhile(_is_text, cells[at + 1 :]))

    starts = [at for at, cell in enumerate(cells) if written.name in cell.names]
    found = [cell for at in starts[:MAX_COPIES] for cell in (cells[at], *below(at))]
    # If the ids are lost, or the answer is in a new cell above its own, go by the heading.
    if all(cell.source.strip() in ("", PLACEHOLDER) for cell in found):
        headings = [at for at, cell in enumerate(cells) if asks(cell, written.title)]
        found += [cell for at in headings[:MAX_COPIES] for cell in below(at)]
    return found


def _is_text(cell: Cell) -> bool:
    if cell.kind != "code":
        return not is_heading(cell) or bool(OWN_HEADING.match(cell.source))
    if (module := _parsed(cell.source)) is None:
        return not CODE_LINE.search(cell.source)
    return all(isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant) for s in module.body)


def _prose(added: Addition, written: Written) -> str:
    """The added text without a bare heading; of code, only its comments and strings."""
    if added.cell.kind != "code":
        first, _, rest = added.text.partition("\n")
        is_bare = first.endswith(written.title) or not (rest or _is_sentence(first))
        return rest.strip() if first.startswith("#") and is_bare else added.text
    # A function's added lines are not Python without its first line, which was handed out.
    text = added.cell.source if DEFINITION.search(added.cell.source) else added.text
    text = re.sub(r"(?m)^[%!]+\w.*", "", text).strip()  # such as %%markdown
    if (module := _parsed(text)) is None:
        return "" if CODE_LINE.search(text) else text
    # What a task's function says is about its code, and so is any docstring.
    task = None if added.item == written.name else added.item
    nodes = [n for s in module.body if getattr(s, "name", "") != task for n in ast.walk(s)]
    docstrings = [ast.get_docstring(n, False) for n in nodes if isinstance(n, ast.FunctionDef)]
    constants = [n for n in nodes if isinstance(n, ast.Constant) and n.value not in docstrings]
    constants.sort(key=lambda node: (node.lineno, node.col_offset))
    strings = [node.value for node in constants if isinstance(node.value, str)]
    prose = "\n".join(re.findall(r"(?m)^#+ *(.*)", text) + strings).strip()
    return prose if _is_sentence(prose, n_words=3) else ""  # fewer are a label or a name


def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_sentence(text: str, n_words: int = SENTENCE_WORDS) -> bool:
    # Chinese and Japanese put no spaces between words.
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\W\d]\w+", text)) >= n_words
