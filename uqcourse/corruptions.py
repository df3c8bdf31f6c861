"""Ways in which images drift away from what a network was trained on."""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import checks
from uqcourse._internal.checks import Seed

# Severities 1 to 4: degrees, standard deviation of the noise, width of the blur in pixels.
STRENGTHS = {
    "rotate": (10, 20, 30, 60),
    "noise": (0.05, 0.1, 0.2, 0.4),
    "blur": (0.6, 1.0, 1.5, 2.5),
}


def corrupt(
    images: ArrayLike, kind: str, strength: float, seed: Seed = None
) -> NDArray[np.float32]:
    """Rotate, add noise to or blur 28 x 28 images given as rows of 784 pixels in [0, 1]."""
    rows = checks.features(images, "images", 784).astype(np.float32, copy=False)
    if rows.min() < -1e-6 or rows.max() > 1 + 1e-6:
        raise ValueError(
            f"Pixels must lie in [0, 1]; found {rows.min():.4g} to {rows.max():.4g}. "
            "Corrupt images before standardising them; if these are bytes, divide by 255."
        )
    squares = rows.reshape(-1, 28, 28)
    checks.between(strength, "strength", 0, np.inf, from_low=True)
    if checks.option(kind, "kind", STRENGTHS) == "rotate":
        changed = scipy.ndimage.rotate(squares, strength, axes=(1, 2), reshape=False, order=1)
    elif kind == "noise":
        changed = squares + np.random.default_rng(seed).normal(0, strength, squares.shape)
    else:
        changed = scipy.ndimage.gaussian_filter(squares, (0, strength, strength))
    return np.asarray(np.clip(changed, 0, 1), np.float32).reshape(rows.shape)
