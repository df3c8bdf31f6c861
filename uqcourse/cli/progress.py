"""Show how far you are through the course, and what to do next."""

import argparse
from pathlib import Path

from uqcourse.cli._terminal import say
from uqcourse.cli.check import own_work


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "folder", nargs="?", type=Path, help="your copy of the course (default: the one you are in)"
    )


def run(arguments: argparse.Namespace) -> int:
    """Print the overview."""
    from uqcourse.grading.overview import course_steps, overview

    steps = list(course_steps())
    names = {name for step in steps for name in step.tasks}
    paths, remarks = ([arguments.folder], []) if arguments.folder else own_work(names)
    for line in [*remarks, *overview(steps, paths[0])]:
        say(line)
    return 0
