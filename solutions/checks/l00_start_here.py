"""The task in the one-hour lecture."""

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
            "That is the share of answers that it expects to get wrong. We need their number.",
        ),
    ),
    hints=(
        "An answer with a confidence of 0.9 adds 0.1 expected mistakes.",
        "Add up `1 - confidence`.",
    ),
    praise="A calibrated model makes about as many mistakes as it expects.",
)

ASSIGNMENT = Assignment(name="00_start_here", title="Start here", tasks=(EXPECTED_MISTAKES,))
