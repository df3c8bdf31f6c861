"""When a cell is run again, the demos that it made before are no longer on the screen."""

from collections.abc import Callable

from IPython.core.getipython import get_ipython

# For each cell: the request that last ran it, and how to close what that run made.
_made_by_cell: dict[str, tuple[str, list[Callable[[], None]]]] = {}


def close_when_its_cell_runs_again(close: Callable[[], None]) -> None:
    """Arrange for `close` to be called when the current notebook cell is next run."""
    request = getattr(get_ipython(), "parent_header", None)
    if not request or request["header"]["msg_type"] != "execute_request":
        return
    cell = request["metadata"].get("cellId") or request["content"]["code"]
    run = request["header"]["msg_id"]
    last_run, closers = _made_by_cell.get(cell, (run, []))
    if last_run != run:
        while closers:
            closers.pop()()
    _made_by_cell[cell] = run, [*closers, close]
