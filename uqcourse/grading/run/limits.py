"""Hold a student's processes to their limits, and check that the machine can provide them."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from uqcourse.grading.run import protocol
from uqcourse.grading.run.protocol import SCRATCH, Ending, Limits, Step, read_progress

TICK_SECONDS = 0.2
MAX_TICK_SECONDS = 1.0  # a longer tick means that the machine stood still
MAX_PROCESSES = 64
MAX_SCRATCH_BYTES = 256_000_000
MAX_SCRATCH_FILES = 2_000
MIN_OPEN_FILES = 256
MIN_SPARE_PROCESSES = 16
RESERVED_BYTES = 10**9  # address space that libraries and threads take without using it


def watch(
    pid: int, judge: psutil.Process, folder: Path, seconds: float, megabytes: int
) -> tuple[Ending, float] | None:
    """Why the process ended or must end, and the seconds it was charged. None if the judge left."""
    process, clock = psutil.Process(pid), Clock()
    step, in_step, total = Step("start"), 0.0, 0.0
    while judge.is_running() and judge.status() != psutil.STATUS_ZOMBIE:
        with suppress(psutil.TimeoutExpired):
            process.wait(TICK_SECONDS)
            return Ending.LEFT, total
        family = psutil.Process().children(recursive=True)
        cost, progress = clock.tick(family), read_progress(folder)
        in_step = in_step + cost if progress.step == step else 0.0
        step, total = progress.step, total + cost
        for ending, exceeded in [
            (Ending.TIME, in_step > progress.seconds),
            (Ending.TOTAL_TIME, total > seconds),
            (Ending.PROCESSES, len(family) > MAX_PROCESSES),
            (Ending.MEMORY, _memory_bytes(family) > megabytes * 10**6),
            (Ending.DISK, _overfull(folder / SCRATCH)),
        ]:
            if exceeded:
                return ending, total
    return None


class Clock:
    """Measures the time that a student's processes use."""

    def __init__(self) -> None:
        self._wall, self._cpu, self._queued = time.monotonic(), 0.0, 0.0

    def tick(self, family: list[psutil.Process]) -> float:
        """The seconds to charge since the last tick."""
        wall, cpu, queued = time.monotonic(), 0.0, 0.0
        for member in family:
            with suppress(psutil.Error):
                cpu += sum(member.cpu_times()[:4])
                queued += _queued_seconds(member.pid)
        cost = charge(wall - self._wall, cpu - self._cpu, queued - self._queued)
        self._wall, self._cpu, self._queued = wall, cpu, queued
        return cost


def charge(wall: float, cpu: float, queued: float) -> float:
    """Waiting for a busy processor is free. Computing and sleeping are not."""
    return min(max(cpu, wall - queued, 0.0), wall, MAX_TICK_SECONDS)


def _queued_seconds(pid: int) -> float:
    """How long its threads have waited for a processor. Only Linux says."""
    nanoseconds = 0
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            nanoseconds += int((thread / "schedstat").read_text("ascii").split()[1])
    return nanoseconds / 1e9


def _memory_bytes(family: list[psutil.Process]) -> int:
    total = 0
    for member in family:
        with suppress(psutil.Error):
            size = member.memory_info().rss
            if len(family) > 1 and sys.platform == "linux":
                with suppress(psutil.AccessDenied):
                    size = member.memory_full_info().pss  # counts once what forks share
            total += size
    return total


def _overfull(scratch: Path) -> bool:
    folders, n_files, n_bytes = [str(scratch)], 0, 0
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                n_files += 1
                n_bytes += entry.stat(follow_symlinks=False).st_size
                if n_files > MAX_SCRATCH_FILES or n_bytes > MAX_SCRATCH_BYTES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return False


def check_machine(folder: Path, limits: Limits, seconds: float) -> None:
    """Raises OSError unless a notebook in `folder` gets what the limits promise it."""
    try:
        (folder / "trial").write_bytes(bytes(protocol.MAX_REPORT_BYTES))
        shortage = _low_limit(limits, seconds) or _no_processes()
    except OSError as error:
        shortage = f"{folder} cannot be written ({error.strerror}; see `df`, `ulimit -a`, TMPDIR)"
    if shortage:
        raise OSError(f"A notebook was not marked, since {shortage}. Fix that, and run this again.")


def _low_limit(limits: Limits, seconds: float) -> str:
    if sys.platform != "linux":
        return ""
    import resource

    memory = limits.megabytes * 10**6
    for kind, needed, unit, option in [
        (resource.RLIMIT_FSIZE, protocol.MAX_FILE_BYTES, "bytes in a file", "-f"),
        (resource.RLIMIT_DATA, memory, "bytes of memory", "-d"),
        (resource.RLIMIT_AS, memory + RESERVED_BYTES, "bytes of virtual memory", "-v"),
        (resource.RLIMIT_NOFILE, MIN_OPEN_FILES, "open files", "-n"),
        (resource.RLIMIT_CPU, round(seconds), "seconds of processor time", "-t"),
    ]:
        hard = resource.getrlimit(kind)[1]  # a student's process lifts the soft limits itself
        if hard != resource.RLIM_INFINITY and hard < needed:
            return f"`ulimit {option}` allows {hard:,} {unit}, and it may need {needed:,}"
    return ""


def _no_processes() -> str:
    """Threads count against the same limits as processes, and are cheaper to try."""
    release = threading.Event()
    try:
        for _ in range(MIN_SPARE_PROCESSES):
            threading.Thread(target=release.wait).start()
    except RuntimeError:
        return "no more processes or threads can be started (see `ulimit -u`)"
    finally:
        release.set()
    return ""
