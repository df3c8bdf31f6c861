"""The files in a zip or a folder. Nothing is unpacked, and nothing is written."""

import errno
import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from uqcourse.grading.read.notebooks import Notebook, read_notebook

MAX_FILES = 100_000
MAX_NOTEBOOK_BYTES = 100_000_000
MAX_DEPTH_FOLDERS = 16
MAX_STUDENT_ZIP_BYTES = 500_000_000
MAX_STUDENT_ZIP_ENTRIES = 200_000  # a Python environment alone may have 50,000
ZIP_ENTRY_MARK = b"PK\1\2"
MAX_DOWNLOAD_BYTES = 10**10
NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat\w*)"\s*:')
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)
MACHINE_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)
DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".md", ".txt", ".html")
USED = (".ipynb", ".py", *DOCUMENT_SUFFIXES)  # of the files in a student's own zip
LINK = "is a link, which may point anywhere"
LITTER = ("__MACOSX", "__pycache__", "node_modules", "site-packages")
# A Python environment, whatever it is called, holds one of the first and some of the second.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
ENVIRONMENT_FOLDERS = ("bin", "etc", "include", "lib", "lib64", "library", "scripts", "share")


class File(NamedTuple):
    """A file in a download, which is opened only when it is needed."""

    parts: tuple[str, ...]
    size: int
    saved: str  # such as "2026-03-01 10:00:00"
    open: Callable[[], IO[bytes]]
    refusal: str = ""
    is_notebook: bool = False  # by its name or its start; `unpacked` finds that out
    late: bool = False
    attempt: int = 0  # larger is later; 0 where the platform does not say

    @property
    def name(self) -> str:
        """Its path within the download."""
        return "/".join(self.parts)

    @property
    def suffix(self) -> str:
        """Its extension, in lower case."""
        return PurePosixPath(self.name).suffix.lower()

    def head(self, n_bytes: int = 300) -> bytes:
        """Its first bytes; empty if it cannot be read."""
        with suppress(ValueError), self._opened() as stream:
            return stream.read(n_bytes)
        return b""

    def notebook(self) -> Notebook:
        """Reads it as a notebook, or raises ValueError."""
        with self._opened() as stream:
            if self.size > MAX_NOTEBOOK_BYTES:
                raise ValueError(f"larger than {MAX_NOTEBOOK_BYTES // 10**6} MB; clear its outputs")
            return read_notebook(stream.read(self.size))

    def unpacked(self) -> list["File"]:
        """The file itself, or what may hold answers in it, if it is a zip with notebooks."""

        def reopen(name: tuple[str, ...]) -> IO[bytes]:  # so that only one zip stays in memory
            return _zipped(self)[name].open()

        try:
            inside = _zipped(self) if self.suffix == ".zip" and not self.refusal else {}
        except ValueError as error:
            return [self._replace(refusal=f"cannot be unpacked: {error}", is_notebook=True)]
        if any(file.refusal or file.is_notebook for file in inside.values()):
            return [
                inside[n]._replace(parts=self.parts + n, open=partial(reopen, n)) for n in inside
            ]
        is_notebook = self.suffix == ".ipynb" or bool(NOTEBOOK_START.match(self.head()))
        return [self._replace(is_notebook=is_notebook)]

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        """Raises ValueError for what is wrong with the file, and OSError for the machine."""
        if self.refusal:
            raise ValueError(self.refusal)
        try:
            with self.open() as stream:
                yield stream
        except MemoryError:
            raise OSError(f"There is not enough memory to read {self.name}.") from None
        except DAMAGE as error:
            if isinstance(error, OSError) and error.errno in MACHINE_ERRORS:
                raise OSError(f"{self.name} could not be read ({error.strerror}).") from error
            raise ValueError(f"cannot be opened ({error})") from None


@lru_cache(maxsize=1)
def _zipped(file: File) -> dict[tuple[str, ...], File]:
    if file.size > MAX_STUDENT_ZIP_BYTES:
        raise ValueError(f"larger than {MAX_STUDENT_ZIP_BYTES // 10**6} MB")
    with file._opened() as stream:
        data = stream.read(file.size)
        if data.count(ZIP_ENTRY_MARK) > MAX_STUDENT_ZIP_ENTRIES:  # ZipFile would list them all
            raise ValueError(f"over {MAX_STUDENT_ZIP_ENTRIES:,} entries")
        used = [f for f in _in_archive(zipfile.ZipFile(io.BytesIO(data))) if f.suffix in USED]
    return {each.parts: each._replace(is_notebook=each.suffix == ".ipynb") for each in used}


def files_in(source: Path) -> list[File]:
    """The files of a zip or a folder, or the one file that was named."""
    if not source.exists():
        raise ValueError(f"{source} does not exist.")
    if source.is_file() and source.suffix.lower() != ".zip" and not zipfile.is_zipfile(source):
        return [on_disk(source.resolve(), (source.name,))]
    if source.stat().st_size > MAX_DOWNLOAD_BYTES:
        raise ValueError(f"{source} is over {MAX_DOWNLOAD_BYTES // 10**9} GB. Unpack it first.")
    try:  # the zip is closed when its last File is gone
        found = _in_folder(source, ()) if source.is_dir() else _in_archive(zipfile.ZipFile(source))
    except zipfile.BadZipFile as error:
        raise ValueError(f"{source} is damaged ({error}). Download it again.") from None
    if len(files := list(islice(found, MAX_FILES + 1))) > MAX_FILES:
        raise ValueError(f"{source} holds over {MAX_FILES:,} files. Is it the right one?")
    return sorted(files, key=lambda file: file.parts)


def _is_litter(name: str, in_environment: bool) -> bool:
    hidden = name.startswith(".") and name != ".."
    return hidden or name in LITTER or (in_environment and name.lower() in ENVIRONMENT_FOLDERS)


def _in_folder(folder: Path, above: tuple[str, ...]) -> Iterator[File]:
    paths = list(folder.iterdir())
    is_environment = any(path.name in ENVIRONMENT_MARKS for path in paths)
    for path in paths:
        parts = (*above, path.name.encode(errors="replace").decode())
        if _is_litter(path.name, is_environment):
            continue
        if path.is_symlink() or path.is_file():
            yield on_disk(path, parts, LINK if path.is_symlink() else "")
        elif (
            path.is_dir() and len(parts) < MAX_DEPTH_FOLDERS and os.access(path, os.R_OK | os.X_OK)
        ):
            yield from _in_folder(path, parts)
        elif path.is_dir():
            yield on_disk(path, parts, "is nested too deeply, or may not be read")


def on_disk(path: Path, parts: tuple[str, ...] = (), refusal: str = "") -> File:
    """The file at a path. `parts` is its path within the download, if it is in one."""
    facts = path.lstat()
    # Windows cannot convert a time that is near 1970.
    saved = datetime.fromtimestamp(max(facts.st_mtime, 10**6)).isoformat(" ", "seconds")
    return File(parts, facts.st_size, saved, lambda: path.open("rb"), refusal)


def _in_archive(archive: zipfile.ZipFile) -> Iterator[File]:
    names = [entry.filename.replace("\\", "/") for entry in archive.infolist()]
    paths = [tuple(part for part in name.split("/") if part not in ("", ".")) for name in names]
    environments = {
        parts[: parts.index(mark)] for parts in paths for mark in ENVIRONMENT_MARKS if mark in parts
    }
    for entry, name, parts in zip(archive.infolist(), names, paths, strict=True):
        folders = enumerate(parts[:MAX_DEPTH_FOLDERS])
        litter = any(_is_litter(part, parts[:depth] in environments) for depth, part in folders)
        if not parts or name.endswith("/") or litter:
            continue
        refusal = ""
        if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
            refusal = "points outside its folder"
        elif stat.S_ISLNK(entry.external_attr >> 16):
            refusal = LINK
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refusal = "is packed in an unusual way"  # which could not be unpacked a bit at a time
        saved = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time)
        yield File(parts, entry.file_size, saved, partial(archive.open, entry), refusal)
