"""PyTorch and transformers are optional. This says so, in one sentence, where one is missing."""

from collections.abc import Sequence
from importlib.util import find_spec


class MissingLibrary(ImportError):
    """An optional library is not installed."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def lacking(libraries: Sequence[str]) -> str:
    """Say "needs torch: run ..." of the libraries that are missing, or "" if none is."""
    missing = [name for name in libraries if find_spec(name) is None]
    if not missing:
        return ""
    remedy = f"run `pip install {' '.join(missing)}`"
    if set(missing) <= {"torch", "transformers"}:
        remedy = "run `make lab-torch`, or see docs/learners.md for pip, conda and the CPU build"
    return f"needs {' and '.join(missing)}: {remedy}."


def require(*libraries: str) -> None:
    """Stops a notebook, and says what to install, unless all of `libraries` are there."""
    if lack := lacking(libraries):
        raise MissingLibrary(f"This notebook {lack}")
