"""Run a job in a process of its own, so that it cannot harm the learner's kernel or files."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from uqcourse.tasks.engine.calling import TimeUp, within

Job = Callable[[], Iterable[Any]]
CAN_FORK = sys.platform == "linux"  # Windows has no fork, and macOS's libraries do not survive one
MAX_EXTRA_BYTES = 500_000_000
WRITING = os.O_WRONLY | os.O_RDWR
REFUSED_EVENTS = ("subprocess.", "socket.", "shutil.", "sqlite3.", "os.")
HARMLESS_EVENTS = ("os.listdir", "os.scandir", "os.putenv", "os.add_dll_directory")


def isolated(job: Job, seconds: float) -> list[Any]:
    """What the job yields before it ends, or uses up its time or its memory."""
    import cloudpickle
    import psutil

    deadline, found = time.monotonic() + seconds, []
    most_bytes = psutil.Process().memory_info().rss + MAX_EXTRA_BYTES
    # Whatever goes wrong, such as a job that cannot be pickled, only leaves less to say.
    with suppress(Exception), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "found")
        if CAN_FORK:
            with warnings.catch_warnings(action="ignore"):  # about the kernel's other threads
                process = psutil.Process(os.fork() or _work(job, path))
        else:
            path.write_bytes(cloudpickle.dumps(job))
            command = [sys.executable, "-P", __file__, path]
            process = psutil.Popen(command, stderr=subprocess.DEVNULL)
        try:
            with suppress(psutil.Error):
                while time.monotonic() < deadline and 0 < process.memory_info().rss < most_bytes:
                    time.sleep(0.005)
        finally:
            with suppress(psutil.Error):
                process.kill()
            process.wait()
        with path.with_suffix(".out").open("rb") as file:
            while file.peek(1):
                found.append(pickle.load(file))
    return found


def limited(seconds: float, job: Callable[[], Any]) -> Any:
    """`within`, for the isolated process. A signal costs far less than a thread for each call."""
    if sys.platform == "win32":
        return within(seconds, job)
    signal.signal(signal.SIGPROF, _time_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return job()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _time_up(*_: object) -> NoReturn:
    raise TimeUp


def _work(job: Job, path: Path) -> NoReturn:
    try:
        if CAN_FORK:  # the kernel's sockets, and any file that the learner has left open
            nothing = os.open(os.devnull, os.O_RDWR)
            for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
                os.dup2(nothing, descriptor)
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        warnings.simplefilter("ignore")
        if "IPython" in sys.modules:  # `display` then prints, and shows nothing in the notebook
            sys.modules["IPython"].InteractiveShell.clear_instance()
        if "torch" in sys.modules:  # its threads are not copied by a fork
            sys.modules["torch"].set_num_threads(1)
        with path.with_suffix(".out").open("wb", buffering=0) as file:
            sys.addaudithook(_refuse_side_effects)
            for item in job():
                file.write(pickle.dumps(item))
    finally:
        os._exit(0)


def _refuse_side_effects(event: str, arguments: tuple[Any, ...]) -> None:
    is_writing = event == "open" and arguments[2] & WRITING
    if is_writing or (event.startswith(REFUSED_EVENTS) and event not in HARMLESS_EVENTS):
        raise PermissionError(event)


if __name__ == "__main__":
    _work(pickle.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[1]))
