"""Have a class's notebooks run side by side, and hand on each result when it is ready."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from queue import LifoQueue
from typing import NamedTuple, TypeVar

from uqcourse.grading.read.work import Work
from uqcourse.grading.run.job import Access, Limits
from uqcourse.grading.run.paper import Paper, Result
from uqcourse.grading.run.runner import Run, Runner
from uqcourse.tasks import Assignment

Tag = TypeVar("Tag")


class Settings(NamedTuple):
    limits: Limits = Limits()
    access: Access | None = None
    jobs: int = min(os.cpu_count() or 1, 8)
    spawn: bool = sys.platform != "linux"  # macOS's libraries are not safe to fork


def mark_all(
    notebooks: Iterable[tuple[Tag, Assignment, Work]], seed: int, settings: Settings
) -> Generator[tuple[Tag, Result], None, None]:
    """Yields each result when it is ready, and reads only a few notebooks ahead."""
    runners = [
        Runner(settings.limits, settings.access, settings.spawn) for _ in range(settings.jobs)
    ]
    idle: LifoQueue[Runner] = LifoQueue()
    for runner in runners:
        idle.put(runner)
    papers: dict[str, Paper] = {}
    running: dict[Future[Run], tuple[Tag, Paper, Work]] = {}

    def run(code: list[str], paper: Paper, examples: bytes) -> Run:
        runner = idle.get()
        try:
            return runner.run(code, paper.calls, paper.data, examples)
        finally:
            idle.put(runner)

    def finished(leave: int) -> Iterator[tuple[Tag, Result]]:
        # Judged here and not in the threads, since `call` redirects this process's output.
        while len(running) > leave:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                tag, paper, work = running.pop(future)
                yield tag, paper.result(future.result(), work.leads)

    with ThreadPoolExecutor(settings.jobs) as pool:
        try:
            for tag, assignment, work in notebooks:
                if assignment.name not in papers:
                    papers[assignment.name] = Paper(assignment, seed)
                paper = papers[assignment.name]
                examples = paper.examples if any("example" in cell for cell in work.code) else b""
                try:
                    running[pool.submit(run, work.code, paper, examples)] = tag, paper, work
                except RuntimeError as error:
                    raise OSError("No more threads can be started. See `ulimit -a`.") from error
                yield from finished(leave=settings.jobs)
            yield from finished(leave=0)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for runner in runners:
                runner.close()
