"""Build a Gradescope autograder for one assignment."""

import argparse
from pathlib import Path

from uqcourse.cli._terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add = parser.add_argument
    add("assignment", metavar="NAME", help="such as 03_calibration, or your own FILE.py")
    add("--out", type=Path, required=True, metavar="FILE.zip", help="the zip to upload")
    add("--seed", type=int, help="of the inputs (default: drawn now, and printed)")
    add("--no-sandbox", action="store_true", help="for a container that cannot confine code")


def run(arguments: argparse.Namespace) -> int:
    """Write the zip, and say how to use it."""
    from uqcourse.grading.publish.autograder import write_autograder
    from uqcourse.tasks.engine.catalogue import load_assignment

    out, assignment = arguments.out, load_assignment(arguments.assignment)
    if out.suffix.lower() != ".zip":
        raise ValueError(f"--out must end in .zip; got {out}.")
    if arguments.seed is not None and arguments.seed < 0:
        raise ValueError(f"--seed must be at least 0; got {arguments.seed}.")
    seed = write_autograder(assignment, out, arguments.seed, not arguments.no_sandbox)
    if arguments.no_sandbox:
        say("Not confined: students' code can read your tasks file, and change its own result.")
    say(f"Upload {out}, and set the autograder's points to {assignment.max_score}.")
    say(f"To keep the same inputs when you build it again, add --seed {seed}")
    return 0
