"""A demo's picture as layers of SVG, one for each artist, so that frames can share most of them."""

import base64
import io
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from PIL import Image

POINTS_PER_INCH = 72  # the SVG renderer's unit, which the figure has to share
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
COORDINATES = re.compile(r' [dxy]="[^"]*"')
BEYOND_A_TENTH = re.compile(r"(?<=\.\d)\d+")


class _Renderer(RendererSVG):
    """Leaves out groups, which only name things, and stores images as WebP."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass

    def option_scale_image(self) -> bool:
        return False

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        rows, columns = im.shape[:2]
        if rows and columns:
            width, height = (side / self.get_image_magnification() for side in (columns, rows))
            box = {"x": x, "y": self.height - y - height, "width": width, "height": height}
            self.writer.element(
                "image",
                href=_as_webp(im[::-1].tobytes(), (columns, rows)),
                attrib={name: f"{value:.2f}" for name, value in box.items()},
            )


@lru_cache(maxsize=64)
def _as_webp(pixels: bytes, size: tuple[int, int]) -> str:
    stream = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).save(stream, "WEBP", quality=85, method=1)
    return f"data:image/webp;base64,{base64.b64encode(stream.getvalue()).decode()}"


def layers(figure: Figure, artists: Iterable[Artist]) -> list[str]:
    """What each artist draws, and last the clipping paths that they refer to."""
    stream = io.StringIO()
    renderer = _Renderer(*figure.bbox.size, stream, image_dpi=100, metadata=NO_METADATA)
    cuts = [stream.tell()]
    # With a fixed salt, the same drawing gets the same ids.
    with rc_context({"svg.hashsalt": "uqcourse"}):
        for artist in artists:
            artist.draw(renderer)
            cuts.append(stream.tell())
    renderer.finalize()
    svg = stream.getvalue()
    return [svg[start:end] for start, end in pairwise([*cuts, svg.rindex("</svg>")])]


def shortened(layer: str) -> str:
    """The same to the eye, at under half the length."""
    rounded = COORDINATES.sub(lambda found: BEYOND_A_TENTH.sub("", found[0]), layer)
    return " ".join(rounded.split())
