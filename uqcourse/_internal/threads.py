"""Independent numpy jobs, one to a core."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from importlib.util import find_spec
from threading import Lock
from typing import Any

import numpy as np

# BLAS has one setting for the whole process, so only one caller at a time may change it.
_borrowing = Lock()


@contextmanager
def side_by_side(jobs: int) -> Iterator[Callable[[Callable[..., Any], Iterable[Any]], list[Any]]]:
    """Yields an eager `map`. It borrows the threads of BLAS, so OMP_NUM_THREADS limits it too."""
    run_all: Callable[..., Iterator[Any]] = map
    with ExitStack() as stack:
        if jobs > 1 and (blas := _blas(len(sys.modules))) and _borrowing.acquire(blocking=False):
            stack.callback(_borrowing.release)
            threads = min((library["num_threads"] for library in blas.info()), default=1)
            if threads > 1:
                stack.enter_context(blas.limit(limits=1))
                pool = ThreadPoolExecutor(threads, initializer=partial(np.seterr, **np.geterr()))
                run_all = stack.enter_context(pool).map
        yield lambda job, items: list(run_all(job, items))


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    if not find_spec("threadpoolctl"):  # a server may have only numpy and scipy
        return None
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
