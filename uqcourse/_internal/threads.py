"""Independent numpy jobs, one to a core."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import lru_cache
from importlib.util import find_spec
from threading import Lock
from typing import Any

Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
# BLAS has one setting for the whole process, so only one caller at a time may change it.
_borrowing = Lock()


@contextmanager
def side_by_side(jobs: int) -> Iterator[Map]:
    """Yields an eager `map`. It borrows the threads of BLAS, so OMP_NUM_THREADS limits it too."""
    if jobs == 1 or not _borrowing.acquire(blocking=False):
        yield _in_turn
        return
    with ExitStack() as stack:
        stack.callback(_borrowing.release)
        blas = _blas(len(sys.modules))
        threads = min((library["num_threads"] for library in blas.info()), default=1) if blas else 1
        if threads == 1:
            yield _in_turn
            return
        stack.enter_context(blas.limit(limits=1))
        pool = stack.enter_context(ThreadPoolExecutor(threads - 1))

        def at_once(job: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
            """The pool works from the back of the list, and the caller from the front."""
            context, items = copy_context(), list(items)  # the context holds np.errstate
            futures = [pool.submit(context.copy().run, job, item) for item in reversed(items)]
            try:
                return [
                    job(item) if future.cancel() else future.result()
                    for item, future in zip(items, reversed(futures), strict=True)
                ]
            finally:  # after an error or an interrupt, nothing more starts
                for future in futures:
                    future.cancel()

        yield at_once


def _in_turn(job: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return list(map(job, items))


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    if not find_spec("threadpoolctl"):  # a server may have only numpy and scipy
        return None
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
