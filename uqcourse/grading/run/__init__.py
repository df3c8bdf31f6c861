"""Step 2: from a student's code to its result, in three processes.

The judge (`answer_key`, `runner`) holds the seed and the references. It asks a clean `server`
for a `child`, which alone runs the code (`session`) and returns plain values (`protocol`).
"""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.grading.run.protocol import Run, Settings
from uqcourse.grading.run.runner import Runner
from uqcourse.grading.work import Code, Result

Tag = TypeVar("Tag")


def mark_all(
    notebooks: Iterable[tuple[Tag, AnswerKey, Code]], settings: Settings
) -> Generator[tuple[Tag, Result], None, None]:
    """Runs notebooks side by side, and yields each result when it is ready."""
    runners, idle = list[Runner](), list[Runner]()  # one for each thread, so one is always free
    running: dict[Future[Run], tuple[Tag, AnswerKey, Code]] = {}

    def run(cells: list[str], key: AnswerKey, examples: bytes) -> Run:
        runner = idle.pop()
        try:
            return runner.run(cells, key.calls, key.data, examples)
        finally:
            idle.append(runner)

    def finished(leave: int) -> Iterator[tuple[Tag, Result]]:
        # Judged here and not in the threads, since `call` redirects this process's output.
        while len(running) > leave:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                tag, key, code = running.pop(future)
                yield tag, key.result(future.result(), code)

    with ThreadPoolExecutor(settings.jobs) as pool:
        try:
            for tag, key, code in notebooks:
                examples = key.examples if any("example" in cell for cell in code.cells) else b""
                try:
                    if len(runners) < settings.jobs:
                        runners.append(Runner(settings))
                        idle.append(runners[-1])
                    running[pool.submit(run, code.cells, key, examples)] = tag, key, code
                except (OSError, RuntimeError) as error:
                    raise OSError(f"No notebook can be run ({error}). See `ulimit -a`.") from error
                yield from finished(leave=settings.jobs)  # so only a few are read ahead
            yield from finished(leave=0)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for runner in runners:
                runner.close()
