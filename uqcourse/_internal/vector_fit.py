"""The search behind `VectorScaling`. A `line` is (2, K): each class's scale and bias."""

import numpy as np

from uqcourse._internal import blocks, gaps, search
from uqcourse._internal.checks import Floats, Ints
from uqcourse._internal.threads import side_by_side
from uqcourse._internal.vector_loss import Loss

QUICK_STEPS, STEPS_PER_ROUND = 50, 100
SETBACK = 0.1  # a quick step may raise the loss by this much
LEAST_GAIN = 1e-11  # in a whole round
FLAT_SLOPE = 1e-7


def scale_and_bias(z: Floats, y: Ints, mask_gap: float, smoothing: float) -> tuple[Floats, Floats]:
    """Minimises the cross-entropy of softmax(scale * z + bias).

    A row's target is its label, but for a share `smoothing` spread evenly over its classes.
    A search is quick where the loss curves equally in every direction. So it starts from the best
    temperature, and measures the parameters in units that make that nearly so. A few steps
    downhill then settle most fits. The others go on to rounds of L-BFGS.
    """
    scale = np.full(z.shape[1], _inverse_temperature(z, y))
    with side_by_side(blocks.n_jobs(z.size // blocks.SHARED_VALUES)) as run_each:
        loss = Loss(z, y, mask_gap, smoothing, run_each)
        start = np.stack([np.where(loss.varies, scale, 0), scale * loss.centre])
        line, is_flat = _step_downhill(loss, start)
        scale, bias = line if is_flat else _search_in_rounds(loss, line)
    return scale, bias - bias.mean() - scale * loss.centre


def _inverse_temperature(z: Floats, y: Ints) -> float:
    top = blocks.row_maxima(z)
    label_gaps = np.subtract(top, z[np.arange(len(y)), y], dtype=np.float64)
    try:
        return 1 / gaps.temperature_that_expects(label_gaps, z, top) if label_gaps.any() else 0.0
    except ValueError:  # there is no best temperature
        return 0.0


@np.errstate(all="ignore")  # an overflow ends the steps
def _step_downhill(loss: Loss, line: Floats) -> tuple[Floats, bool]:
    """The best line seen, and whether the loss is flat there. Works in the logits' precision.

    The steps' sizes, from Barzilai and Borwein 1988, need only slopes. L-BFGS compares losses,
    and would stall on float32's rounding.
    """
    least, gradient = loss.value_and_gradient(line, loss.precision)
    best, travelled = line, np.inf
    for _ in range(QUICK_STEPS):
        if travelled > 1:  # the curvature has changed
            units, size, travelled = loss.even_units(line, loss.precision), 1.0, 0.0
            rounding = 2 * np.finfo(loss.precision).eps * _in_units(abs(units), abs(loss.targets))
        slope = _in_units(units, gradient)
        if (abs(slope) <= FLAT_SLOPE + rounding).all():
            return line, True
        # How far each class's scores would move. Its share grows with exp of that, so take the log.
        reach = size * np.hypot(*slope) * units[1, 1] + 1e-300
        move = -size * slope * np.log1p(reach) / reach
        line, travelled = _moved(line, units, move), travelled + np.log1p(reach).max()
        value, gradient = loss.value_and_gradient(line, loss.precision)
        if not -np.inf < value < least + SETBACK:
            break
        if value < least:
            best, least = line, value
        turn = _in_units(units, gradient) - slope
        size = np.vdot(move, turn) / np.vdot(turn, turn)
    return best, False


def _search_in_rounds(loss: Loss, line: Floats) -> Floats:
    value = np.inf
    for _ in range(search.MAX_STEPS // STEPS_PER_ROUND):
        line, new_value, steepest = _one_round(loss, line)
        if steepest <= FLAT_SLOPE or value - new_value < LEAST_GAIN:
            return line
        value = new_value
    raise ValueError(search.UNSETTLED)


def _one_round(loss: Loss, start: Floats) -> tuple[Floats, float, float]:
    """The new line, its loss and its steepest slope."""
    units = loss.even_units(start)

    def loss_and_slope(move: Floats) -> tuple[float, Floats]:
        value, gradient = loss.value_and_gradient(_moved(start, units, move))
        return value, _in_units(units, gradient).ravel()

    fit = search.descend(loss_and_slope, np.zeros(start.size), STEPS_PER_ROUND, FLAT_SLOPE)
    return _moved(start, units, fit.x), fit.fun, np.abs(fit.jac).max()


def _moved(line: Floats, units: Floats, move: Floats) -> Floats:
    return line + np.einsum("ijk,jk->ik", units, move.reshape(2, -1))


def _in_units(units: Floats, gradient: Floats) -> Floats:
    return np.einsum("ijk,ik->jk", units, gradient)
