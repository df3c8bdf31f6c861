"""A demo's picture as layers of SVG, one for each artist, so that frames can share most of them."""

import base64
import io
import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from PIL import Image

POINTS_PER_INCH = 72  # the SVG renderer's unit, which the figure has to share
NARROWEST_PANEL = 100  # points; a narrower one stays beside its neighbour
MARGIN = 1  # points; around a panel, and by which two may overlap
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
DEFINITIONS = re.compile(r"<defs>(.*?)</defs>", re.DOTALL)
COORDINATES = re.compile(r' [dxy]="[^"]*"')
BEYOND_A_TENTH = re.compile(r"(?<=\.\d)\d+")


class _Renderer(RendererSVG):
    """Leaves out groups, which only name things."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass


class Layers:
    """Draws a figure's artists, and keeps each different drawing once."""

    def __init__(self, figure: Figure) -> None:
        figure.set_dpi(POINTS_PER_INCH)
        self.drawings: dict[str, int] = {}
        self._definitions: dict[str, None] = {}  # markers and letters, which all drawings share
        self._seen: dict[Hashable, int] = {}
        self._stream = io.StringIO()
        self._renderer = _Renderer(*figure.bbox.size, self._stream, metadata=NO_METADATA)
        self._take()

    def numbers(self, artists: Iterable[Artist]) -> tuple[int, ...]:
        """The number of each artist's drawing, as it looks now."""
        return tuple(map(self._number, artists))

    def draw(self, artist: Artist) -> str:
        """The SVG of one artist."""
        if isinstance(artist, AxesImage):
            return _image(artist)
        self._renderer._path_collection_id = 0  # so that the same drawing gets the same ids
        artist.draw(self._renderer)
        svg = self._take()
        self._definitions.update(dict.fromkeys(DEFINITIONS.findall(svg)))
        return _shortened(DEFINITIONS.sub("", svg))

    def finish(self) -> str:
        """The markers, letters and clipping paths that the drawings refer to."""
        self._renderer.finalize()
        clips = DEFINITIONS.findall(self._take())
        return f"<defs>{_shortened(''.join([*self._definitions, *clips]))}</defs>"

    def _number(self, artist: Artist) -> int:
        key = artist, artist.get_visible(), _looks(artist)
        if key not in self._seen:
            self._seen[key] = self.drawings.setdefault(self.draw(artist), len(self.drawings))
        return self._seen[key]

    def _take(self) -> str:
        svg = self._stream.getvalue()
        self._stream.seek(0)
        self._stream.truncate()
        return svg


def _looks(artist: Artist) -> Hashable:
    """All that the demos change about such an artist. Looking is much quicker than drawing."""
    if isinstance(artist, Line2D):
        parts = [*artist.get_data(), artist.get_color(), artist.get_markevery() or []]
    elif isinstance(artist, Patch):
        parts = [artist.get_path().vertices, artist.get_patch_transform().get_matrix()]
        parts += [artist.get_facecolor(), artist.get_edgecolor(), artist.get_linewidth()]
    elif isinstance(artist, QuadMesh):
        parts = [artist.get_array()]
    elif isinstance(artist, Collection):
        parts = [path.vertices for path in artist.get_paths()]
        parts += [artist.get_offsets(), artist.get_facecolor(), artist.get_edgecolor()]
        parts += [getattr(artist, "get_sizes", list)()]
    elif isinstance(artist, AxesImage):
        parts = [artist.get_array(), artist.get_cmap().name, artist.get_clim()]
    else:
        return object()  # equal to nothing, so it is drawn every time
    return hash(tuple(np.asarray(part).tobytes() for part in parts))


def _image(image: AxesImage) -> str:
    """The image at its own size, since the browser can enlarge it."""
    pixels = image.to_rgba(image.get_array(), bytes=True)[:: 1 if image.origin == "upper" else -1]
    is_smooth = image.get_interpolation() == "bilinear" or min(pixels.shape[:2]) > 50
    x, y, width, height = _from_the_top(image.get_window_extent(), image.figure)
    return (
        f'<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" '
        f'style="image-rendering:{"auto" if is_smooth else "pixelated"}" '
        f'href="{_as_webp(pixels.tobytes(), pixels.shape[1::-1], is_smooth)}"/>'
    )


@lru_cache(maxsize=64)
def _as_webp(pixels: bytes, size: tuple[int, int], is_smooth: bool) -> str:
    stream = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).save(stream, "WEBP", quality=85, lossless=not is_smooth)
    return f"data:image/webp;base64,{base64.b64encode(stream.getvalue()).decode()}"


def _shortened(svg: str) -> str:
    """The same to the eye, at under half the length."""
    return " ".join(COORDINATES.sub(lambda found: BEYOND_A_TENTH.sub("", found[0]), svg).split())


def _from_the_top(box: Bbox, figure: Figure) -> list[float]:
    """A box as SVG measures it: left, top, width and height."""
    bounds = box.xmin, figure.bbox.height - box.ymax, abs(box.width), abs(box.height)
    return [round(float(each), 1) for each in bounds]


def panels(figure: Figure) -> list[list[float]]:
    """The boxes into which a phone may cut the picture, to show them one below another."""
    columns: list[Bbox] = []
    for ax in sorted(figure.axes, key=lambda ax: ax.bbox.x0):
        box, is_scale = ax.get_tightbbox(), ax.get_label() == "<colorbar>"
        if columns and (
            is_scale or box.x0 + MARGIN < columns[-1].x1 or columns[-1].width < NARROWEST_PANEL
        ):
            box = Bbox.union([columns.pop(), box])
        columns.append(box)
    for box in (legend.get_window_extent() for legend in figure.legends):
        above = [
            at
            for at, column in enumerate(columns)
            if column.containsx(box.x0) and column.containsx(box.x1)
        ]
        if above:
            columns[above[0]] = Bbox.union([columns[above[0]], box])
        else:
            columns.append(box)
    return [_from_the_top(box.padded(MARGIN), figure) for box in columns]
