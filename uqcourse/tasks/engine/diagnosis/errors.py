"""Say what an error, a warning or a missing result usually means. The words are in errors.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from uqcourse.tasks.engine.calling import Outcome
from uqcourse.tasks.engine.comparing import flat

MEANINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def meaning_of(outcome: Outcome, right: Any = None) -> str:
    """Explain an error, a result of None, or a NaN or an infinity that `right` does not have."""
    if outcome.kind == "error":
        return _look_up("errors", f"{outcome.value}: {outcome.detail}")
    if outcome.value is None:
        printing = " `print` shows a value, but does not hand it back." if outcome.printed else ""
        return f"Is a `return` missing?{printing}"
    theirs, allowed = (np.sum(~np.isfinite(flat(value))) for value in (outcome.value, right))
    cause = _look_up("warnings", outcome.detail) if theirs > allowed else ""
    return cause and f"Your result is not finite, and on the way numpy met {cause}"


def _look_up(kind: str, text: str) -> str:
    return next((words for sign, words in MEANINGS[kind].items() if re.search(sign, text)), "")
