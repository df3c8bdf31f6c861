"""The student's process: runs the cells, calls the answers, and reports plain values."""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from uqcourse.grading.run import confinement, kernel, protocol
from uqcourse.grading.run.protocol import Job, Progress, Step, StepReport
from uqcourse.grading.run.session import Exhausted, Session


class Channel:
    """Tells the server what runs now, and the judge what came of it."""

    def __init__(self, folder: Path, skip: frozenset[Step]) -> None:
        # Opened before confinement: the code cannot put a link or a pipe in their place.
        self._progress = (folder / protocol.PROGRESS).open("wb", buffering=0)
        self._report = (folder / protocol.REPORT).open("wb", buffering=0)
        self._skip, self._pid, self._step = skip, os.getpid(), Step("start")

    def begin(self, step: Step, seconds: float) -> bool:
        """Whether the step is to be run."""
        if step in self._skip:
            return False
        self._step = step
        self._announce(Progress(step, seconds))
        return True

    def give_up(self) -> None:
        """Says that the step used up what later ones need."""
        self._announce(Progress(self._step, 1.0, exhausted=True))

    def send(self, report: StepReport) -> None:
        """Hands a report to the judge."""
        self._leave_if_forked()
        line = json.dumps(report)
        if len(line) >= protocol.MAX_REPORT_BYTES:
            line = json.dumps(StepReport(report.step, [], "Its result is too large to hand back."))
        self._report.write(f"{line}\n".encode())

    def _announce(self, progress: Progress) -> None:
        self._leave_if_forked()
        self._progress.seek(0)
        self._progress.write(json.dumps(progress).ljust(protocol.PROGRESS_BYTES).encode())

    def _leave_if_forked(self) -> None:
        if os.getpid() != self._pid:
            os._exit(0)


def main(folder: Path) -> NoReturn:
    """Does the job in `folder`, and ends the process."""
    try:
        job: Job = pickle.loads((folder / protocol.JOB).read_bytes())
        channel = Channel(folder, job.skip)
        _enter(folder, job)
        try:
            _work(job, channel)
        except (Exhausted, MemoryError):
            channel.give_up()
    finally:
        os._exit(0)  # without waiting for the student's threads, or running their exit handlers


def _enter(folder: Path, job: Job) -> None:
    scratch = folder / protocol.SCRATCH
    os.chdir(scratch)
    sys.path.append(str(scratch))
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    with (folder / protocol.START).open("w", encoding="utf-8") as start:
        try:
            confinement.limit(job.limits)
            if job.access:
                confinement.confine(job.access, scratch)
        except Exception as error:
            start.write(f"{type(error).__name__}: {error}")
            raise
        start.write(f"{protocol.READY} {os.getpid()}")


def _work(job: Job, channel: Channel) -> None:
    session = Session(kernel.start(job.code, job.access is not None, job.examples), job)
    seconds = job.limits.statement_seconds
    for cell, source in enumerate(job.code, 1):
        if not source or not channel.begin(Step("statement", cell), seconds):
            continue
        # One at a time: a failed `import google.colab` must not take the next line with it.
        for index, statement in enumerate(session.read(source, cell), 1):
            if session.wants(statement) and channel.begin(Step("statement", cell, index), seconds):
                session.run(statement, cell)
    for number, call in enumerate(job.calls):
        step = Step("answer", number)
        if channel.begin(step, session.seconds_for(call)):
            channel.send(StepReport(step, *session.answer(call)))
    # Last, so that whatever a draft does cannot harm an answer.
    for number, call in enumerate(job.calls):
        step = Step("versions", number)
        if channel.begin(step, call.seconds):
            channel.send(StepReport(step, *session.other_versions(call)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
