"""Generate the course's exercises from its solutions, blanked as `uqcourse handout` does it."""

import argparse
import sys
from pathlib import Path

import nbformat
from nbgrader.preprocessors import CheckCellMetadata

from uqcourse.grading.publish.handout import blank_of


def exercise_text(solution: Path) -> str:
    notebook = blank_of(nbformat.read(solution, as_version=4))
    CheckCellMetadata().preprocess(notebook, {})  # nbgrader must be able to release it too
    return str(nbformat.writes(notebook)) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solutions", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "exercises")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    arguments, stale = parser.parse_args(), False
    for solution in arguments.solutions:
        target, text = arguments.out / solution.name, exercise_text(solution)
        if not arguments.check:
            arguments.out.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8", newline="\n")
        elif not target.exists() or target.read_text(encoding="utf-8") != text:
            print(f"{target} is stale: run `make exercises`.")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
