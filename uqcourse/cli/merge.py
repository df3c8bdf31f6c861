"""Add the markers' marks to a graded folder, and write what goes back. Runs no student's code."""

import argparse
from pathlib import Path
from typing import Any

from uqcourse.cli._marks import add_upload_arguments, conclude, uploads_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the options of `uqcourse merge`."""
    add = parser.add_argument
    add("out", type=Path, metavar="DIR", help="the folder that `uqcourse grade` wrote")
    many: dict[str, Any] = {"action": "append", "default": []}  # these may be repeated
    add("--from", dest="copies", type=Path, metavar="COPY", help="fill empty cells from it", **many)
    add("--withdraw", metavar="STUDENT", help="move this student's work to backups", **many)
    add("--assignment", metavar="NAME", help="which one, if DIR holds several; or its FILE.py")
    add_upload_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Runs `uqcourse merge`."""
    from uqcourse.grading.merging import merge

    out, uploads = arguments.out, uploads_of(arguments)
    graded = merge(out, arguments.copies, arguments.assignment, uploads, arguments.withdraw)
    return conclude(graded, out)
