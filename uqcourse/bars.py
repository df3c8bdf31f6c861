"""The course's progress bar."""

import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TypeVar

Item = TypeVar("Item")
_bar_is_open = ContextVar("bar_is_open", default=False)


def progress(items: Iterable[Item], label: str = "") -> Iterator[Item]:
    """Iterates over `items`, with a bar once that has taken a second. Inner loops get no bar."""
    if _bar_is_open.get() or not find_spec("tqdm"):
        yield from items
        return
    from tqdm import tqdm  # slow to import, and most uses of the package never show a bar

    # Jupyter paints stderr red, while a script's stdout belongs to its results.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    _bar_is_open.set(True)
    try:
        yield from tqdm(items, label, file=stream, delay=1, leave=False, ncols=80)
    finally:
        _bar_is_open.set(False)
