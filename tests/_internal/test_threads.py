import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from uqcourse._internal.threads import side_by_side


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_keep_their_order(jobs):
    with side_by_side(jobs) as run_each:
        assert run_each(np.square, [3, 1, 2]) == [9, 1, 4]


def test_threads_are_borrowed_from_blas_and_returned_after_an_error():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("This BLAS has no threads to lend.")
        meeting = threading.Barrier(2, timeout=30)
        with pytest.raises(ZeroDivisionError), side_by_side(2) as run_each:
            assert blas_threads() == {1}
            assert sorted(run_each(lambda _: meeting.wait(), range(2))) == [0, 1]
            run_each(lambda x: 1 / x, [1, 0])
        assert blas_threads() == {2}


def test_jobs_keep_the_callers_floating_point_settings():
    with np.errstate(over="raise"), side_by_side(2) as run_each:
        assert run_each(lambda _: np.geterr()["over"], range(2)) == ["raise", "raise"]


def test_overlapping_callers_leave_blas_as_they_found_it():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), side_by_side(2), side_by_side(2)
        first.__enter__()
        run_each = second.__enter__()
        first.__exit__(None, None, None)
        assert run_each(np.square, [3, 1]) == [9, 1]
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_an_interrupt_drops_the_jobs_that_have_not_started():
    started = []

    def job(number):
        started.append(number)
        if number == 0:
            raise KeyboardInterrupt
        time.sleep(0.05)

    with (
        threadpool_limits(2, "blas"),
        pytest.raises(KeyboardInterrupt),
        side_by_side(200) as run_each,
    ):
        run_each(job, range(200))
    assert len(started) < 100
