"""Starts one student's process at a time, holds it to its limits, and ends all that it started.

A fork inherits memory and environment. So this is a fresh interpreter, which is told only a
folder and its limits: it never holds a seed, a reference or a submission.
"""

import ctypes
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from uqcourse.grading.run import child, confinement, protocol
from uqcourse.grading.run.protocol import Access, Ending, Settings, Step

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
TICK_SECONDS = 0.2
MAX_TICK_SECONDS = 1.0  # a longer tick means that the machine stood still
MAX_START_SECONDS = 30.0
MAX_PROCESSES = 64
MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES = 256_000_000, 2_000


def main(judge: psutil.Process) -> None:
    """Serves one request for each line of the input, until that ends or the judge is gone."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _prctl(SET_CHILD_SUBREAPER, 1)  # orphans come to this process, and so can be found
    parent = os.getppid()
    confinement.obstacle()  # loads its libraries once for all children
    for place, seconds, preload, fields in map(json.loads, sys.stdin):
        folder, settings = Path(place), Settings(*fields)
        pid = _spawn(folder) if settings.spawn else _fork(folder, preload, settings.access)
        try:
            reply = _watch(pid, judge, folder, seconds, settings.megabytes)
        finally:
            _sweep(pid)
        if reply is None or os.getppid() != parent:  # the judge was killed before it could tidy
            shutil.rmtree(folder, ignore_errors=True)
            return
        print(json.dumps([*reply, _progress(folder)[0]]), flush=True)


def _fork(folder: Path, preload: list[str], access: Access | None) -> int:
    if access:
        with suppress(Exception):  # the child meets the same error, and reports it
            confinement.shared_rules(*map(tuple, access))
    for module in preload:
        with suppress(ImportError):
            import_module(module)
    gc.freeze()  # or the child's first collection copies every page
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        child.main(folder)
    finally:
        os._exit(1)


def _spawn(folder: Path) -> int:
    command, nothing = [sys.executable, "-m", child.__name__, str(folder)], subprocess.DEVNULL
    streams = {"stdin": nothing, "stdout": nothing, "stderr": nothing}
    return int(psutil.Popen(command, start_new_session=True, **streams).pid)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _watch(
    pid: int, judge: psutil.Process, folder: Path, seconds: float, megabytes: int
) -> tuple[Ending, float] | None:
    """Why the process ended or must end, and the seconds it was charged. None if the judge left."""
    process, before = psutil.Process(pid), _clocks([])
    last_step, in_step, total = Step("start"), 0.0, 0.0
    while judge.is_running() and judge.status() != psutil.STATUS_ZOMBIE:
        with suppress(psutil.TimeoutExpired):
            is_exhausted = process.wait(TICK_SECONDS) == protocol.EXHAUSTED
            return Ending.EXHAUSTED if is_exhausted else Ending.LEFT, total
        family = psutil.Process().children(recursive=True)
        now, (step, allowed) = _clocks(family), _progress(folder)
        cost = charge(*(new - old for new, old in zip(now, before, strict=True)))
        in_step = in_step + cost if step == last_step else 0.0
        # Without fork, Python takes seconds to start, and that is not the student's time.
        is_starting = step == Step("start") and not total and in_step <= MAX_START_SECONDS
        before, last_step, total = now, step, 0.0 if is_starting else total + cost
        for ending, exceeded in [
            (Ending.TIME, in_step > allowed),
            (Ending.TOTAL_TIME, total > seconds),
            (Ending.PROCESSES, len(family) > MAX_PROCESSES),
            (Ending.MEMORY, _memory_bytes(family) > megabytes * 10**6),
            (Ending.DISK, _overfull(folder / protocol.SCRATCH)),
        ]:
            if exceeded:
                return ending, total
    return None


def _progress(folder: Path) -> tuple[Step, float]:
    """The process's step, and the seconds for it. It may lie, so the total is limited too."""
    try:
        with (folder / protocol.PROGRESS).open("rb") as file:
            (kind, number, statement), seconds = json.loads(file.read(protocol.PROGRESS_BYTES))
        return Step(str(kind), int(number), int(statement)), float(seconds)
    except (OSError, ValueError, TypeError, OverflowError):
        return Step("start"), MAX_START_SECONDS


def _clocks(family: list[psutil.Process]) -> tuple[float, float, float]:
    """The time now, the seconds computed, and the seconds spent waiting for a processor."""
    cpu = queued = 0.0
    for member in family:
        with suppress(psutil.Error, OSError):  # only Linux says how long its threads have waited
            cpu += sum(member.cpu_times()[:4])
            for thread in Path(f"/proc/{member.pid}/task").iterdir():
                queued += int((thread / "schedstat").read_text("ascii").split()[1]) / 1e9
    return time.monotonic(), cpu, queued


def charge(wall: float, cpu: float, queued: float) -> float:
    """The seconds that a tick costs. Computing and sleeping count, but a busy processor is free."""
    return min(max(cpu, wall - queued, 0.0), wall, MAX_TICK_SECONDS)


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


def _sweep(pid: int) -> None:
    confinement.end_group(pid)
    if sys.platform == "win32":
        return confinement.end_descendants(os.getpid())
    with suppress(ChildProcessError):  # raised once none is left
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                confinement.end_descendants(os.getpid())
                time.sleep(0.01)


if __name__ == "__main__":
    try:
        main(psutil.Process(int(sys.argv[1])))
    except (OSError, MemoryError, psutil.Error) as error:
        sys.exit(f"The server that runs notebooks stopped: {error!r}")
