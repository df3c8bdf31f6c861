"""Grading beside nbgrader's autograde, on the course's exercises; and larger classes. For Linux."""

import argparse
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import nbformat
import psutil
from timing import heading, ratio, row

from uqcourse.tasks.engine.catalogue import load_assignment

SOLUTIONS = Path(__file__).parents[1] / "solutions"


class Cost(NamedTuple):
    wall: float
    cpu: float
    main_megabytes: float
    all_megabytes: float


def measure(folder: Path, *command: object) -> Cost:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    main = most = 0.0
    with (folder / "log").open("w", encoding="utf-8") as log:
        arguments = [sys.executable, "-m", *map(str, command)]
        process = psutil.Popen(arguments, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        while True:
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.5):
                    sys.exit((folder / "log").read_text("utf-8"))
                break
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss / 1e6 for p in (process, *process.children(True))]
                main, most = max(main, sizes[0]), max(most, sum(sizes))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.perf_counter() - start, sum(after[:2]) - sum(before[:2]), main, most)


def hand_in(course: Path, target: Path, names: list[str], size: int) -> None:
    """The exercises in turn. Of the answers, 70% are right, 20% wrong and 10% blank."""
    rng = random.Random(0)
    for turn, name in enumerate(names):
        worked = nbformat.read(SOLUTIONS / f"{name}.ipynb", 4).cells
        notebook = nbformat.read(course / "release" / name / f"{name}.ipynb", 4)
        answers = [
            (cell, [solution.source, wrong(cell.source), cell.source])
            for cell, solution in zip(notebook.cells, worked, strict=True)
            if cell.metadata.get("nbgrader", {}).get("solution")
        ]
        for student in range(turn, size, len(names)):
            for cell, sources in answers:
                cell.source = rng.choices(sources, [7, 2, 1])[0]
            (folder := target / f"student{student}" / name).mkdir(parents=True)
            nbformat.write(notebook, folder / f"{name}.ipynb")


def wrong(stub: str) -> str:
    return stub.replace("raise NotImplementedError()", "return 0.5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000], help="our classes")
    parser.add_argument("--nbgrader", type=int, help="its class (default: one for each exercise)")
    parser.add_argument(
        "--exercises", nargs="+", help="such as 03_calibration (default: without torch)"
    )
    arguments = parser.parse_args()
    every = sorted(path.stem for path in SOLUTIONS.glob("*.ipynb"))
    names = arguments.exercises or [name for name in every if not load_assignment(name).needs]
    few, sizes = arguments.nbgrader or len(names), arguments.sizes
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["PATH"] += f":{Path(sys.executable).parent}"  # nbgrader runs `alembic` by name

    with tempfile.TemporaryDirectory() as temporary:
        course = Path(temporary)
        for name in names:
            (course / "source" / name).mkdir(parents=True)
            shutil.copy(SOLUTIONS / f"{name}.ipynb", course / "source" / name)
        measure(course, "nbgrader", "generate_assignment", "*")
        hand_in(course, course / "submitted", names, few)
        theirs = measure(course, "nbgrader", "autograde", "*")
        idle = measure(course, "nbgrader", "autograde", "*")  # finds nothing left to do
        ours = {}
        for size in sizes:
            hand_in(course, course / f"in{size}", names, size)
            command = ["grade", f"in{size}", "--out", f"out{size}", "--jobs", 2]
            ours[size] = measure(course, "uqcourse", *command)

    title = f"Seconds a submission on two cores: {few} for nbgrader, {sizes[0]} for uqcourse"
    heading(title, "time", "nbgrader, less start-up", "uqcourse, all included", "ratio")
    for label, kind, target in [("CPU", "cpu", 4), ("wall", "wall", 20)]:
        peer = (getattr(theirs, kind) - getattr(idle, kind)) / few
        own = getattr(ours[sizes[0]], kind) / sizes[0]
        row(label, peer, own, ratio(peer, own, target))
    columns = ["submissions", "wall s", "CPU s", "CPU ms each", "judge MB", "all processes MB"]
    heading("Larger classes", *columns)
    for size, cost in ours.items():
        row(size, cost.wall, cost.cpu, 1000 * cost.cpu / size, *cost[2:])


if __name__ == "__main__":
    main()
