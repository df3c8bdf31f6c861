import pytest

from uqcourse.grading.run.near_matches import other_forms
from uqcourse.tasks.engine.calling import Outcome


@pytest.mark.parametrize(
    ("value", "expected", "form"),
    [
        ([False, True, True], [1, 2], "mask"),
        ([[1, 3], [2, 4]], [[1, 2], [3, 4]], "transposed"),
        (0.12, 0.1234, "rounded"),
        (0.7, 0.01, None),  # as a mask it would give 0, which 0.01 rounds to
        (0.13, 0.1234, None),
        (0.5, 0.005, None),  # a percentage that is below 1 everywhere is more likely a slip
    ],
)
def test_a_form_is_undone(value, expected, form):
    forms = other_forms([Outcome("value", value)], [expected])
    found = [name for name, (outcome,) in forms if outcome.value == expected]
    assert (form in found[0]) if form else not found
