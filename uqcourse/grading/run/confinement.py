"""What a student's process may touch. Landlock guards files; seccomp covers what it leaves open.

The seccomp rules assume Landlock's first version on every kernel, so marks do not depend on it.
"""

import ctypes
import errno
import os
import signal
import socket
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from uqcourse.grading.run.protocol import Access
from uqcourse.working_copy.editions import PACKAGE

MAX_FILE_BYTES = 64_000_000
MAX_OPEN_FILES, MIN_OPEN_FILES = 1_024, 256
RESERVED_BYTES = 10**9  # address space that libraries and threads take without using it
SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/localtime"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/sys/devices/system/cpu", "/dev/urandom"),
)
# Sockets of every kind; leaving the process group, which is how the server ends them all at
# once; and stores that outlive the process.
REFUSED = "socket setsid setpgid shmget msgget semget mq_open add_key keyctl"
# Landlock guards truncation only from its third version, and signals from its sixth.
REFUSED_FOR_OLD_LANDLOCK = "truncate truncate64 tkill"
ONLY_TO_ITSELF = "kill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
# It takes these for reading or for nothing, yet one empties a file and the other reaches a device.
REFUSED_OPEN_FLAGS = ((os.O_TRUNC | 3, os.O_TRUNC | os.O_RDONLY), (3, 3))  # mask, and value
# These have a file signal its "owner": F_SETOWN and F_SETOWN_EX; FIOSETOWN and SIOCSPGRP.
OWNER_FCNTLS, OWNER_IOCTLS = (8, 15), (0x8901, 0x8902)
# Landlock does not cover a file's attributes. These do nothing and succeed, as copying needs them.
IGNORED = (
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
)
# Nor does it cover the requests that `chattr` and `fsverity` make about a file opened for reading:
# FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION and FS_IOC_ENABLE_VERITY.
REFUSED_IOCTLS = (0x40086602, 0x401C5820, 0x40087602, 0x40806685)
# These are answered as an older kernel would, and by number, since libseccomp may not know them:
# pidfd_send_signal (424), io_uring_setup (425), openat2 (437), whose flags a filter cannot see,
# and all from fchmodat2 (452) on, such as setxattrat and file_setattr.
NEW_CALLS = (424, 425, 437, *range(452, 512))
CAPABILITY_VERSION, CAP_DAC_OVERRIDE = 0x20080522, 1 << 1


def obstacle() -> str | None:
    """Why this system cannot confine a process, if it cannot."""
    if sys.platform != "linux":
        return "only Linux has Landlock"
    import py_landlock

    try:
        py_landlock.get_abi_version()
        import pyseccomp  # noqa: F401
    except py_landlock.LandlockError:
        return "Linux 5.13 or later is needed, with Landlock enabled"
    except (RuntimeError, OSError):
        return "libseccomp is not installed"
    return None


def access(private: Sequence[Path]) -> Access:
    """Python, its packages and the system's libraries, less anything private that lies in them."""
    sites = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    stdlib = Path(sysconfig.get_path("stdlib"))
    copies = [PACKAGE, *(site / PACKAGE.name for site in (*sites, stdlib / "site-packages"))]
    courses = [package / "course" for package in copies]  # where a wheel puts the solutions
    # An upgraded checkout keeps the bytecode of the answer key, which was once in the package.
    stale = [PACKAGE / "tasks" / name for name in ("__pycache__", "open_steps")]
    hidden = {path.resolve() for path in (*private, *courses, *stale) if path.exists()}
    holders = {folder for path in hidden for folder in path.parents}
    libraries = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    wanted = [PACKAGE, stdlib, *sites, *libraries, *map(Path, SYSTEM)]
    roots = {path.resolve() for path in wanted if path.exists()}
    read = {str(path) for root in roots for path in _without(root, hidden, holders)}
    # Importing lists a folder before it reads from it.
    return sorted(read), [str(root) for root in roots if root.is_dir()]


def _without(path: Path, hidden: set[Path], holders: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds something hidden is allowed in pieces."""
    if path not in hidden and path not in holders:
        yield path
    elif path not in hidden:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _without(entry, hidden, holders)


def limit(megabytes: int, seconds: float) -> str:
    """Sets the process's resource limits on Linux, and names any `ulimit` that is too low."""
    if sys.platform != "linux":  # only the server's watch applies
        return ""
    import resource

    memory, no_limit, shortage = megabytes * 10**6, sys.maxsize, ""
    for kind, option, ours, needed in [
        (resource.RLIMIT_DATA, "-d", memory, memory),
        (resource.RLIMIT_FSIZE, "-f", MAX_FILE_BYTES, MAX_FILE_BYTES),
        (resource.RLIMIT_NOFILE, "-n", MAX_OPEN_FILES, MIN_OPEN_FILES),
        (resource.RLIMIT_CORE, "-c", 0, 0),
        # Every thread reserves far more address space than it uses, and the server keeps the time.
        (resource.RLIMIT_AS, "-v", no_limit, memory + RESERVED_BYTES),
        (resource.RLIMIT_CPU, "-t", no_limit, seconds),
    ]:
        hard = resource.getrlimit(kind)[1]
        allowed = ours if hard == resource.RLIM_INFINITY else min(ours, hard)
        resource.setrlimit(kind, (hard, hard) if ours == no_limit else (allowed, allowed))
        if allowed < needed:
            shortage = f"`ulimit {option}` is only {allowed / needed:.0%} of what it may need"
    return shortage


def end_descendants(ancestor: int) -> None:
    """Kills every process that this one started."""
    with suppress(psutil.Error):
        for process in psutil.Process(ancestor).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def end_group(leader: int) -> None:
    """Kills a process group, where the system has them."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def confine(allowed: Access, scratch: Path) -> None:
    """Confines this process and all that it starts, for good."""
    from py_landlock import AccessFs

    rules = shared_rules(*map(tuple, allowed))
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.allow_read("/proc/self").allow_read_write(scratch)
    rules.add_path_rule(scratch, access=AccessFs.REFER).apply()
    _confine_calls()
    _drop_capabilities()


@cache
def shared_rules(read: tuple[str, ...], list_only: tuple[str, ...]) -> Any:
    """The rules for reading. They are slow to build, so the server does it before it forks."""
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    rules.add_path_rule(*read, access=AccessFs.READ_FILE)
    return rules.add_path_rule(*list_only, access=AccessFs.READ_DIR)


def _confine_calls() -> None:
    import pyseccomp as seccomp

    calls, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EACCES)

    def answer(action: int, names: str, *conditions: object) -> None:
        for name in names.split():
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # not on every processor
                calls.add_rule(action, name, *conditions)

    def masked(position: int, mask: int, value: int) -> object:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    answer(refuse, f"{REFUSED} {REFUSED_FOR_OLD_LANDLOCK}")
    answer(seccomp.ERRNO(0), IGNORED)
    for number in NEW_CALLS:
        calls.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    for mask, value in REFUSED_OPEN_FLAGS:
        answer(refuse, "open", masked(1, mask, value))
        answer(refuse, "openat", masked(2, mask, value))
    for request in REFUSED_IOCTLS + OWNER_IOCTLS:
        answer(refuse, "ioctl", masked(1, 0xFFFFFFFF, request))
    for command in OWNER_FCNTLS:
        answer(refuse, "fcntl fcntl64", masked(1, 0xFFFFFFFF, command))
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # such a pair can also send to a third socket
        answer(refuse, "socketpair", masked(1, 0xF, kind))
    answer(seccomp.ERRNO(errno.EPERM), ONLY_TO_ITSELF, seccomp.Arg(0, seccomp.NE, os.getpid()))
    answer(seccomp.ERRNO(errno.EPERM), "prlimit64", seccomp.Arg(0, seccomp.NE, 0))
    calls.load()


def _drop_capabilities() -> None:
    """In a container the grader is often root, who could lift the limits.

    Root keeps only the capability that reaches an installation in another user's folder.
    """
    keep = CAP_DAC_OVERRIDE if os.geteuid() == 0 else 0
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
    capset, sets = ctypes.CDLL(None).capset, ctypes.c_uint32 * 6
    if capset(header, sets(keep, keep)) != 0 and capset(header, sets()) != 0:
        raise OSError("capabilities could not be dropped")
