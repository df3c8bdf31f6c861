import platform
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from uqcourse._internal.blocks import by_row_blocks


def blas_threads():
    return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


def test_each_row_is_worked_on_once_and_never_with_the_threads_of_blas():
    """Threads that BLAS has woken stay busy for a while, and take a core from the blocks."""
    table, rows_seen, threads_seen = np.arange(303.0).reshape(101, 3), [], set()

    @by_row_blocks(values=30)
    def sums_and_signs(block):
        rows_seen.extend(block[:, 0])
        threads_seen.add(blas_threads())
        return block.sum(axis=1), block > 100

    with threadpool_limits(2, "blas"):
        sums, signs = sums_and_signs(table)
    np.testing.assert_array_equal(sums, table.sum(axis=1), strict=True)
    np.testing.assert_array_equal(signs, table > 100, strict=True)
    assert sorted(rows_seen) == table[:, 0].tolist()
    assert threads_seen == {1}


COUNT_FRESH_PAGES = """
import resource
import numpy as np
import uqcourse as uq

logits = np.random.default_rng(0).normal(size=(4000, 60))
labels = logits[:, :30].argmax(axis=1)
for _ in range(5):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    uq.fit_temperature(logits, labels)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have other rules.")
def test_a_repeated_fit_reuses_its_memory_in_a_new_process():
    fresh_pages = int(subprocess.check_output([sys.executable, "-c", COUNT_FRESH_PAGES]))
    assert fresh_pages < 100  # one array of these logits has 469
