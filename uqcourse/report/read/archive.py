"""The arrays in .npz and .npy files. No pickle is ever loaded."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from uqcourse.report.read.arrays import require_within_limit

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


def names_in(path: Path) -> list[str]:
    """The names of the arrays in an .npz file."""
    with zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]


def load(path: Path, name: str) -> NDArray[Any]:
    """The array in an .npy file, or the one of this name in an .npz file."""
    if path.suffix.lower() == ".npy":
        with path.open("rb") as stream:
            return _array(stream, path.name)
    with zipfile.ZipFile(path) as archive:
        return _array(archive.open(f"{name}.npy"), name)


def _array(stream: IO[bytes], name: str) -> NDArray[Any]:
    npy = np.lib.format
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)  # the size is known before anything is loaded
    except ValueError:
        raise ValueError(f"'{name}' is damaged, or was not saved by numpy.") from None
    if dtype.hasobject:
        raise ValueError(
            f"'{name}' holds Python objects, which need a pickle, and none is ever loaded. "
            "Save it as numbers or as text, with .astype(float) or .astype(str)."
        )
    require_within_limit(math.prod(shape) * math.ceil(dtype.itemsize / 8))
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
