"""Independent numpy jobs, one to a core."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import lru_cache
from importlib.util import find_spec
from threading import Lock
from typing import Any

# BLAS has one setting for the whole process, so only one caller at a time may change it.
_borrowing = Lock()


def side_by_side(job: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """[job(item) for item in items], on threads borrowed from BLAS. OMP_NUM_THREADS limits them."""
    blas: Any = _blas(len(sys.modules)) if len(items) > 1 else None
    threads = min((library["num_threads"] for library in blas.info()), default=1) if blas else 1
    if threads == 1 or not _borrowing.acquire(blocking=False):
        return [job(item) for item in items]
    pool, futures = _pool(threads - 1, os.getpid()), list[Future[Any]]()
    try:
        with blas.limit(limits=1):
            # The pool works from the back of the list, and the caller from the front.
            for item in reversed(items):  # the context holds np.errstate
                futures.append(pool.submit(copy_context().run, job, item))
            pairs = zip(items, reversed(futures), strict=True)
            return [job(item) if future.cancel() else future.result() for item, future in pairs]
    finally:  # after an error or an interrupt, nothing more starts
        _borrowing.release()
        wait([future for future in futures if not future.cancel()])


@lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Threads are slow to start, so we keep them. A forked process needs its own."""
    return ThreadPoolExecutor(threads)


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    if not find_spec("threadpoolctl"):  # a server may have only numpy and scipy
        return None
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
