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
MAX_DEPTH_FOLDERS = 16
MAX_STUDENT_ZIP_BYTES = 500_000_000
MAX_STUDENT_ZIP_ENTRIES = 200_000  # a Python environment alone may have 50,000
ZIP_ENTRY_MARK = b"PK\1\2"
MAX_DOWNLOAD_BYTES = 10**10
NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat\w*)"\s*:')
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)
MACHINE_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)
DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".md", ".txt", ".html")
USED_SUFFIXES = (".ipynb", ".py", *DOCUMENT_SUFFIXES)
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

    def is_notebook(self) -> bool:
        """Whether its name or its start is that of a notebook."""
        return self.suffix == ".ipynb" or bool(NOTEBOOK_START.match(self.head()))

    def notebook(self) -> Notebook:
        """Reads it as a notebook, or raises ValueError."""
        with self._opened() as stream:
            return read_notebook(stream, self.size)

    def unzipped(self) -> list["File"]:
        """What may hold answers in a student's own zip, or the zip with a refusal."""
        if self.refusal or self.suffix != ".zip":
            return []

        def reopen(name: tuple[str, ...]) -> IO[bytes]:  # so that only one zip stays in memory
            return _zipped(self)[name].open()

        try:
            return [
                file._replace(parts=(*self.parts, *name), open=partial(reopen, name))
                for name, file in _zipped(self).items()
            ]
        except ValueError as error:
            return [self._replace(refusal=f"cannot be unpacked: {error}")]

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
        inside = list(_in_archive(zipfile.ZipFile(io.BytesIO(data))))
    return {each.parts: each for each in inside if each.suffix in USED_SUFFIXES}


@contextmanager
def files_in(source: Path) -> Iterator[list[File]]:
    """The files of a zip or a folder, or the one file that was named."""
    if not source.exists():
        raise ValueError(f"{source} does not exist.")
    if source.is_dir():
        yield _limited(source, _in_folder(source, ()))
    elif source.suffix.lower() != ".zip" and not zipfile.is_zipfile(source):
        yield [_on_disk(source.resolve(), (source.name,))]
    elif source.stat().st_size > MAX_DOWNLOAD_BYTES:
        raise ValueError(f"{source} is over {MAX_DOWNLOAD_BYTES // 10**9} GB. Unpack it first.")
    else:
        try:
            archive = zipfile.ZipFile(source)
        except zipfile.BadZipFile as error:
            raise ValueError(f"{source} is damaged ({error}). Download it again.") from None
        with archive:
            yield _limited(source, _in_archive(archive))


def _limited(source: Path, found: Iterator[File]) -> list[File]:
    files = list(islice(found, MAX_FILES + 1))
    if len(files) > MAX_FILES:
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
        if path.is_symlink():
            yield _on_disk(path, parts)._replace(refusal="is a link, which may point anywhere")
        elif path.is_file():
            yield _on_disk(path, parts)
        elif not path.is_dir():
            continue
        elif len(parts) < MAX_DEPTH_FOLDERS and os.access(path, os.R_OK | os.X_OK):
            yield from _in_folder(path, parts)
        else:
            yield _on_disk(path, parts)._replace(refusal="is nested too deeply, or may not be read")


def _on_disk(path: Path, parts: tuple[str, ...]) -> File:
    facts = path.lstat()
    # Windows cannot convert a time that is near 1970.
    saved = datetime.fromtimestamp(max(facts.st_mtime, 10**6)).isoformat(" ", "seconds")
    return File(parts, facts.st_size, saved, lambda: path.open("rb"))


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
            refusal = "is a link, which may point anywhere"
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refusal = "is packed in an unusual way"  # which could not be unpacked a bit at a time
        saved = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time)
        yield File(parts, entry.file_size, saved, partial(archive.open, entry), refusal)
