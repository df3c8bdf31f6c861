"""Times each row of `jobs.py` beside its peers, small and large, with its growth and its memory."""

import argparse
import time
import tracemalloc
import warnings
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from inputs import Inputs, Size
from jobs import JOBS, Job
from timing import heading, race, row

inputs_of = lru_cache(maxsize=6)(Inputs)


def arguments(job: Job, size: Size) -> list[Any]:
    return [getattr(inputs_of(size), name) for name in job.inputs.split()]


def beside_peers(job: Job, size: Size, seconds: float, cpu_time: bool) -> tuple[str, float, str]:
    calls = {"ours": job.ours} | job.peers
    laps = race(
        {name: partial(call, *arguments(job, size)) for name, call in calls.items()},
        seconds,
        time.process_time if cpu_time else time.perf_counter,
    )
    ours, result = laps.pop("ours")
    if job.tolerance is not None:
        for name, (_, theirs) in laps.items():
            values = [job.compared(each, *arguments(job, size)) for each in (result, theirs)]
            gap = np.ptp([np.asarray(value, float).ravel() for value in values], axis=0).max()
            assert gap <= job.tolerance, f"{job.name} differs from {name} by {gap:.2g} at {size}."
    fastest_first = sorted((ms, name) for name, (ms, _) in laps.items())
    return str(size), ours, ", ".join(f"{ms / ours:.2f}x {name}" for ms, name in fastest_first)


def growth(job: Job, large: Size, seconds: float) -> list[str]:
    """The time's factor when an axis grows tenfold, from a tenth of the large size's rows."""
    base = replace(large, rows=large.rows // 10)
    sizes = {axis: replace(base, **{axis: 10 * n}) for axis, n in vars(base).items() if n}
    sizes["base"] = base
    laps = race(
        {axis: partial(job.ours, *arguments(job, size)) for axis, size in sizes.items()}, seconds
    )
    return [f"{laps[axis][0] / laps['base'][0]:.1f}" if axis in laps else "" for axis in vars(base)]


def extra_memory(job: Job, size: Size) -> str:
    """The peak beyond the result, and the size of the input arrays, in MB."""
    given = arguments(job, size)
    tracemalloc.start()
    result = job.ours(*given)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    input_bytes = sum(getattr(array, "nbytes", 0) for array in given)
    return f"{(peak - kept) / 1e6:.1f} of {input_bytes / 1e6:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the jobs whose names start so")
    parser.add_argument("--large", nargs="+", type=int, metavar="N", help="rows, columns, members")
    parser.add_argument("--seconds", type=float, default=0.3, help="spent on each call")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    timed = "ms", "speed-up"
    axes = "rows x 10", "columns x 10", "members x 10"
    heading("Methods", "job", "small", *timed, "large", *timed, *axes, "extra MB")
    for job in JOBS:
        if job.name.startswith(tuple(options.names or [""])):
            small, large = job.sizes
            if options.large:  # a job keeps a 0 for an axis that it does not have
                axes_given = zip(("rows", "columns", "members"), options.large, strict=False)
                large = replace(
                    large, **{axis: n for axis, n in axes_given if getattr(large, axis)}
                )
            times = [
                *beside_peers(job, small, options.seconds, options.cpu_time),
                *beside_peers(job, large, options.seconds, options.cpu_time),
            ]
            row(
                job.name, *times, *growth(job, large, options.seconds / 3), extra_memory(job, large)
            )


if __name__ == "__main__":
    main()
