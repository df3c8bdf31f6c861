"""Input checks. Each returns a clean array, or raises a ValueError with the cause and remedy."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import frameworks, names

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A number repeats its draws on every call, a generator moves on, and None draws afresh.
Seed = int | np.random.Generator | None

# Rows of float16 or bfloat16 probabilities miss 1 by up to 0.004.
SUM_TOLERANCE = 0.01
ORDER = "Predictions come first, labels second."
# Fewer true logits than this could look like probabilities by chance.
TELLING_VALUES = 20
PADDING = -100
PADDING_REMEDY = (
    "A label of -100 marks padding in PyTorch and transformers. Drop those rows first: "
    "keep = labels != -100, and then logits[keep] and labels[keep]."
)


def numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """Read a non-empty array of real numbers."""
    if type(values) is np.ndarray and values.dtype.kind in "biuf" and values.size:
        return values
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; drop or fill them first.")
    try:
        array = frameworks.as_array(values)
        if array.dtype.kind == "O" and not frameworks.is_text(array):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if frameworks.is_text(array):
        raise ValueError(
            f"{name} must hold real numbers, but has text. Text labels become numbers with "
            "uq.class_numbers(labels, class_names)."
        )
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers; got values of type {array.dtype}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape}); at least one row is needed.")
    return array


def floats(values: ArrayLike, name: str, shapes: dict[int, str] | None = None) -> Floats:
    """Read floats in the caller's precision. `shapes` describes each allowed ndim."""
    array = numbers(values, name)
    if shapes and max(shapes) == 1 and array.ndim > 1 and array.shape[-1] == 1:
        array = array[..., 0]  # a single column
    if shapes and array.ndim == max(shapes) + 1 and frameworks.is_list_of_arrays(values):
        array = np.concatenate(array)  # batches of equal size
    if shapes and array.ndim not in shapes:
        allowed = " or ".join(shapes.values())
        raise ValueError(f"{name} must have shape {allowed}; got {array.shape}.")
    return array if array.dtype.char in "efd" and array.dtype.isnative else array.astype(np.float64)


def finite(values: ArrayLike, name: str, shapes: dict[int, str] | None = None) -> Floats:
    """Read `floats`, and refuse NaN and infinity."""
    array = floats(values, name, shapes)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity; drop or repair those rows.")
    return array


def features(X: ArrayLike, name: str = "X", width: int | None = None) -> Floats:
    """Read (N, D) finite inputs, which must have the `width` that a model was fitted on."""
    array = finite(X, name, {2: "(N, D)"})
    if width not in (None, array.shape[1]):
        raise ValueError(f"{name} needs shape (N, {width}), even for one row; got {array.shape}.")
    return array


def targets(values: ArrayLike, name: str, n_rows: int | None = None) -> Floats:
    """Read one finite number for each of `n_rows` examples, as float64."""
    array = finite(values, name, {1: "(N,)"})
    if n_rows not in (None, len(array)):
        raise ValueError(f"Lengths differ: there are {n_rows} rows but {name} has {len(array)}.")
    return array.astype(np.float64, copy=False)


def labels(values: ArrayLike, n_rows: int, n_classes: int | None, name: str = "labels") -> Ints:
    """Read one class number for each of `n_rows` examples."""
    array = numbers(values, name)
    low, high = extremes(array)
    if low == PADDING:
        raise ValueError(PADDING_REMEDY)
    is_batched = frameworks.is_list_of_arrays(values) and array.size == n_rows
    if is_batched or array.shape[1:] == (1,):
        array = array.ravel()
    if array.ndim != 1:
        raise ValueError(
            f"{name} must have shape (N,), one class number a row; got {array.shape}. "
            f"{_label_remedy(array)}"
        )
    if len(array) != n_rows:
        raise ValueError(f"Lengths differ: there are {n_rows} rows but {name} has {len(array)}.")
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            raise ValueError(f"{name} contains NaN or infinity; drop those rows.")
        if (array != np.rint(array)).any():
            raise ValueError(f"{name} must be whole numbers, but has fractions. {ORDER}")
    if low < 0 or high >= (2**31 if n_classes is None else n_classes):
        allowed = "classes numbered from 0" if n_classes is None else f"0 to {n_classes - 1}"
        raise ValueError(f"{name} out of range: found {low:.0f} to {high:.0f}, expected {allowed}.")
    return array.astype(np.intp, copy=False)


def _label_remedy(array: NDArray[Any]) -> str:
    if array.ndim == 0:
        return "Put a single label in a list."
    if array.ndim == 2 and np.isin(array, (0, 1)).all():
        if (array.sum(axis=1) == 1).all():
            return "For one-hot labels use .argmax(axis=1)."
        return "These rows are multi-label: score each column as a binary model of its own."
    return ORDER


def predictions(values: ArrayLike, name: str = "probs") -> Floats:
    """Read (N, K) predictions, or a binary model's (N,)."""
    array = floats(values, name, {1: "(N,)", 2: "(N, K)"})
    return array[:, 0] if array.shape[1:] == (1,) else array


def member_probs(values: ArrayLike, name: str = "member_probs") -> Floats:
    """Read an ensemble's (M, N, K) probabilities."""
    return floats(values, name, {3: "(M, N, K): members, rows, classes, as from sample_proba(X)"})


def logit_rows(values: ArrayLike, name: str) -> Floats:
    """Read logits that have two or more classes on their last axis."""
    z = floats(values, name)
    if z.ndim == 0 or z.shape[-1] < 2:
        raise ValueError(
            f"{name} needs two or more classes on its last axis; got {z.shape}. "
            "For a binary model's single logit, use scipy.special.expit."
        )
    return z


def like_fitted(
    values: Any, name: str, fitted_row: tuple[int, ...], columns: names.Names, classes: Any = None
) -> Floats:
    """Read new predictions, with the fitted classes in order. A row is (K,), or () if binary."""
    classes = np.arange(fitted_row[0] if fitted_row else 2) if classes is None else classes
    if columns is None and (named := names.classes_of_columns(values, classes)):
        if len(named) != len(classes):
            raise ValueError(f"Fitted on {len(classes)} classes, but got {names.listed(named)}.")
        columns = [values.columns[k] for k in names.class_numbers(classes, named)]
    new = predictions(names.in_order(values, columns), name)
    if new.shape[1:] == fitted_row:
        return new
    if new.shape == fitted_row:
        raise ValueError(
            f"{name} has shape {new.shape}, which looks like one row without its batch axis. "
            f"Pass it as {name}[None], with shape (1, {len(new)})."
        )
    if {new.shape[1:], fitted_row} != {(), (2,)}:  # the two forms of a binary model
        expected = f"(N, {fitted_row[0]})" if fitted_row else "(N,)"
        raise ValueError(f"Fitted on shape {expected}, but {name} has shape {new.shape}.")
    return new


def labelled(values: ArrayLike, truth: ArrayLike, name: str = "probs") -> tuple[Floats, Ints]:
    """Read predictions and their labels. The predictions' values are left to the caller."""
    if isinstance(truth, list | tuple) and frameworks.is_list_of_arrays(truth):
        values, truth = unbatched(floats(values, name), truth)
    if getattr(truth, "ndim", 1) > 1 and (frameworks.as_array(truth) == PADDING).any():
        raise ValueError(PADDING_REMEDY)
    array = predictions(values, name)
    can_match = hasattr(values, "columns") and np.ndim(truth) and np.size(truth) == len(array)
    if can_match and (classes := names.classes_of_columns(values, truth)):
        truth = names.class_numbers(truth, classes)
    return array, labels(truth, len(array), 2 if array.ndim == 1 else array.shape[1])


def unbatched(values: Floats, truth: ArrayLike) -> tuple[Floats, NDArray[Any]]:
    """Join lists of equal batches, which the labels' shape tells from one more axis."""
    array = frameworks.as_array(truth)
    if not frameworks.is_list_of_arrays(truth):
        return values, array
    if values.shape[:2] != array.shape[:2]:  # the predictions are already joined
        return values, array.ravel() if array.size == len(values) else array
    is_one_hot_row = values.ndim == 2 and np.allclose(values.sum(axis=1), 1, atol=SUM_TOLERANCE)
    if array.ndim == 1 or is_one_hot_row:
        return values, array
    return np.concatenate(values), array.ravel()


def probabilities(values: ArrayLike, rows: bool = True) -> Floats:
    """Check that values lie in [0, 1] and, if `rows`, sum to about 1. Gives at least float32."""
    given = np.atleast_1d(values)
    p = given.astype(np.result_type(given, np.float32), copy=False)
    # Read as unsigned integers, NaN and negative values rank above 1, so one pass finds them all.
    if p.view(f"u{p.itemsize}").max() > p.dtype.type(1).view(f"u{p.itemsize}"):
        low, high = extremes(p)
        if np.isnan(low):
            raise ValueError("The probabilities contain NaN; drop or repair those rows.")
        if low < 0 or high > 1 + 1e-6:
            raise ValueError(
                f"Probabilities must lie in [0, 1]; found {low if low < 0 else high:.7g}. "
                f"{_range_remedy(p)} {ORDER}"
            )
    if rows and not (sums_to_one(p) or _summed_to_one_before_rounding(given, (2, 3, 4))):
        worst = max(extremes(p.sum(axis=-1, dtype=np.float64)), key=lambda s: abs(s - 1))
        raise ValueError(
            f"Each row of probabilities must sum to 1; one sums to {worst:.4g}. Give a column for "
            "every class, rounded to no fewer than two decimals. A sigmoid for each class is "
            "multi-label: score each column as a binary model of its own."
        )
    return p


def two_columns(p: Floats) -> Floats:
    """Turn a binary model's (N,) probabilities into (N, 2)."""
    if p.ndim == 2:
        return p
    p = probabilities(p, rows=False).astype(np.float64)  # or 1 - p may round to 1
    return np.stack([np.maximum(1 - p, 0), p], axis=1)


def sums_to_one(probs: Floats) -> bool:
    """Whether every row sums to 1, within the tolerance."""
    low, high = extremes(probs @ np.ones(probs.shape[-1], "d" if probs.itemsize == 8 else "f"))
    return low >= 1 - SUM_TOLERANCE and high <= 1 + SUM_TOLERANCE


def _summed_to_one_before_rounding(probs: Floats, decimals: tuple[int, ...]) -> bool:
    """Whether the values have only so many decimals, and that explains their rows' sums."""
    values, precision = probs.astype(np.float64), max(float(np.finfo(probs.dtype).eps), 1e-7)
    for places in decimals:
        if np.allclose(values, values.round(places), rtol=precision, atol=0):
            half_step = 0.5 * 10.0**-places
            least = np.maximum(values - half_step, 0).sum(axis=-1)
            most = (values + half_step).sum(axis=-1)
            could_be_one = (least <= 1 + SUM_TOLERANCE) & (most >= 1 - SUM_TOLERANCE)
            return bool(np.all(could_be_one & values.any(axis=-1)))
    return False


def extremes(values: NDArray[Any]) -> tuple[float, float]:
    """min and max, with a third of their overhead on small arrays."""
    return values.item(values.argmin()), values.item(values.argmax())


def _range_remedy(values: Floats) -> str:
    if values.min() >= 0:
        return "Divide percentages by 100, and counts by their total; only logits need a softmax."
    if values.min() > -1e-3 and values.max() <= 1 + 1e-3:
        return "If that is a rounding error, clip the values."
    if values.ndim > 1:
        return "If these are logits or log-probabilities, apply uq.softmax first."
    return (
        "Apply scipy.special.expit to a binary model's log-odds, np.exp to log-probabilities, "
        "and uq.softmax only to the logits of a single row."
    )


def not_probabilities(logits: Floats) -> Floats:
    """Refuses (N,) or (N, K) "logits" that are plainly probabilities."""
    if logits.ndim == 1:
        low, high = extremes(logits)
        if 0 <= low < high <= 1:
            raise ValueError(
                "logits lies wholly in [0, 1], so it seems to hold probabilities p. Make a "
                'calibrator with kind="probs", or pass np.log(np.c_[1 - p, p]). '
                "If these really are log-odds s, pass np.c_[0 * s, s]."
            )
    elif _are_probability_rows(logits):
        raise ValueError(
            "logits holds probabilities: its rows lie in [0, 1] and sum to 1. "
            'Make a calibrator with kind="probs", or pass the logits or np.log(probs).'
        )
    return logits


def _are_probability_rows(values: Floats) -> bool:
    for part in (values[0], values):  # the first row alone clears nearly all true logits
        low, high = extremes(part)
        if not (low >= 0 and high <= 1 + 1e-6):
            return False
    if values.size >= TELLING_VALUES:
        return sums_to_one(values) or _summed_to_one_before_rounding(values, (1, 2, 3, 4))
    # A few rows must sum to 1 exactly, and not be typed examples such as [[1, 0]].
    sums = values.sum(axis=1, dtype=np.float64)
    return bool(np.allclose(sums, 1, rtol=0, atol=1e-6) and not np.isin(values, (0, 1)).all())


def class_logits(logits: Floats) -> Floats:
    """A binary model's (N,) log-odds become two columns."""
    return np.stack([np.zeros_like(logits), logits], axis=1) if logits.ndim == 1 else logits


def largest_logits(top: Floats) -> Floats:
    """Check logits by their rows' maxima, which reveal every fault that a row can have."""
    if np.isfinite(top).all():
        return top
    if np.isnan(top).any():
        raise ValueError("logits contains NaN; drop or repair those rows.")
    raise ValueError("logits has +inf, or a row that is all -inf. Only masked classes may be -inf.")


def scored(scores: ArrayLike, outcomes: ArrayLike, called: tuple[str, str]) -> tuple[Floats, Bools]:
    """Read a score and a true-or-false outcome for each example."""
    array = floats(scores, called[0], {1: "(N,)"})
    if np.isnan(array).any():
        raise ValueError(f"{called[0]} contains NaN; drop or repair those rows.")
    return array, labels(outcomes, len(array), 2, called[1]).astype(bool)


def count(value: object, name: str, least: int = 1, most: int = 10**9) -> int:
    """Check a whole number in a range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}; got {value!r}.")
    return int(value)


def between(value: object, name: str, low: float, high: float, from_low: bool = False) -> float:
    """Check a number in an open range, which includes its lower end if `from_low`."""
    if not (isinstance(value, Real) and (low < float(value) < high or (from_low and value == low))):
        span = f"{'[' if from_low else '('}{low}, {high})"
        raise ValueError(f"{name} must be a number in {span}; got {value!r}.")
    return float(value)


def option(value: str, name: str, options: Collection[str]) -> str:
    """Check that a value is one of the `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return value
