"""Check a worked notebook against your tasks file, and write what students get."""

import argparse
from pathlib import Path

from uqcourse.cli._terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add = parser.add_argument
    add("assignment", metavar="FILE.py", help="your tasks file")
    add("worked", type=Path, metavar="WORKED.ipynb", help="your notebook, with its answers")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to hand out")


def run(arguments: argparse.Namespace) -> int:
    """Write the handout, and say what it holds."""
    from uqcourse.grading.publish.handout import write_handout
    from uqcourse.tasks.engine.catalogue import load_assignment

    if not arguments.assignment.endswith(".py"):
        raise ValueError(f"Give your tasks file, FILE.py, first; got {arguments.assignment}.")
    assignment = load_assignment(arguments.assignment)
    for line in write_handout(assignment, arguments.worked, arguments.out):
        say(line)
    return 0
