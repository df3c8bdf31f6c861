"""Each limit stops what it is meant to, and a student's process is believed about nothing else."""

import json
import pickle
import signal
import threading

import pytest

from uqcourse.grading.run import confinement
from uqcourse.grading.run.protocol import Call, Settings, Step, parse_report
from uqcourse.grading.run.runner import Runner

ANSWER = "def one():\n    return 1"


@pytest.fixture(scope="module")
def run(kit):
    access = confinement.access([]) if kit.CONFINED else None
    runner = Runner(Settings(statement_seconds=1, access=access))
    yield lambda *code: runner.run(list(code), [Call("one", [], pickle.dumps([()]), 1, [])], {})
    runner.close()


STOPPED = {
    # A few seconds on the clock, and well under one of computing.
    "ran out of time": "for _ in range(100): sum(range(200_000)); time.sleep(0.04)",
    "started too many processes": (
        "for n in range(71):\n if n == 70 or not os.fork(): time.sleep(5); os._exit(0)"
    ),
    "wrote too much to disk": (
        "if True:\n for n in range(5): open(str(n), 'w').truncate(60_000_000)\n time.sleep(5)"
    ),
}


@pytest.mark.parametrize("ending", STOPPED)
def test_a_statement_is_stopped_and_the_answer_still_runs(kit, run, ending):
    if "os.fork" in STOPPED[ending] and not kit.IS_LINUX:
        pytest.skip("it needs to fork")
    result = run("import os, time", STOPPED[ending], ANSWER)
    assert result.incidents == [f"Cell 2 {ending}."]
    assert result.reports[Step("answer", 0)].attempts[0][0][0].value == 1


@pytest.mark.slow
def test_each_statement_has_its_own_time_until_all_together_run_out(run):
    result = run("import time", *["time.sleep(0.6)"] * 20, ANSWER)
    assert result.incidents == ["The cells together ran out of time."]
    assert result.reports[Step("answer", 0)].attempts[0][0][0].value == 1


def test_a_report_about_no_task_is_dropped(run):
    forge = """import sys
frame = sys._getframe()
while "report" not in frame.f_locals:
    frame = frame.f_back
frame.f_locals["report"].write(b'[["answer", 7, 0], [], "", []]\\n')"""
    result = run(forge, ANSWER)
    assert Step("answer", 0) in result.reports
    assert Step("answer", 7) not in result.reports
    assert result.incidents or result.stopped  # the forged line took the place of a true one


@pytest.mark.parametrize(
    "report",
    [None, [1, 2, 3, 4], [["answer", [], 0], [], "", []], [["answer", 0, 0], [[[1], ""]], "", []]],
)
def test_a_malformed_report_is_no_report(report):
    assert parse_report(json.dumps(report).encode()) is None


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs POSIX signals")
def test_closing_ends_a_server_that_misses_the_signal():
    runner = Runner(Settings())
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # the server inherits this
    try:
        runner.run([ANSWER], [Call("one", [], pickle.dumps([()]), 1, [])], {})
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    closing = threading.Thread(target=runner.close)
    closing.start()
    closing.join(20)
    hangs = closing.is_alive()
    runner._server.kill()
    assert not hangs
