"""Writing into the output folder: one run at a time, and each file whole or not at all."""

import errno
import hashlib
import io
import os
import shutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import filelock

LOCK_WAIT_SECONDS = 3.0  # a marker's step holds the lock for a moment, and a run for far longer
MAX_NAMES = 20


def digest(*parts: object) -> str:
    """A short hash of the values. Users' sheets hold these, so the formula must not change."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def key_of(student: str, assignment: str) -> str:
    """The key of a student's work. Its first letter stops a spreadsheet reading it as a number."""
    return f"k{digest(student, assignment)}"


def checksums(folder: Path, paths: Iterable[Path]) -> dict[str, str]:
    """The SHA-256 of each file that exists, by its path from `folder`."""
    files = (path for path in sorted(paths) if path.is_file())
    return {seen_from(folder, f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def seen_from(folder: Path, path: Path) -> str:
    """A path that still holds when both are moved together. Windows has none between drives."""
    folder, path = folder.resolve(), path.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def save(path: Path, data: str | bytes, like: Path | None = None, backup: bool = False) -> None:
    """Writes the file atomically, keeping links and its permissions (or those of `like`)."""
    data = data.encode("utf-8", "replace") if isinstance(data, str) else data
    target, like = path.resolve(), like or path
    draft = target.with_name(f".{target.name}.part")
    try:
        if target.exists() and target.read_bytes() == data:
            return
        if backup and target.exists():
            back_up(path.parent, path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                if like.exists():
                    shutil.copymode(like, draft)
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        advice = "Close it or make it writable" if error.errno == errno.EACCES else "Fix that"
        cause = f"{path} could not be written ({error.strerror})"
        raise OSError(f"{cause}. {advice}, and run this again.") from error


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of the files, the same bytes every time, in which scripts are executable."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, whose permissions these are
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def back_up(out: Path, path: Path) -> Path:
    """Copies a file to `backups/`, under a name that its contents decide, and returns the copy."""
    data = path.read_bytes()
    copy = out / "backups" / f"{path.stem}-{digest(data)}{path.suffix}"
    save(copy, data, like=path)
    return copy


def retire(out: Path, path: Path) -> None:
    """Moves a file to `backups/`, if it exists."""
    if path.exists():
        back_up(out, path)
        path.unlink()


def locked(out: Path) -> AbstractContextManager[object]:
    """Takes the output folder's lock. The system releases it however the process ends."""
    try:
        lock = filelock.FileLock(out / ".lock", mode=0o666)  # markers may be different users
        return lock.acquire(LOCK_WAIT_SECONDS, poll_interval=0.02)
    except filelock.Timeout:
        raise OSError(f"Another run is using {out}. Wait until it has finished.") from None
    except OSError as error:
        advice = "Make it writable, or work in a copy."
        raise OSError(f"The folder {out} cannot be written ({error.strerror}). {advice}") from error


def listed(findings: Mapping[str, Sequence[str]]) -> list[str]:
    """A line for each finding that concerns anyone, with the first few names."""
    lines = []
    for finding, names in findings.items():
        more = f"; and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
        lines += [f"{finding}: {'; '.join(names[:MAX_NAMES])}{more}."] if names else []
    return lines
