"""How often the report's verdict accuses an honest model, and how often it catches a fault."""

import sys
from pathlib import Path

from timing import heading, row

sys.path.append(str(Path(__file__).parents[1] / "tests" / "report"))
from verdict_cases import CANNOT_TELL, FAULTY, HIDDEN, HONEST, PASSED, verdicts

HONEST_REPEATS, FAULTY_REPEATS, SEED = 1000, 300, 1


def shares(found: list[str]) -> tuple[str, ...]:
    """How often it was flagged, could not tell, and passed."""
    passed, unknown = found.count(PASSED), found.count(CANNOT_TELL)
    counts = len(found) - passed - unknown, unknown, passed
    return tuple(f"{count / len(found):.1%}" for count in counts)


def main() -> None:
    columns = "flagged", "cannot tell", "passed"
    heading("Honest models", "model", *columns)
    for name, draw in HONEST.items():
        row(name, *shares(verdicts(draw, HONEST_REPEATS, SEED)))
    heading("Planted faults", "model", *columns, "right words")
    for name, (draw, words) in FAULTY.items():
        found = verdicts(draw, FAULTY_REPEATS, SEED)
        row(name, *shares(found), f"{found.count(words) / len(found):.0%}")
    heading("Gross faults, with few data", "model", *columns)
    for name, draw in HIDDEN.items():
        row(name, *shares(verdicts(draw, FAULTY_REPEATS, SEED)))


if __name__ == "__main__":
    main()
