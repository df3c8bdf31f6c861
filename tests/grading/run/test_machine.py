"""A fault of the machine is an error, and never a student's mark. Nothing outlives a run."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from uqcourse.grading.run.runner import shortage

resource = pytest.importorskip("resource", reason="these limits are Linux's")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")


def start(kit, folder, cell, limit=None):
    source = kit.lay(folder / "in", {"a.ipynb": kit.notebook(cell, kit.LARGEST)})
    (folder / "tmp").mkdir()
    command = [sys.executable, "-m", "uqcourse", "grade", source, "--out", folder / "out"]
    command += ["--assignment", kit.QUICK, *([] if kit.CONFINED else ["--no-sandbox"])]

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
        if limit:
            resource.setrlimit(*limit)

    return psutil.Popen(
        command,
        env=os.environ | {"TMPDIR": str(folder / "tmp"), "OPENBLAS_NUM_THREADS": "1"},
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=prepare,
    )


def middle(line):
    return f"def middle(x):\n    {line}\n    return x.mean()"


def recorded(folder):
    return [*folder.glob("out/*.csv"), *folder.glob("out/kept/k*.json")]


LOW_LIMITS = {
    "ulimit -a": (resource.RLIMIT_FSIZE, 300_000, "np.save('kept', np.ones(10**5))"),
    "ulimit -n": (resource.RLIMIT_NOFILE, 64, "[open('a', 'w') for _ in range(100)]"),
    "ulimit -d": (resource.RLIMIT_DATA, 10**9, "np.empty(150_000_000)"),
    "ulimit -v": (resource.RLIMIT_AS, 15 * 10**8, "np.empty(180_000_000)"),
}


@pytest.mark.parametrize("cause", LOW_LIMITS)
def test_a_low_limit_of_the_shell_is_named(kit, tmp_path, cause):
    kind, value, line = LOW_LIMITS[cause]
    grader = start(kit, tmp_path, middle(line), (kind, (value, value)))
    assert cause in grader.communicate()[1]
    assert (grader.returncode, recorded(tmp_path)) == (2, [])


def test_a_soft_limit_is_lifted(kit, tmp_path):
    kind, value, line = LOW_LIMITS["ulimit -n"]
    grader = start(kit, tmp_path, middle(line), (kind, (value, resource.getrlimit(kind)[1])))
    grader.communicate()
    assert kit.rows(tmp_path / "out" / "grades.csv")[0]["score"] == "8"


def test_a_full_disk_is_named(tmp_path):
    (tmp_path / "trial").symlink_to("/dev/full")
    assert "cannot be written (No space left" in shortage(tmp_path)


def test_a_lack_of_processes_is_named(tmp_path, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    assert "ulimit -u" in shortage(tmp_path)


@pytest.mark.parametrize("target", ["SIGINT", "SIGTERM", "SIGKILL", "server"])
def test_a_stopped_run_leaves_nothing(kit, tmp_path, target):
    cell = "import os, time\nos.fork()\nopen('running', 'w').close()\ntime.sleep(9)"
    grader = start(kit, tmp_path, f"exec({cell!r})")
    while not list(tmp_path.glob("tmp/*/scratch/running")):
        assert grader.poll() is None
        time.sleep(0.02)
    family = grader.children(recursive=True)
    if target == "server":
        grader.children()[0].kill()
    else:
        grader.send_signal(getattr(signal, target))
    errors = grader.communicate()[1]
    assert "Traceback" not in errors
    assert ("server that runs notebooks was killed" in errors) == (target == "server")
    is_interrupted = (grader.returncode, "Interrupted" in errors) == (130, True)
    assert is_interrupted == (target in ("SIGINT", "SIGTERM"))
    deadline = time.monotonic() + 5
    while any(map(alive, family)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(alive, family))
    assert (list((tmp_path / "tmp").iterdir()), recorded(tmp_path)) == ([], [])


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
