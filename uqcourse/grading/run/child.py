"""The student's process: runs the cells, calls the answers, and reports plain values."""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import IO, NoReturn

from uqcourse.grading.run import confinement, protocol
from uqcourse.grading.run.protocol import PROGRESS, REPORT, Job, Step, StepReport
from uqcourse.grading.run.session import Session


def main(folder: Path) -> NoReturn:
    """Does the job in `folder`, and ends the process."""
    try:
        job: Job = pickle.loads((folder / protocol.JOB).read_bytes())
        # Opened before confinement: the code cannot put a link or a pipe in their place.
        progress, report = ((folder / name).open("wb", buffering=0) for name in (PROGRESS, REPORT))
        _enter(folder, job)
        _work(job, progress, report)
    except MemoryError:
        os._exit(protocol.EXHAUSTED)
    finally:
        os._exit(0)  # without waiting for the student's threads, or running their exit handlers


def _enter(folder: Path, job: Job) -> None:
    scratch = folder / protocol.SCRATCH
    os.chdir(scratch)
    sys.path.append(str(scratch))
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    with (folder / protocol.START).open("w", encoding="utf-8") as start:
        try:
            shortage = confinement.limit(job.settings.megabytes, job.seconds)
            if job.settings.access:
                confinement.confine(job.settings.access, scratch)
        except Exception as error:
            start.write(f"{type(error).__name__}: {error}")
            raise
        start.write(f"{os.getpid()} {shortage}")


def _work(job: Job, progress: IO[bytes], report: IO[bytes]) -> None:
    session, pid = Session(job), os.getpid()

    def begin(step: Step, seconds: float = job.settings.statement_seconds) -> bool:
        """Tells the server of a step, unless it is to be skipped."""
        if os.getpid() != pid:  # the student's code has forked, and this is the copy
            os._exit(0)
        if step not in job.skip:
            progress.seek(0)
            progress.write(json.dumps([step, seconds]).ljust(protocol.PROGRESS_BYTES).encode())
        return step not in job.skip

    def send(found: StepReport) -> None:
        if len(line := json.dumps(found)) >= protocol.MAX_REPORT_BYTES:
            line = json.dumps(StepReport(found.step, [], "Its result is too large to hand back."))
        if os.getpid() == pid:
            report.write(f"{line}\n".encode())

    for cell, source in enumerate(job.code, 1):
        if source and begin(Step("statement", cell)):
            # One at a time: a failed `import google.colab` must not take the next line with it.
            for index, statement in enumerate(session.read(source, cell), 1):
                if session.wants(statement) and begin(Step("statement", cell, index)):
                    session.run(statement, cell)
    for number, call in enumerate(job.calls):
        if begin(step := Step("answer", number), session.seconds_for(call)):
            send(session.answer(step, call))
    # Last, so that whatever a draft does cannot harm an answer.
    for number, call in enumerate(job.calls):
        if begin(step := Step("versions", number), call.seconds):
            send(session.other_versions(step, call))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
