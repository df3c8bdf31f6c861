"""Find a learner's copy, and the JupyterLab that serves it, from any other folder."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from uqcourse.working_copy.editions import cell_texts

USUAL_ADDRESS = "http://localhost:8888/"
DEFAULT_FOLDER = "my-uq-course"
# A function's name, and its body too if that is still the handout's.
DEFINITION = re.compile(r"def (\w+)\(.*(\s+# YOUR CODE HERE\s+raise NotImplementedError)?")


def remember(folder: Path) -> None:
    """Notes where the copy is, so that `find_work` can find it from any other folder."""
    _write_note("last-copy", bytes(folder.resolve()))


def remember_address(address: str) -> None:
    """Notes where JupyterLab serves the copy, so that a report can link to its lectures."""
    _write_note("last-address", address.encode())


def lectures_address() -> str:
    """Where `uqcourse lab` last served the lectures."""
    try:
        address = _note("last-address").read_text("utf-8")
    except OSError:
        address = USUAL_ADDRESS
    return f"{address}lab/tree/notebooks"


def find_work(start: Path, task_names: Collection[str]) -> list[Path]:
    """The folder of exercises to score from `start`, and then any others that hold answers."""
    folders = [
        folder
        for folder in dict.fromkeys(path.resolve() for path in _likely_folders(start))
        if _definitions(folder, task_names) and not is_blank_original(folder, task_names)
    ]
    if not folders:
        return []
    nearest = folders[0]
    copy = nearest.parent if nearest.name == "exercises" else nearest
    if start.resolve().is_relative_to(copy) and not _is_clone(copy):
        return [nearest]
    return [folder for folder in folders if _has_answers(folder, task_names)] or [nearest]


def is_blank_original(folder: Path, task_names: Collection[str]) -> bool:
    """Whether `folder` is a clone's own `exercises`, in which nobody has answered anything."""
    is_original = folder.name == "exercises" and _is_clone(folder.parent)
    return is_original and not _has_answers(folder, task_names)


def _likely_folders(start: Path) -> Iterator[Path]:
    """Nearest first. Our own answers, in the start page and the solutions, do not count."""
    is_ours = start.name in ("notebooks", "solutions") and (start.parent / "exercises").is_dir()
    for folder in (start, *start.parents):
        if _is_clone(folder):
            yield from (folder / DEFAULT_FOLDER / "exercises", folder / "exercises")
        else:
            yield from (folder / "exercises", folder / DEFAULT_FOLDER / "exercises")
        if folder == start and not is_ours:
            yield start
    with suppress(OSError):
        yield Path(os.fsdecode(_note("last-copy").read_bytes()), "exercises")


def _is_clone(folder: Path) -> bool:
    return os.path.isfile(folder / "uqcourse" / "claims.py")  # noqa: PTH113 (never raises)


def _has_answers(folder: Path, task_names: Collection[str]) -> bool:
    return any(not blank_body for _, blank_body in _definitions(folder, task_names))


def _definitions(folder: Path, task_names: Collection[str]) -> list[tuple[str, str]]:
    try:
        texts = [text for path in folder.glob("[!.]*.ipynb") for text in cell_texts(path) or []]
    except OSError:  # somebody else's folder, above the learner's
        return []
    return [found for text in texts for found in DEFINITION.findall(text) if found[0] in task_names]


def _note(name: str) -> Path:
    return Path(jupyter_data_dir(), "uqcourse", name)


def _write_note(name: str, content: bytes) -> None:
    with suppress(OSError):  # a home that cannot be written to is no reason not to start
        _note(name).parent.mkdir(parents=True, exist_ok=True)
        _note(name).write_bytes(content)
