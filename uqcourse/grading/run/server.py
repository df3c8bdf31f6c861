"""Starts one student's process at a time, has it watched, and ends all that it started.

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
from typing import NamedTuple

import psutil

from uqcourse.grading.run import child, confinement
from uqcourse.grading.run.limits import watch
from uqcourse.grading.run.protocol import Access

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36


class Request(NamedTuple):
    """What the judge tells the server about one process."""

    folder: str
    seconds: float
    megabytes: int
    preload: list[str]
    access: Access | None


def end_descendants(ancestor: psutil.Process) -> None:
    """Kills every process that this one started."""
    with suppress(psutil.Error):
        for process in ancestor.children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def end_group(leader: int) -> None:
    """Kills a process group, where the system has them."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _sweep(pid: int) -> None:
    if sys.platform == "win32":
        end_descendants(psutil.Process())
        return
    end_group(pid)
    with suppress(ChildProcessError):  # raised once none is left
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                end_descendants(psutil.Process())
                time.sleep(0.01)


def _fork(request: Request) -> int:
    if request.access:
        with suppress(Exception):  # the child meets the same error, and reports it
            confinement.shared_rules(*map(tuple, request.access))
    for module in request.preload:
        with suppress(ImportError):
            import_module(module)
    gc.freeze()  # or the child's first collection copies every page
    pid = os.fork()
    if pid:
        return pid
    try:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        child.main(Path(request.folder))
    finally:
        os._exit(1)


def _spawn(folder: Path) -> int:
    command, nothing = [sys.executable, "-m", child.__name__, str(folder)], subprocess.DEVNULL
    streams = {"stdin": nothing, "stdout": nothing, "stderr": nothing}
    return int(psutil.Popen(command, start_new_session=True, **streams).pid)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def main(method: str, judge: psutil.Process) -> None:
    """Serves one request for each line of the input, until that ends or the judge is gone."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _prctl(SET_CHILD_SUBREAPER, 1)  # orphans come to this process, and so can be found
    parent = os.getppid()
    confinement.obstacle()  # loads its libraries once for all children
    for line in sys.stdin:
        request = Request(*json.loads(line))
        folder = Path(request.folder)
        pid = _fork(request) if method == "fork" else _spawn(folder)
        try:
            reply = watch(pid, judge, folder, request.seconds, request.megabytes)
        finally:
            _sweep(pid)
        if reply is None or os.getppid() != parent:  # the judge was killed before it could tidy
            shutil.rmtree(folder, ignore_errors=True)
            return
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1], psutil.Process(int(sys.argv[2])))
    except (OSError, MemoryError, psutil.Error) as error:
        sys.exit(f"The server that runs notebooks stopped: {error!r}")
