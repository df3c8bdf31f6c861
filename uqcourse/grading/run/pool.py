"""Have a class's notebooks run side by side, and hand on each result when it is ready."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from queue import LifoQueue
from typing import NamedTuple, TypeVar

from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.grading.run.protocol import Access, Limits
from uqcourse.grading.run.runner import Run, Runner
from uqcourse.grading.work import Code, Result
from uqcourse.tasks import Assignment

Tag = TypeVar("Tag")


class Settings(NamedTuple):
    """How notebooks are run: their limits, what they may read, and how many at a time."""

    limits: Limits = Limits()
    access: Access | None = None
    jobs: int = min(os.cpu_count() or 1, 8)
    spawn: bool = sys.platform != "linux"  # macOS's libraries are not safe to fork


def mark_all(
    notebooks: Iterable[tuple[Tag, Assignment, Code]],
    seed: int,
    settings: Settings,
    answer_keys: dict[str, AnswerKey] | None = None,  # by assignment; any that it lacks are made
) -> Generator[tuple[Tag, Result], None, None]:
    """Yields each result when it is ready, and reads only a few notebooks ahead."""
    keys = {} if answer_keys is None else answer_keys
    runners = [
        Runner(settings.limits, settings.access, settings.spawn) for _ in range(settings.jobs)
    ]
    idle: LifoQueue[Runner] = LifoQueue()
    for runner in runners:
        idle.put(runner)
    running: dict[Future[Run], tuple[Tag, AnswerKey, Code]] = {}

    def run(cells: list[str], key: AnswerKey, examples: bytes) -> Run:
        runner = idle.get()
        try:
            return runner.run(cells, key.calls, key.data, examples)
        finally:
            idle.put(runner)

    def finished(leave: int) -> Iterator[tuple[Tag, Result]]:
        # Judged here and not in the threads, since `call` redirects this process's output.
        while len(running) > leave:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                tag, key, code = running.pop(future)
                yield tag, key.result(future.result(), code.misplaced)

    with ThreadPoolExecutor(settings.jobs) as pool:
        try:
            for tag, assignment, code in notebooks:
                name = assignment.name
                key = keys.get(name) or keys.setdefault(name, AnswerKey(assignment, seed))
                examples = key.examples if any("example" in cell for cell in code.cells) else b""
                try:
                    running[pool.submit(run, code.cells, key, examples)] = tag, key, code
                except RuntimeError as error:
                    raise OSError("No more threads can be started. See `ulimit -a`.") from error
                yield from finished(leave=settings.jobs)
            yield from finished(leave=0)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for runner in runners:
                runner.close()
