"""Run at a release, so that the grader still knows its exercises' text after they are reworded."""

import argparse
import textwrap
from pathlib import Path

import nbformat

from uqcourse.grading.read.handouts import RELEASED_LINES, checksums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="+", type=Path)
    words = set(RELEASED_LINES.read_text("utf-8").split())
    for path in parser.parse_args().exercises:
        cells = nbformat.read(path, as_version=4).cells
        words |= {f"{checksum:08x}" for checksum in checksums(cell.source for cell in cells)}
    RELEASED_LINES.write_text(
        textwrap.fill(" ".join(sorted(words)), 99) + "\n", "utf-8", newline="\n"
    )


if __name__ == "__main__":
    main()
