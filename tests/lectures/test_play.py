"""A reader may run any cell again, or change a setting, and still get true text.

A cell's metadata lists the settings that its text invites a change to, with values to try:
"settings": {"alpha": ["0.01", "0.3"]}. Under "stale" it may list words, such as "95%", that are
true only of the usual value.
"""

import pytest
from playing import ANSWER, LECTURES, cells_of, is_your_turn, kernel, with_setting

pytestmark = pytest.mark.play
# With another setting, a claim may no longer hold. It then says so, and raises no error.
LET_CLAIMS_FAIL = "__import__('os').environ.update(UQCOURSE_STRICT='0')"


@pytest.mark.parametrize("path", LECTURES, ids=lambda path: path.stem)
def test_a_lecture_is_safe_to_play_with(path):
    cells = cells_of(path)
    code = {at: cell for at, cell in enumerate(cells) if cell.cell_type == "code"}
    with kernel() as run:
        usual = {at: run(cell.source) for at, cell in code.items()}
        for at, cell in code.items():
            if is_your_turn(cell):
                answer = ANSWER.search(cells[at + 1].source)[1]
                assert run(answer) != usual[at], f"The answer to cell {at} shows nothing new."
        # From the bottom up, so that each cell meets whatever the later ones left behind.
        for at, cell in reversed(code.items()):
            assert run(cell.source) == usual[at], f"Cell {at} differs when it is run again."

        run(LET_CLAIMS_FAIL)
        settings = [cell.metadata.get("settings", {}) for cell in code.values()]
        for turn in range(max(len(values) for each in settings for values in each.values())):
            check_with_other_settings(run, code, usual, turn)


def check_with_other_settings(run, code, usual, turn):
    """As a reader does: change the settings, and choose Run Selected Cell and All Below."""
    first = min(at for at, cell in code.items() if {"settings", "stale"} & set(cell.metadata))
    below = {at: cell for at, cell in code.items() if at >= first}
    shown, stale = dict(usual), []
    for at, cell in below.items():
        source = cell.source
        for name, values in cell.metadata.get("settings", {}).items():
            source = with_setting(source, name, values[turn % len(values)])
        shown[at] = run(source)
        stale += cell.metadata.get("stale", [])
        left = [words for words in stale if words in shown[at].text]
        assert not left, f"With values number {turn}, cell {at} still shows {left}."
        assert "nan" not in shown[at].text.lower().replace("%", " ").split(), shown[at].text
    assert shown != usual, f"The values number {turn} change nothing."

    # A failed claim belongs to the figure in its own cell, or else to one directly above it.
    for at in code:
        figure = at if shown[at].titles or at - 1 not in code else at - 1
        if "Not in this run" in shown[at].text:
            kept = shown[figure].titles & usual[figure].titles
            assert not kept, f"With values number {turn}, cell {at} refutes the title {kept}."
