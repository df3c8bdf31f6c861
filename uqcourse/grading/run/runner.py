"""The judge's side of running a notebook: start afresh past whatever ended the last process."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import psutil

from uqcourse.grading.files import PACKAGE
from uqcourse.grading.run import protocol, server
from uqcourse.grading.run.limits import check_machine
from uqcourse.grading.run.protocol import Access, Call, Ending, Job, Limits, Step, StepReport

STATEMENT_LIMITS_PER_NOTEBOOK = 6  # all cells together get this many times one statement's time
MAX_FULL_RUNS = 3  # after this many were stopped, only definitions are run
MAX_INCIDENTS = 12
INHERITED = ("HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "LD_LIBRARY_PATH", "MPLCONFIGDIR")
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "JOBLIB_MULTIPROCESSING": "0",  # its workers are new programs, which cannot be started
    "MPLBACKEND": "agg",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",
    "PYTHONUTF8": "1",
}
# Slow imports, which the server makes once for everyone when the first notebook needs them.
PRELOADS = {
    r"": ["numpy.random", "scipy.special", "scipy.linalg", "scipy.optimize"],
    r"scipy": ["scipy.stats"],
    r"matplotlib|pylab|\bplots\b": ["uqcourse.plots", "matplotlib.backends.backend_agg"],
    r"(?m)^[ \t]*[%!]|IPython|\.claim\(|matplotlib|\bplots\b": ["IPython"],
    r"\b(?:import|from) torch\b": ["torch"],
    r"\boptim\b": ["torch._dynamo"],  # the first optimiser imports it, which takes seconds
    r"uqcourse\.report": ["uqcourse.report"],
    r"ipywidgets|\bdemos\b": ["uqcourse.demos"],
}


class Run(NamedTuple):
    """What all the processes of one notebook came to."""

    reports: Mapping[Step, StepReport]
    stopped: Mapping[Step, Ending]  # calls of answers, and of their other versions
    incidents: list[str]  # what was stopped in the cells


class Runner:
    """Runs one notebook at a time. A fault of the machine is an OSError, and never a Run."""

    def __init__(self, limits: Limits, access: Access | None, spawn: bool) -> None:
        self._limits, self._access, self._spawn = limits, access, spawn
        self._server: subprocess.Popen[str] | None = None
        self._closed, self._lock = False, threading.Lock()

    def run(
        self, code: list[str], calls: list[Call], data: Mapping[str, Path], examples: bytes = b""
    ) -> Run:
        """Runs the cells and calls the answers. Each process gets its own copy of `data`."""
        job = Job(code, calls, self._limits, self._access, examples)
        waiting = {Step(kind, n) for kind in ("answer", "versions") for n in range(len(calls))}
        reports: dict[Step, StepReport] = {}
        stopped: dict[Step, Ending] = {}
        incidents: list[str] = []
        seconds = STATEMENT_LIMITS_PER_NOTEBOOK * self._limits.statement_seconds
        seconds += sum(call.seconds for call in calls)
        seconds_left = MAX_FULL_RUNS * seconds
        while waiting and seconds_left > 0 and len(incidents) < MAX_INCIDENTS:
            found, step, ending, spent = self._process(job, data, seconds, waiting)
            seconds_left -= spent
            reports |= found
            waiting -= reports.keys()
            if not waiting:
                break
            skip = job.skip | reports.keys()
            if ending == Ending.TOTAL_TIME:
                incidents.append("The cells together ran out of time.")
            elif step in waiting:
                stopped[step] = ending
                waiting.remove(step)
                skip |= {step}
            elif step.kind == "statement":
                incidents.append(f"Cell {step.number} {ending}.")
                skip |= {step}
            else:
                incidents.append("The notebook could not be run to its end.")
                break
            is_short = ending == Ending.TOTAL_TIME or len(incidents) >= MAX_FULL_RUNS
            job = replace(job, skip=skip, only_definitions=job.only_definitions or is_short)
        return Run(reports, stopped, incidents)

    def close(self) -> None:
        """Ends the server. If another thread is in `run`, that call fails."""
        with self._lock:
            self._closed = True
        if self._server is None:
            return
        if self._server.poll() is None:
            server.end_descendants(psutil.Process(self._server.pid))
            self._server.terminate()
        assert self._server.stdin and self._server.stdout
        # Python misses a signal that comes just before a read. The end of the input wakes it.
        with suppress(OSError):
            self._server.stdin.close()
        self._server.wait()
        self._server.stdout.close()

    def _process(
        self, job: Job, data: Mapping[str, Path], seconds: float, waiting: set[Step]
    ) -> tuple[dict[Step, StepReport], Step, Ending, float]:
        """One process's reports, its last step, why it ended, and the seconds that it took."""
        with _folder_for(job, data) as folder:
            reply = self._ask_server(folder, seconds, "\n".join(job.code))
            if self._closed:
                raise OSError("Marking was interrupted.")
            start = (
                (folder / protocol.START).read_text("utf-8")
                if (folder / protocol.START).exists()
                else "it ended"
            )
            word, _, pid = start.partition(" ")
            if not reply and word == protocol.READY:
                server.end_group(int(pid))
            reports = {r.step: r for r in _reports(folder, len(waiting)) if r.step in waiting}
            if not reply or len(reports) < len(waiting) or any(map(_troubled, reports.values())):
                check_machine(folder, self._limits, seconds)
            if not reply:
                raise OSError("The server that runs notebooks was killed. Run this again.")
            if word != protocol.READY:
                raise OSError(f"The process that runs notebooks could not start ({start}).")
            progress = protocol.read_progress(folder)
        ending, spent = json.loads(reply)
        ending = Ending.EXHAUSTED if progress.exhausted else Ending(ending)
        return reports, progress.step, ending, spent

    def _ask_server(self, folder: Path, seconds: float, code: str) -> str:
        """Its reply when the student's process is gone, or nothing if the server is."""
        with self._lock:
            if self._closed:
                return ""
            self._server = self._server or _start_server("spawn" if self._spawn else "fork")
        assert self._server.stdin and self._server.stdout
        preload = [each for sign in PRELOADS if re.search(sign, code) for each in PRELOADS[sign]]
        request = (str(folder), seconds, self._limits.megabytes, preload, self._access)
        try:
            print(json.dumps(server.Request(*request)), file=self._server.stdin, flush=True)
            return self._server.stdout.readline()
        except (BrokenPipeError, ValueError):  # ValueError if `close` came first
            return ""


def _troubled(report: StepReport) -> bool:
    outcomes = [outcome for attempt in report.attempts for outcome in attempt.outcomes]
    return bool(report.doubt) or any(outcome.kind == "error" for outcome in outcomes)


def _start_server(method: str) -> "subprocess.Popen[str]":
    paths = [str(PACKAGE.parent), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | ENVIRONMENT
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(path).resolve()) for path in paths)
    command = [sys.executable, "-m", server.__name__, method, str(os.getpid())]
    pipe = subprocess.PIPE
    try:
        # In a session of its own, so that Ctrl-C is not mistaken for a fault in a student's code.
        return subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            env=environment,
            encoding="utf-8",
            start_new_session=True,
        )
    except OSError as error:
        cause = f"{error.strerror}; see `ulimit -n` and `ulimit -u`"
        raise OSError(f"The server that runs notebooks could not start ({cause}).") from error


@contextmanager
def _folder_for(job: Job, data: Mapping[str, Path]) -> Iterator[Path]:
    temporary = tempfile.TemporaryDirectory(prefix="uqcourse-", ignore_cleanup_errors=True)
    folder = Path(temporary.name)
    try:
        try:
            (folder / protocol.SCRATCH).mkdir()
            (folder / protocol.JOB).write_bytes(pickle.dumps(job))
        except OSError as error:
            raise OSError(
                f"{folder / protocol.JOB} cannot be written ({error.strerror})."
            ) from error
        for name, path in data.items():
            (folder / protocol.SCRATCH / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / protocol.SCRATCH / name)
        yield folder
    finally:
        with suppress(RecursionError):  # folders nested a thousand deep
            temporary.cleanup()


def _reports(folder: Path, n_expected: int) -> Iterator[StepReport]:
    with suppress(FileNotFoundError), (folder / protocol.REPORT).open("rb") as file:
        for _ in range(n_expected):
            if report := protocol.parse_report(file.readline(protocol.MAX_REPORT_BYTES)):
                yield report
