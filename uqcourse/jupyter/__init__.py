"""What the course adds to Jupyter.

As a server extension, it saves a demo as its picture. Installing the package enables that, through
`enable.json`. `uqcourse lab` also loads the plugin in `labextensions`.
"""

import os
from typing import Any

from uqcourse.jupyter.stills import keep_stills


def extend(server: Any) -> None:
    """Make a Jupyter server save demos as pictures, and its kernels read commands as UTF-8."""
    server.contents_manager.register_pre_save_hook(before_saving)
    # IPython decodes what `!uqcourse check` prints with the encoding of its own standard input.
    os.environ.setdefault("PYTHONIOENCODING", "utf-8")


_load_jupyter_server_extension = extend  # the name that Jupyter looks for


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def before_saving(model: dict[str, Any], **_: object) -> None:
    """Replace each live demo in a notebook's outputs by its picture."""
    if model.get("type") == "notebook" and model.get("content"):
        for cell in model["content"].get("cells", []):
            if cell.get("outputs"):
                cell["outputs"] = keep_stills(cell["outputs"])
