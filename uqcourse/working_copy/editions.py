"""Lay out a copy, or bring one up to this release without losing any work."""

import hashlib
import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; in a checkout they lie beside it.
COURSE = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent
CHECKS = (COURSE / "solutions" / "checks").resolve()  # the answer key
GUIDES = ("which-method.md", "which-method.svg", "glossary.md")  # the lectures link to these
# For each notebook, the fingerprints of the editions that a copy has been given, oldest first.
RECORD = ".uqcourse-editions.json"
RELEASED = Path(__file__).with_name("released.json")  # the same, for all releases so far


@dataclass
class Changes:
    """The files that `lay_out` wrote."""

    added: list[Path] = field(default_factory=list)
    refreshed: list[Path] = field(default_factory=list)  # these had not been edited
    beside: list[Path] = field(default_factory=list)  # new editions of edited ones


def lay_out(folder: Path, solutions: bool = False) -> Changes:
    """Copy the course into `folder`. A file that the learner has edited is never overwritten."""
    solutions = solutions or (folder / "solutions").is_dir()
    parts = ["notebooks", "exercises", *(["solutions"] if solutions else [])]
    given, changes = _editions_given(folder), Changes()
    released = json.loads(RELEASED.read_bytes())
    sources = [source for part in parts for source in sorted((COURSE / part).glob("*.ipynb"))]
    for source in [*sources, *(COURSE / "docs" / name for name in GUIDES)]:
        name = source.relative_to(COURSE).as_posix()
        theirs, latest, editions = folder / name, fingerprint(source), given.setdefault(name, [])
        untouched = [latest, *editions, *released.get(name, [])]
        if not theirs.exists():
            changes.added.append(_write(theirs, source.read_bytes()))
        elif fingerprint(theirs) in untouched:
            if fingerprint(theirs) != latest:
                changes.refreshed.append(_write(theirs, source.read_bytes()))
        elif latest not in editions:  # otherwise they have had this edition, and made it their own
            changes.beside.append(_write(_place_beside(theirs, untouched), source.read_bytes()))
        if latest not in editions:
            editions.append(latest)
    _write(folder / RECORD, json.dumps(given, indent=1).encode())
    return changes


def _place_beside(theirs: Path, editions: list[str]) -> Path:
    """The first of `_new`, `_new2`, ... that is free, or holds one of these editions."""
    names = (f"{theirs.stem}_new{n if n > 1 else ''}{theirs.suffix}" for n in count(1))
    places = map(theirs.with_name, names)
    return next(place for place in places if not place.exists() or fingerprint(place) in editions)


def cell_texts(notebook: Path) -> list[str] | None:
    """The sources of a notebook's cells, without their outputs. None if it is damaged."""
    try:
        texts = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return [text for text in texts if text.strip()]


def fingerprint(file: Path) -> str:
    """A short hash that changes when a notebook or a page is edited."""
    text = json.dumps(cell_texts(file)).encode() if file.suffix == ".ipynb" else file.read_bytes()
    return hashlib.sha256(text).hexdigest()[:16]


def _editions_given(folder: Path) -> dict[str, list[str]]:
    try:
        recorded = json.loads((folder / RECORD).read_bytes())
        return {name: list(editions) for name, editions in recorded.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}  # the first release kept no record


def _write(path: Path, content: bytes) -> Path:
    """Write the whole file or none of it, even if the command is interrupted. Returns its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    return draft.replace(path)
