"""The judge's side of running a notebook: start afresh past whatever ended the last process."""

import json
import os
import pickle
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen

from uqcourse.grading.files import save
from uqcourse.grading.run import confinement, protocol
from uqcourse.grading.run.protocol import Call, Ending, Job, Run, Settings, Step, StepReport
from uqcourse.working_copy.editions import PACKAGE

STATEMENT_LIMITS_PER_NOTEBOOK = 6  # all cells together get this many times one statement's time
MAX_FULL_RUNS = 3  # after this many were stopped, only definitions are run
MAX_INCIDENTS = 12
MIN_SPARE_PROCESSES = 16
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


class Runner:
    """Runs one notebook at a time. A fault of the machine is an OSError, and never a Run."""

    def __init__(self, settings: Settings) -> None:
        paths = [str(PACKAGE.parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        variables = {name: os.environ[name] for name in INHERITED if name in os.environ}
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(p).resolve()) for p in paths if p)
        self._settings = settings
        self._server = Popen(
            [sys.executable, "-m", f"{__package__}.server", str(os.getpid())],
            stdin=PIPE,
            stdout=PIPE,
            env=variables | ENVIRONMENT,
            start_new_session=True,  # so that Ctrl-C is not taken for a fault in a student's code
        )

    def run(
        self, code: list[str], calls: list[Call], data: Mapping[str, Path], examples: bytes = b""
    ) -> Run:
        """Runs the cells and calls the answers. Each process gets its own copy of `data`."""
        seconds = STATEMENT_LIMITS_PER_NOTEBOOK * self._settings.statement_seconds
        job = Job(code, calls, self._settings, seconds + sum(c.seconds for c in calls), examples)
        waiting = {Step(kind, n) for kind in ("answer", "versions") for n in range(len(calls))}
        run, seconds_left = Run({}, {}, []), MAX_FULL_RUNS * job.seconds
        while waiting and seconds_left > 0 and len(run.incidents) < MAX_INCIDENTS:
            with _folder_for(job, data) as folder:
                reports, step, ending, spent = self._process(job, folder, waiting)
            seconds_left -= spent
            run.reports.update(reports)
            waiting -= reports.keys()
            if not waiting:
                break
            if ending == Ending.TOTAL_TIME:
                run.incidents.append("The cells together ran out of time.")
            elif step in waiting:
                run.stopped[step] = ending
                waiting.remove(step)
            elif step.kind == "statement":
                run.incidents.append(f"Cell {step.number} {ending}.")
            else:
                run.incidents.append("The notebook could not be run to its end.")
                break
            skip = job.skip.union(reports, [] if ending == Ending.TOTAL_TIME else [step])
            is_short = ending == Ending.TOTAL_TIME or len(run.incidents) >= MAX_FULL_RUNS
            job = job._replace(skip=skip, only_definitions=job.only_definitions or is_short)
        return run

    def close(self) -> None:
        """Ends the server. If another thread is in `run`, that call fails."""
        # Python misses a signal that comes just before a read. Leaving closes the input too.
        with suppress(BrokenPipeError), self._server:
            if self._server.poll() is None:
                confinement.end_descendants(self._server.pid)
                self._server.terminate()

    def _process(
        self, job: Job, folder: Path, waiting: set[Step]
    ) -> tuple[dict[Step, StepReport], Step, Ending, float]:
        """One process's reports, its last step, why it ended, and the seconds that it took."""
        reply = self._ask_server(job, folder)
        start = (folder / protocol.START).read_text("utf-8") or "it ended"
        pid, _, low_limit = start.partition(" ") if start[0].isdecimal() else ("", "", "")
        if not reply and pid:
            confinement.end_group(int(pid))
        with (folder / protocol.REPORT).open("rb") as file:
            lines = [file.readline(protocol.MAX_REPORT_BYTES) for _ in waiting]
        reports = {r.step: r for r in map(protocol.parse_report, lines) if r and r.step in waiting}
        kinds = {each.kind for r in reports.values() for some, _ in r.attempts for each in some}
        is_troubled = "error" in kinds or waiting - {s for s in reports if not reports[s].doubt}
        if is_troubled and (cause := shortage(folder) or low_limit):
            raise OSError(f"A notebook was not marked, since {cause}. Fix that, and try again.")
        if not reply:
            raise OSError("The server that runs notebooks was killed. Run this again.")
        if not pid:
            raise OSError(f"The process that runs notebooks could not start ({start}).")
        ending, spent, step = json.loads(reply)
        return reports, Step(*step), Ending(ending), spent

    def _ask_server(self, job: Job, folder: Path) -> bytes:
        """Its reply when the student's process is gone, or nothing if the server is."""
        assert self._server.stdin and self._server.stdout
        code = "\n".join(job.code)
        preload = [each for sign in PRELOADS if re.search(sign, code) for each in PRELOADS[sign]]
        request = json.dumps([str(folder), job.seconds, preload, job.settings])
        with suppress(OSError, ValueError):  # ValueError if `close` came first
            self._server.stdin.write(f"{request}\n".encode())
            self._server.stdin.flush()
            return self._server.stdout.readline()
        return b""


def shortage(folder: Path) -> str:
    """What the machine lacks for a notebook in `folder`: room on the disk, or processes."""
    release = threading.Event()
    try:
        (folder / "trial").write_bytes(bytes(protocol.MAX_REPORT_BYTES))
        for _ in range(MIN_SPARE_PROCESSES):  # threads count against the same limits
            threading.Thread(target=release.wait).start()
    except OSError as error:
        return f"{folder} cannot be written ({error.strerror}; see `df`, `ulimit -a`, TMPDIR)"
    except RuntimeError:
        return "no more processes or threads can be started (see `ulimit -u`)"
    finally:
        release.set()
    return ""


@contextmanager
def _folder_for(job: Job, data: Mapping[str, Path]) -> Iterator[Path]:
    temporary = tempfile.TemporaryDirectory(prefix="uqcourse-", ignore_cleanup_errors=True)
    folder = Path(temporary.name)
    try:
        (folder / protocol.SCRATCH).mkdir()
        (folder / protocol.START).touch()
        (folder / protocol.REPORT).touch()
        save(folder / protocol.JOB, pickle.dumps(job))
        for name, path in data.items():
            (folder / protocol.SCRATCH / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / protocol.SCRATCH / name)
        yield folder
    finally:
        with suppress(RecursionError):  # folders nested a thousand deep
            temporary.cleanup()
