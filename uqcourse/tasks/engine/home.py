"""The folder of an instructor's tasks file: its neighbours, its data, and what it has read."""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

MAX_DATA_BYTES = 100_000_000  # each notebook gets a copy, within its scratch folder's limits
MAX_DATA_FILES = 1_000
INSTALLED = [Path(path).resolve() for path in (sys.prefix, sys.base_prefix, __file__ + "/../../..")]
SYSTEM = [Path(path) for path in ("/proc", "/sys", "/dev", "/etc", "/usr")]
_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


class Home:
    """Runs a tasks file's code in that file's folder, and notes the files that it uses."""

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()
        self.folder = self.file.parent
        self.used = {self.file}  # grows whenever the assignment's code reads or imports a file here
        self.elsewhere: set[Path] = set()  # the same outside this folder, less what is installed
        self._neighbours: dict[str, ModuleType] = {}

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Paths and imports start here. Afterwards, another folder may have its own `helpers`."""
        _watch_opening()
        opened: set[str] = set()
        imported, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.modules.update(self._neighbours)
        sys.path.insert(0, str(self.folder))
        sys.dont_write_bytecode = True  # which can outlast an edit
        watching = _opened.set(opened)
        try:
            with chdir(self.folder):
                yield
        finally:
            _opened.reset(watching)
            sys.dont_write_bytecode = wrote_bytecode
            sys.path.remove(str(self.folder))
            for name in sys.modules.keys() - imported:
                paths = list(map(os.path.abspath, _files_of(sys.modules[name])))
                if files := self._own(paths) + self._foreign(paths):
                    self._neighbours[name] = sys.modules.pop(name)
                    opened.update(map(str, files))
            self.used.update(path for path in self._own(opened) if path.is_file())
            self.elsewhere.update(path for path in self._foreign(opened) if path.is_file())

    def data(self, names: Sequence[str]) -> dict[str, Path]:
        """The named files, and those in the named folders, by their paths from here."""
        files = {}
        for name in names:
            path = Path(os.path.normpath(self.folder / name))
            if not path.is_relative_to(self.folder) or self.file.is_relative_to(path.resolve()):
                raise ValueError(f"`data` may name only other files in {self.folder}, not {name}.")
            if not path.exists():
                raise ValueError(f"`data` of {self.file.name} names {path}, which does not exist.")
            for file in self._own(sorted(path.rglob("*"))) if path.is_dir() else [path]:
                if file.is_file():
                    files[file.relative_to(self.folder).as_posix()] = file
        n_bytes = sum(file.stat().st_size for file in files.values())
        if len(files) > MAX_DATA_FILES or n_bytes > MAX_DATA_BYTES:
            limit = f"{MAX_DATA_FILES:,} files or {MAX_DATA_BYTES // 10**6} MB"
            raise ValueError(f"`data` of {self.file.name} is over {limit}.")
        return files

    def place_of(self, error: BaseException) -> str:
        """The instructor's own line that was the last to run, to end a message with."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if self._own([frame.filename])]
        return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""

    def _own(self, paths: Any) -> list[Path]:
        """Those in this folder, less hidden ones, and Python's own if it is installed here."""
        installed = [place for place in INSTALLED if not self.folder.is_relative_to(place)]
        return [
            path
            for path in map(Path, paths)
            if path.is_relative_to(self.folder)
            and not any(map(path.is_relative_to, installed))
            and not any(map(_is_litter, path.relative_to(self.folder).parts))
        ]

    def _foreign(self, paths: Any) -> list[Path]:
        """Those outside this folder that belong neither to Python nor to the system."""
        return [
            path
            for path in map(Path, paths)
            if not any(map(path.is_relative_to, [self.folder, *INSTALLED, *SYSTEM]))
            and not any(map(_is_litter, set(path.parts) - set(self.folder.parts)))
        ]


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__pycache__", "site-packages")


def _files_of(module: object) -> list[str]:
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return []
    return [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())


@cache  # a hook cannot be removed, so there is one
def _watch_opening() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        opened = _opened.get() if event == "open" else None
        if opened is not None and not isinstance(arguments[0], int):
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)
