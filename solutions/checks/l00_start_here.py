"""The task that the start page solves, to show how checking works."""

import numpy as np

from uqcourse._internal.checks import Floats
from uqcourse.tasks import Assignment, Cases, Mistake, Task


def _inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([0.9, 0.8, 0.5]),)
    yield (rng.uniform(0.5, 1, 100),)


def _expected(confidence: Floats) -> float:
    return float(np.sum(1 - confidence))


EXPECTED_MISTAKES = Task(
    name="expected_mistakes",
    title="How many mistakes does it expect?",
    points=1,
    inputs=_inputs,
    reference=_expected,
    mistakes=(
        Mistake(np.sum, "That is the number of answers that it expects to get right."),
        Mistake(
            lambda confidence: np.mean(1 - confidence),
            "That is the share of answers that it expects to get wrong. We asked how many.",
        ),
    ),
    hints=(
        "An answer given with confidence 0.9 is expected to be wrong 0.1 times.",
        "Add up `1 - confidence`.",
    ),
    praise="A confidence is a promise about mistakes, and promises can be checked.",
)

ASSIGNMENT = Assignment(name="00_start_here", title="Start here", tasks=(EXPECTED_MISTAKES,))
