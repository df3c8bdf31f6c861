import multiprocessing
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from uqcourse._internal.threads import side_by_side


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("This BLAS has no threads to lend.")
        yield


def on_both_threads(job):
    """The job's result on each of two threads. It fails unless they run at the same time."""
    meeting = threading.Barrier(2, timeout=10)

    def meet_and_run(_):
        meeting.wait()
        return job()

    return side_by_side(meet_and_run, range(2))


@pytest.mark.parametrize("n_items", [0, 1, 2, 301])
def test_every_job_runs_once_and_the_results_keep_their_order(n_items):
    seen = []

    def job(number):
        seen.append(number)
        time.sleep(0.0001)
        return number**2

    assert side_by_side(job, range(n_items)) == [number**2 for number in range(n_items)]
    assert sorted(seen) == list(range(n_items))


def test_threads_are_borrowed_from_blas_and_returned_after_an_error():
    assert on_both_threads(blas_threads) == [{1}, {1}]
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda x: 1 / x, [1, 0])
    assert blas_threads() == {2}
    assert on_both_threads(blas_threads) == [{1}, {1}]


def test_a_limit_of_one_thread_is_respected():
    with threadpool_limits(1, "blas"):
        used = side_by_side(lambda _: time.sleep(0.01) or threading.get_ident(), range(5))
    assert set(used) == {threading.get_ident()}


def test_jobs_keep_the_callers_floating_point_settings():
    with np.errstate(over="raise"):
        assert on_both_threads(lambda: np.geterr()["over"]) == ["raise", "raise"]


def test_a_job_may_start_jobs_of_its_own():
    assert on_both_threads(lambda: side_by_side(np.square, [3, 1])) == [[9, 1], [9, 1]]
    assert blas_threads() == {2}


def test_an_interrupt_drops_the_jobs_that_have_not_started_and_waits_for_the_others():
    started, finished, another_has_started = [], [], threading.Event()

    def job(number):
        if number == 0:
            another_has_started.wait(10)
            raise KeyboardInterrupt
        started.append(number)
        another_has_started.set()
        time.sleep(0.05)
        finished.append(number)

    with pytest.raises(KeyboardInterrupt):
        side_by_side(job, range(200))
    assert 0 < len(started) < 100
    assert finished == started


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    on_both_threads(int)
    child = multiprocessing.get_context("fork").Process(target=on_both_threads, args=[int])
    child.start()
    child.join()
    assert child.exitcode == 0
