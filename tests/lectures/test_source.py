"""What every lecture's source has to offer a reader."""

import ast

import pytest
from lecture_parts import is_collapsed
from playing import ANSWER, LECTURES, cells_of, is_your_turn

MAX_CLAIM_SHARE = 0.12
MAX_CELL_LINES, MAX_COLLAPSED_LINES = 25, 40
every_lecture = pytest.mark.parametrize("path", LECTURES, ids=lambda path: path.stem)


def code_of(path):
    return [cell for cell in cells_of(path) if cell.cell_type == "code"]


def claims_in(cell):
    calls = [node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func) == "uq.claim"]


@every_lecture
def test_claims_show_a_measurement_and_take_little_room(path):
    code = code_of(path)
    assert all(claim.keywords for cell in code for claim in claims_in(cell))
    assert max(len(cell.source.splitlines()) for cell in code) < MAX_COLLAPSED_LINES

    code = [cell for cell in code if not is_collapsed(cell)]
    claims = [claim for cell in code for claim in claims_in(cell)]
    lines = [line for cell in code for line in cell.source.splitlines() if line.strip()]
    assert sum(c.end_lineno - c.lineno + 1 for c in claims) < MAX_CLAIM_SHARE * len(lines)
    assert max(len(cell.source.splitlines()) for cell in code) < MAX_CELL_LINES


@every_lecture
def test_the_reader_takes_two_turns_with_the_answer_one_click_away(path):
    cells = cells_of(path)
    turns = [at for at, cell in enumerate(cells) if is_your_turn(cell)]
    assert len(turns) >= 2
    for at in turns:
        assert "**Your turn" in cells[at - 1].source
        assert ANSWER.search(cells[at + 1].source)


@every_lecture
def test_it_invites_a_change_of_setting(path):
    tried = [each for cell in code_of(path) for each in cell.metadata.get("settings", {}).values()]
    assert tried
    assert all(len(values) >= 2 for values in tried)
