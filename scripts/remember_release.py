"""Record a release's notebooks, so that later releases can tell their text from a learner's.

The grader then still knows the exercises' lines after they are reworded, and `uqcourse lab` can
refresh an untouched notebook even in a copy that has lost its own record.
"""

import argparse
import json
import textwrap
from pathlib import Path

import nbformat

from uqcourse.grading.read.handouts import RELEASED_LINES, checksums
from uqcourse.working_copy.editions import COURSE, GUIDES, RELEASED, fingerprint


def remember_handouts(checkout: Path) -> None:
    """Add the checksums of the exercises' lines."""
    words = set(RELEASED_LINES.read_text("utf-8").split())
    for path in checkout.glob("exercises/*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        words |= {f"{checksum:08x}" for checksum in checksums(cell.source for cell in cells)}
    text = textwrap.fill(" ".join(sorted(words)), 99)
    RELEASED_LINES.write_text(f"{text}\n", "utf-8", newline="\n")


def remember_editions(checkout: Path) -> None:
    """Add the fingerprint of each file that a learner's copy is given."""
    released = json.loads(RELEASED.read_bytes())
    paths = [path for name in GUIDES for path in checkout.glob(f"docs/{name}")]
    for part in ("notebooks", "exercises", "solutions"):
        paths += checkout.glob(f"{part}/*.ipynb")
    for path in paths:
        known = released.setdefault(path.relative_to(checkout).as_posix(), [])
        if fingerprint(path) not in known:
            known.append(fingerprint(path))
    lines = [f' "{name}": {json.dumps(known)}' for name, known in sorted(released.items())]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", newline="\n")


def main() -> None:
    """Record the checkout that is named, or else this one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", type=Path, default=COURSE)
    checkout = parser.parse_args().checkout
    remember_handouts(checkout)
    remember_editions(checkout)


if __name__ == "__main__":
    main()
