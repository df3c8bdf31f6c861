"""The mystery models of exercise 13. Reading on gives their faults away."""

import numpy as np

import uqcourse as uq
from uqcourse._internal import checks
from uqcourse._internal.checks import Floats, Ints
from uqcourse.metrics import gap_by_slice

ROWS, CLASSES, GROUP_SHARES = 2000, 4, (0.35, 0.35, 0.3)
MAX_LUCK_STANDARD_ERRORS = 2.5  # the exercise promises that luck stays under 3
LINE_UP = {"A": "bad group", "B": "softmax twice", "C": "class bias", "D": "none"}


def mystery_model(letter: str, seed: int = 0) -> tuple[Floats, Ints, Ints]:
    """(probs, labels, groups) of the model "A", "B", "C" or "D". Its fault is for you to find."""
    checks.option(letter, "letter", LINE_UP)
    rng = np.random.default_rng([seed, ord(letter)])
    return with_fault(LINE_UP[letter], honest_model(rng), rng)


def honest_model(rng: np.random.Generator) -> tuple[Floats, Ints, Ints]:
    """(logits, labels, groups) of a calibrated model, drawn again if luck looks like a fault."""
    while True:
        logits, labels = uq.datasets.simulated_logits(ROWS, 1, CLASSES, 1.5, rng)
        probs, groups = uq.softmax(logits), rng.choice(len(GROUP_SHARES), ROWS, p=GROUP_SHARES)
        gap, standard_error = gap_by_slice(probs, labels, groups)
        errors = probs - np.eye(CLASSES)[labels]
        by_class = errors.sum(axis=0) / np.sqrt((probs * (1 - probs)).sum(axis=0))
        if np.abs(np.r_[gap / standard_error, by_class]).max() < MAX_LUCK_STANDARD_ERRORS:
            return logits, labels, groups


def with_fault(
    fault: str, honest: tuple[Floats, Ints, Ints], rng: np.random.Generator
) -> tuple[Floats, Ints, Ints]:
    """(probs, labels, groups) of the honest model, after the named fault is planted in it."""
    logits, labels, groups = honest
    factor = rng.uniform(2.8, 3.4)
    if fault in ("overconfident", "training rows"):
        logits = logits * factor
    elif fault == "underconfident":
        logits = logits / factor
    elif fault == "class bias":
        favoured = np.arange(CLASSES) == rng.integers(CLASSES)
        logits = logits + np.where(favoured, 0.8 * factor, 0)
    elif fault == "bad group":
        logits = logits * np.where(groups == rng.integers(len(GROUP_SHARES)), factor, 1)[:, None]
    elif fault == "softmax twice":
        logits = uq.softmax(logits)
    return uq.softmax(logits), logits.argmax(axis=1) if fault == "training rows" else labels, groups
