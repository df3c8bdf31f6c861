"""Lets a displayed formula wrap on a narrow screen, which MathJax 3 cannot do."""

import re
from typing import Any

from docutils import nodes

TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
OPENING = {"{", "(", "[", r"\{", r"\begin", r"\lceil"}
CLOSING = {"}", ")", "]", r"\}", r"\end", r"\rceil"}
GAPS = {r"\qquad", r"\quad"}
RELATIONS = {"=", r"\approx", r"\le", r"\ge", r"\propto", r"\leftarrow"}
SUMS = {"+", "-"}
LONG_TEXT = re.compile(r"\\text\{([^{}]{25,}?) ([^{}]{20,})\}")
SIZED_BRACKET = re.compile(r"\\(?:(left|[bB]igg?l)|right|[bB]igg?r)(?![a-z])\s*(\\[a-zA-Z]+|\\.|.)")
SHORT = 40  # characters of TeX; such a sum fits on any line


def cut_before(tex: str, marks: set[str]) -> list[str]:
    """Cuts before each of these marks that stands outside all brackets."""
    # A sized bracket counts as one plain bracket. Positions stay the same.
    masked = SIZED_BRACKET.sub(lambda found: ("(" if found[1] else ")").ljust(len(found[0])), tex)
    depth, cuts, previous = 0, [0], ""
    for token in TOKEN.finditer(masked):
        is_a_sign = token[0] in SUMS and previous in {"", "^", "_", *RELATIONS}
        is_a_factor = marks == SUMS and (previous, token[0]) == (")", r"\;")
        if depth == 0 and previous and ((token[0] in marks and not is_a_sign) or is_a_factor):
            cuts.append(token.start())
        depth += (token[0] in OPENING) - (token[0] in CLOSING)
        if token[0].strip() not in ("", r"\;", r"\,"):
            previous = token[0]
    return [tex[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def clauses(tex: str) -> list[list[list[str]]]:
    """A formula's clauses, each as its sides, and each side as its terms."""
    tex = LONG_TEXT.sub(r"\\begin{array}{c}\\text{\1}\\\\\\text{\2}\\end{array}", tex)
    parts = (re.sub(r"^\\q?quad", "", part) for part in cut_before(tex, GAPS))
    return [
        [
            cut_before(side, SUMS) if len(side) > SHORT else [side]
            for side in cut_before(part, RELATIONS)
        ]
        for part in parts
        if part.strip()
    ]


def wrap_formulas(app: Any, doctree: Any) -> None:
    """Replaces each displayed formula by nested boxes of inline ones."""
    for block in list(doctree.findall(nodes.math_block)):
        formula = nodes.container(classes=["formula"])
        for sides in clauses(block.astext()):
            formula += (clause := nodes.inline())
            for terms in sides:
                clause += (side := nodes.inline())
                for term in terms:
                    # The empty group keeps the space before a leading = or +.
                    is_first = not side.children and len(clause) == 1
                    side += nodes.math(text=rf"\displaystyle {'' if is_first else '{}'}{term} ")
        block.replace_self(formula)
