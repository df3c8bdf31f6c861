"""What the calibrators share: masked classes, and each class's exact log-odds."""

from collections.abc import Iterator

import numpy as np

from uqcourse._internal.blocks import by_row_blocks, row_max, row_pick, row_sum, row_top_two
from uqcourse._internal.checks import Floats, Ints


def mask_gap(z: Floats, y: Ints) -> float:
    """How far below its row's top a logit must lie to count as a mask, such as -1e9.

    Taken as a real logit, a mask would drag any slope fitted to smoothed labels to 0. So the line
    is drawn at 100 times the worst mistake or the usual winning margin, whichever is larger.
    """
    margins, mistakes = _margins_and_mistakes(z, y)
    usual_margin = np.quantile(margins, 0.5, method="lower")
    return 100 * float(max(mistakes.max(), usual_margin)) or np.inf


@by_row_blocks()
def _margins_and_mistakes(z: Floats, y: Ints) -> tuple[Floats, Floats]:
    top, second = row_top_two(z.astype(np.result_type(z, np.float32), copy=False))
    return top - second, top - row_pick(z, y)


def has_masks(z: Floats, gap: float) -> bool:
    """Whether some logit may be a mask: not all are finite and within `gap` of each other."""
    return not float(z.max()) - float(z.min()) < gap


def masked(z: Floats, gap: float) -> Floats:
    """The logits with -inf for each mask. Without masks, it is `z` itself."""
    if not has_masks(z, gap):
        return z
    return np.where(z < row_max(z).astype(np.float64) - gap, -np.inf, z)


def scaled(z: Floats, scale: Floats, bias: Floats) -> Floats:
    """scale * z + bias, where an infinite logit stays as it is."""
    with np.errstate(invalid="ignore"):
        scores = scale * z + bias
    np.copyto(scores, z, where=~np.isfinite(z))
    return scores


def log_odds_by_class(z: Floats) -> Iterator[tuple[int, Floats]]:
    """k and log(p_k / (1 - p_k)), exact even where p_k rounds to 1. Two classes need only k = 1."""
    if z.shape[1] == 2:
        yield 1, np.subtract(z[:, 1], z[:, 0], dtype=np.float64)
        return
    winner, top, lead = _winners(z)
    total = 1 + np.exp(-lead)  # of exp(z - top)
    for k in range(z.shape[1]):
        gap = z[:, k] - top
        # The total less a loser's weight is at least the winner's 1, so no digit is lost.
        others = np.maximum(total - np.exp(gap), 1)
        yield k, np.where(winner == k, lead, gap - np.log(others))


@by_row_blocks()
@np.errstate(divide="ignore", over="ignore")  # a winner without rivals has infinite log-odds
def _winners(z: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's top class, its logit and its log-odds."""
    winner, rest = z.argmax(axis=1), z.astype(np.float64)
    top = row_pick(rest, winner)
    rest[np.arange(len(z)), winner] = -np.inf
    second = np.nan_to_num(row_max(rest))
    return winner, top, top - (second + np.log(row_sum(np.exp(rest - second))))[:, 0]
