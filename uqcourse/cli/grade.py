"""Grade a class's notebooks, confined, and write marks and feedback."""

import argparse
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from uqcourse.cli._marks import add_upload_arguments, conclude, uploads_of

if TYPE_CHECKING:
    from uqcourse.grading.classroom import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the options of `uqcourse grade`."""
    add = parser.add_argument
    add("submissions", type=Path, nargs="?", help="a platform's zip, a folder, or one notebook")
    add("--out", type=Path, required=True, metavar="DIR", help="the same folder again resumes")
    add(
        "--assignment",
        action="append",
        default=[],
        metavar="NAME",
        help="grade only this one, such as 03_calibration, or your own FILE.py; may be repeated",
    )
    add_upload_arguments(parser)
    add("--gradescope", action="store_true", help="all files are one student's: write results.json")
    add("--regrade", action="store_true", help="run unchanged notebooks again, too")
    add("--seed", type=int, help="of the inputs (default: drawn once, and kept in DIR/seed.txt)")
    add("--jobs", type=int, help="notebooks at a time (default: one for each core, up to 8)")
    add("--cell-seconds", type=float, help="for one statement outside the tasks (default: 10)")
    add("--memory", type=int, metavar="MB", help="for one notebook (default: 2000)")
    add("--no-sandbox", action="store_true", help="run students' code with all your rights")


def run(arguments: argparse.Namespace) -> int:
    """Runs `uqcourse grade`."""
    from uqcourse.grading.classroom import grade
    from uqcourse.grading.write import save_results

    out = arguments.out
    if arguments.no_sandbox:
        print("Not confined: students' code runs with all your rights.", file=sys.stderr)
    if arguments.gradescope:  # first, so that there is a result even if the run fails
        save_results(out, "This is not your mark: the grader did not finish. Tell your instructor.")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # it acts as Ctrl-C does
    try:
        return conclude(grade(_options(arguments)), out)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)


def _options(arguments: argparse.Namespace) -> "Options":
    from uqcourse.grading.classroom import Options
    from uqcourse.grading.run.protocol import Settings

    for name, minimum in {"seed": 0, "jobs": 1, "cell_seconds": 0.5, "memory": 500}.items():
        value = getattr(arguments, name)
        if value is not None and not value >= minimum:
            option = name.replace("_", "-")
            raise ValueError(f"--{option} must be at least {minimum}; got {value}.")
    given = {"statement_seconds": arguments.cell_seconds, "megabytes": arguments.memory}
    given |= {"jobs": arguments.jobs}
    return Options(
        submissions=arguments.submissions,
        out=arguments.out,
        assignments=arguments.assignment,
        settings=Settings(**{name: value for name, value in given.items() if value}),
        sandbox=not arguments.no_sandbox,
        seed=arguments.seed,
        regrade=arguments.regrade,
        gradescope=arguments.gradescope,
        uploads=uploads_of(arguments),
    )
