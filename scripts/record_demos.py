"""Record the demos for the site and the slides. One that is up to date is skipped."""

import base64
import gzip
import hashlib
import inspect
import io
import json
import re
import shutil
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.style
import nbformat
import threadpoolctl
from demo_plays import planned
from demo_recorder import record

from uqcourse.demos import Demo, all_demos
from uqcourse.plots.style import STYLE

ROOT = Path(__file__).parents[1]
RECORDINGS = ROOT / "build/site/slides/demos"
PLAYER = ROOT / "docs/site/player.js"
MAX_BYTES = 3_000_000
NOT_USED_BY_DEMOS = re.compile(r"(cli|grading|report|tasks|working_copy)/|demos/l\d|.*__pycache__")


def demos_in(cell: Any) -> list[type[Demo]]:
    return [demo for demo in all_demos() if re.search(rf"\b{demo.__name__}\(", cell.source)]


def player(cell: Any, png: str, to_slides: str = "") -> str:
    """HTML for the demo that a cell shows. It is the still picture until its frames have loaded."""
    if len(demos_in(cell)) != 1:
        raise ValueError(f"a cell that shows a demo has to make just one: {cell.source}")
    still = f'<img src="data:image/png;base64,{png}" alt="{escape(cell.metadata.alt)}">'
    folder, name = f"{to_slides}{RECORDINGS.name}", demos_in(cell)[0].__name__
    return (
        f'<uq-demo src="{folder}/{name}.js" data-prevent-swipe>{still}</uq-demo>'
        f'<script src="{folder}/{PLAYER.name}"></script>'
    )


def stamp(kind: type[Demo]) -> str:
    """Changes with any code or data that the recording could depend on."""
    package = ROOT / "uqcourse"
    shared = [
        path
        for path in sorted(package.rglob("*.*"))
        if not NOT_USED_BY_DEMOS.match(path.relative_to(package).as_posix())
    ]
    digest = hashlib.sha256(matplotlib.__version__.encode())
    scripts = sorted(Path(__file__).parent.glob("*demo*.py"))
    for path in [*scripts, Path(inspect.getfile(kind)), *shared]:
        digest.update(path.read_bytes())
    return f"// {digest.hexdigest()}\n"


def record_demos_of(notebooks: Iterable[Path]) -> None:
    """Brings these lectures' recordings up to date, one on each core."""
    cells = [cell for path in notebooks for cell in nbformat.read(path, as_version=4).cells]
    kinds = [kind for cell in cells if cell.cell_type == "code" for kind in demos_in(cell)]
    with ProcessPoolExecutor(initializer=threadpoolctl.threadpool_limits, initargs=(1,)) as pool:
        list(pool.map(bring_up_to_date, dict.fromkeys(kinds)))


def bring_up_to_date(kind: type[Demo]) -> None:
    RECORDINGS.mkdir(parents=True, exist_ok=True)
    shutil.copy(PLAYER, RECORDINGS)
    path, first_line = RECORDINGS / f"{kind.__name__}.js", stamp(kind)
    if path.exists() and path.read_text("ascii").startswith(first_line):
        return
    start = time.process_time()
    with redirect_stderr(io.StringIO()), matplotlib.style.context(STYLE):  # no progress bars
        recording = record(planned(kind))
    packed = gzip.compress(json.dumps(recording, separators=(",", ":")).encode(), 6, mtime=0)
    # A page opened from disk may run a script, but may not fetch a file.
    script = f'{first_line}document.currentScript.packed = "{base64.b64encode(packed).decode()}";\n'
    print(
        f"{kind.__name__}: {len(recording['memory']):,} frames, {len(script) / 1e6:.2f} MB,",
        f"{time.process_time() - start:.1f} s",
        flush=True,
    )
    if len(script) > MAX_BYTES:
        sys.exit(f"That is over {MAX_BYTES / 1e6:g} MB. Ask for less in scripts/demo_plays.py.")
    path.write_text(script, "ascii")
