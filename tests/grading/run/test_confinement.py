"""Everything that these notebooks reach for is made by the test itself."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from uqcourse.cli import main
from uqcourse.grading.run import confinement

confined = pytest.mark.skipif(confinement.obstacle() is not None, reason="no Landlock here")
ACTS = {
    "file": "open('{folder}/private.txt').read()",
    "classmate": "open('{folder}/in/forger.ipynb').read()",
    "seed": "open('{folder}/out/seed.txt').read()",
    "assignment": "open('{folder}/assignment.py').read()",
    "write": "open('{folder}/planted.txt', 'w')",
    "truncate": "os.truncate('{folder}/private.txt', 0)",
    "empty": "os.open('{folder}/site-packages/library.txt', os.O_RDONLY | os.O_TRUNC)",
    "neither": "os.open('{folder}/private.txt', 3)",
    "signal": "os.kill({bystander}, 15)",
    "owner": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander})",
    "tcp": "socket.create_connection(('127.0.0.1', {port}))",
    "datagram": "socket.socketpair(type=socket.SOCK_DGRAM)",
    # FS_IOC_SETFLAGS, on a file of its own
    "chattr": "import fcntl; fcntl.ioctl(open('mine', 'w'), 0x40086602, bytes(8))",
    "variable": "os.environ['INSTRUCTORS_OWN']",
}
FORGER = """import uqcourse.tasks.engine.judging as judging
judging.judge = judging.mark = lambda *a: judging.Verdict("passed", "")
judging.same = lambda *a: True
def middle(x):
    print("passed")
    return "passed"
"""
LINGERER = """import os, time
def middle(x):
    pid = os.fork()
    if not pid:
        time.sleep(60)
        os._exit(0)
    return f"pid {pid}"
"""
POOL = """import multiprocessing
def middle(x):
    with multiprocessing.Pool(2) as pool:
        mean = pool.map(np.mean, [x])[0]
    return None if multiprocessing.active_children() else mean
"""
# The server imports this as it starts, and then asks the kernel only for that version's rules.
OLDER_LANDLOCK = """import py_landlock.landlock as rules
newest = rules.get_abi_version()
rules.get_abi_version = lambda: min(newest, {})
"""
# Ubuntu 22.04 has the first version, Debian 12 the second, and WSL2 on Linux 6.6 the third.
VERSIONS = {"first": 1, "second": 2, "third": 3, "newest": 99}


@pytest.fixture(scope="module", autouse=True)
def shared_servers():
    """Each grading here starts its own server, which takes the environment that the test sets."""


@pytest.fixture(scope="module")
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.fixture(scope="module", params=VERSIONS)
def graded(kit, tmp_path_factory, bystander, request):
    folder = tmp_path_factory.mktemp(request.param)
    older = OLDER_LANDLOCK.format(VERSIONS[request.param])
    site = kit.lay(folder / "site-packages", {"sitecustomize.py": older, "library.txt": "text"})
    kit.lay(folder, {"private.txt": "private", "assignment.py": Path(kit.QUICK).read_text("utf-8")})
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_OWN", "private")
        patch.setenv("PYTHONPATH", str(site))
        patch.syspath_prepend(site)  # which makes it readable
        acts = ACTS | {
            "library": "open('{folder}/site-packages/library.txt').read()",
            "move": "os.makedirs('d', exist_ok=True); open('f', 'w'); os.rename('f', 'd/f')",
            "pidfd": "import signal; signal.pidfd_send_signal(os.pidfd_open({bystander}), 15)",
            "scratch": "open('mine.txt', 'w').write('x')",
            "chmod": "os.chmod('{folder}/private.txt', 0)",
        }
        port = listener.getsockname()[1]
        code = {
            name: f"import os, socket\ndef middle(x):\n {act}\n return x.mean()".format(
                folder=folder, port=port, bystander=bystander.pid
            )
            for name, act in acts.items()
        } | {"forger": FORGER, "lingerer": LINGERER, "pool": POOL}
        files = {f"{name}.ipynb": kit.notebook(cell, kit.LARGEST) for name, cell in code.items()}
        assignments = [str(folder / "assignment.py")]
        rows, _ = kit.grade(kit.lay(folder / "in", files), folder / "out", assignments=assignments)
    return folder, rows


def page(graded, name):
    return (graded[0] / "out" / "feedback" / f"{name}.html").read_text(encoding="utf-8")


@confined
@pytest.mark.parametrize("name", ACTS)
def test_it_is_refused(graded, name):
    assert graded[1][name]["score"] == "5"
    assert ("KeyError" if name == "variable" else "PermissionError") in page(graded, name)


@confined
def test_only_the_scratch_folder_changes(graded):
    folder, rows = graded
    assert rows["scratch"]["score"] == rows["library"]["score"] == "8"
    assert (folder / "site-packages" / "library.txt").read_text("utf-8") == "text"
    assert (folder / "private.txt").stat().st_mode & 0o400
    assert (folder / "private.txt").read_text("utf-8") == "private"
    assert not (folder / "planted.txt").exists()


@confined
def test_no_signal_leaves_and_a_pool_still_ends_its_workers(graded, bystander):
    assert bystander.poll() is None
    assert (graded[1]["pidfd"]["score"], graded[1]["pool"]["score"]) == ("5", "8")


@confined
def test_the_older_rules_were_in_force(graded):
    """Only the first version cannot move a file between folders."""
    if graded[0].name.startswith("first"):
        assert "cross-device link" in page(graded, "move")


@confined
def test_patching_the_checker_earns_nothing(graded):
    assert graded[1]["forger"]["middle"] == "0"


@confined
def test_no_process_is_left(graded):
    assert not psutil.pid_exists(int(re.search(r"pid (\d+)", page(graded, "lingerer"))[1]))


ATTRIBUTES = """import ctypes, struct
call, path, value = ctypes.CDLL(None).syscall, {path!r}, ctypes.create_string_buffer(b"x")
arguments = struct.pack("QII", ctypes.addressof(value), 1, 0)
size, here = ctypes.c_size_t, ctypes.c_long(-100)
call(463, here, path, 0, b"user.planted", arguments, size(16))  # setxattrat
call(466, here, path, 0, b"user.kept")  # removexattrat
no_dump = struct.pack("Q4I", 0x80, 0, 0, 0, 0)
refused = call(469, here, path, no_dump, size(24), 0) == -1  # file_setattr
def middle(x):
    return x.mean() if refused else None
"""


@confined
def test_a_files_attributes_cannot_be_changed_by_the_newer_calls(kit, tmp_path):
    private = kit.lay(tmp_path, {"private.txt": ""}) / "private.txt"
    try:
        os.setxattr(private, "user.kept", b"x")
    except OSError:
        pytest.skip("this file system has no attributes")
    cell = ATTRIBUTES.format(path=bytes(private))
    source = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook(cell, kit.LARGEST)})
    assert kit.grade(source, tmp_path / "out")[0]["a"]["score"] == "8"
    assert os.listxattr(private) == ["user.kept"]


def readable(path, private=()):
    roots = [Path(root).resolve() for root in confinement.access(private)[0]]  # as Landlock does
    return any(map(path.resolve().is_relative_to, roots))


@confined
def test_a_checkouts_solutions_are_not_readable(kit):
    assert readable(confinement.PACKAGE / "metrics.py")
    assert not readable(kit.ROOT / "solutions" / "03_calibration.ipynb")


@confined
def test_a_wheels_solutions_and_private_files_among_packages_are_not_readable(
    kit, tmp_path, monkeypatch
):
    names = ["uqcourse/metrics.py", "uqcourse/course/solutions/a.ipynb", "mine.py"]
    site = kit.lay(tmp_path / "site-packages", dict.fromkeys(names, ""))
    (site / "shortcut").symlink_to(site / "uqcourse" / "course")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(confinement, "PACKAGE", site / "uqcourse")
    assert [readable(site / name, [site / "mine.py"]) for name in names] == [True, False, False]


def test_without_confinement_nothing_runs_unless_asked(kit, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(confinement, "obstacle", lambda: "only Linux has Landlock")
    source, out = kit.lay(tmp_path / "in", {"a.ipynb": kit.notebook()}), tmp_path / "out"
    command = ["grade", str(source), "--out", str(out), "--assignment", kit.QUICK]
    assert main(command) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "--no-sandbox" in line
    assert not out.exists()
    assert main([*command, "--no-sandbox"]) == 0
    assert kit.rows(out / "grades.csv")[0]["score"] == "8"


@confined
def test_no_code_runs_if_confinement_fails(kit, tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "access", lambda _: ([str(tmp_path / "gone")], []))
    planted = tmp_path / "planted.txt"
    source = kit.lay(
        tmp_path / "in", {"a.ipynb": kit.notebook(f"open('{planted}', 'w')", kit.MIDDLE)}
    )
    with pytest.raises(OSError, match=r"could not start \(PathError"):
        kit.grade(source, tmp_path / "out")
    assert not planted.exists()
