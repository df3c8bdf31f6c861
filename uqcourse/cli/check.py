"""Score your own exercise notebooks, as they are saved."""

import argparse
import json
import sys
from collections.abc import Collection
from pathlib import Path

from uqcourse.cli._terminal import say
from uqcourse.working_copy.finding import find_work, is_blank_original


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "notebooks",
        nargs="*",
        type=Path,
        metavar="NOTEBOOK",
        help="files or folders (default: the exercises in your copy of the course)",
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.add_argument(
        "--assignment",
        action="append",
        default=[],
        metavar="FILE.py",
        help="an assignment that is not part of the course",
    )


def run(arguments: argparse.Namespace) -> int:
    """Print the scores. The status is 2 if a notebook could not be read."""
    from uqcourse.grading.checking import check, table
    from uqcourse.tasks.engine.catalogue import load_assignments

    assignments = load_assignments(arguments.assignment)
    task_names = {task.name for assignment in assignments for task in assignment.tasks}
    if arguments.notebooks:
        paths, remarks = arguments.notebooks, _handout_remarks(arguments.notebooks, task_names)
    else:
        paths, remarks = own_work(task_names)
    scores, problems, left_out = check(paths, assignments)
    remarks = left_out + remarks

    # Remarks come last, where a long table does not scroll them out of sight.
    if arguments.json:
        lines, asides = json.dumps(scores, indent=2).splitlines(), remarks + problems
    else:
        lines, asides = [*table(scores), *remarks], problems
    for line in lines:
        say(line)
    for line in asides:
        print(line, file=sys.stderr)
    return 2 if problems else 0


def own_work(task_names: Collection[str]) -> tuple[list[Path], list[str]]:
    """The folder that holds the learner's exercises, and remarks on how it was chosen."""
    here = Path.cwd().resolve()
    folders = find_work(here, task_names)
    if not folders:
        raise ValueError(
            f"No exercise notebook of yours was found from {here}. "
            "Name a notebook or a folder, or make your copy with `uqcourse lab`."
        )
    chosen, *others = folders
    remarks = [f"Scored the notebooks in {chosen}, as last saved."]
    remarks += [f"There are also answers in {other}. Name it to score them." for other in others]
    return [chosen.relative_to(here) if chosen.is_relative_to(here) else chosen], remarks


def _handout_remarks(paths: list[Path], task_names: Collection[str]) -> list[str]:
    named = [path.resolve() for path in paths]
    folders = {folder for path in named for folder in (path.parent, path, path / "exercises")}
    return [
        f"{folder} holds the course's blank handouts. Name no path to score your own copy."
        for folder in sorted(folders)
        if is_blank_original(folder, task_names)
    ]
