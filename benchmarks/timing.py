"""What the benchmarks share: a clock and a table."""

import time
from collections.abc import Callable
from typing import Any

ROUNDS = 3
ENOUGH_SECONDS = 1.5  # a call that has taken this long sits out the last round


def race(
    runners: dict[str, Callable[[], Any]],
    seconds: float,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, tuple[float, Any]]:
    """Each runner's best milliseconds and its result. They take turns, to share any noise."""
    laps: dict[str, list[float]] = {name: [] for name in runners}
    results = {}
    for _ in range(ROUNDS):
        for name, run in runners.items():
            is_due = len(laps[name]) < 2 or sum(laps[name]) < max(ENOUGH_SECONDS, seconds)
            end = time.perf_counter() + seconds / ROUNDS
            while is_due:
                start = clock()
                results[name] = run()
                laps[name].append(clock() - start)
                is_due = time.perf_counter() < end
    return {name: (1000 * min(laps[name]), results[name]) for name in runners}


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    shown = (f"{float(f'{cell:.3g}'):,g}" if isinstance(cell, float) else cell for cell in cells)
    print("|", " | ".join(map(str, shown)), "|", flush=True)


def ratio(theirs: float, ours: float, target: float | None) -> str:
    missed = target is not None and theirs / ours < target
    return f"{theirs / ours:.1f}x" + (f" (MISSES {target}x)" if missed else "")
