"""Checks arrays of predictions and labels, and makes `Predictions` of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uqcourse._internal import blocks, checks, frameworks
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.report.read import names
from uqcourse.report.read.names import Categories, listed
from uqcourse.report.read.predictions import Members, Predictions, Rounding, rounding_of

KINDS = ("probs", "logits", "logprobs", "confidence")
MAX_VALUES = 500_000_000
ROWS_INSPECTED = 2_000


def from_arrays(
    values: Any,
    labels: Any,
    kind: str,
    class_names: Iterable[Any] | None = None,
    headers: Sequence[str] = (),
) -> Predictions:
    """Labelled predictions. `headers` names the columns of `values`, if they came in a table."""
    checks.option(kind, "kind", KINDS)
    array = checks.floats(values, kind)
    if not isinstance(labels, Categories):
        array, labels = checks.unbatched(array, labels)
        labels = _one_label_each(array, labels, kind)
    require_within_limit(array.size)
    n_classes = 2 if array.ndim == 1 else max(array.shape[-1], 2)
    classes, numbers = _classes_and_numbers(labels, class_names, headers, n_classes, kind)
    order = names.column_order(headers, classes) if headers else None
    if order is not None and (order != np.arange(n_classes)).any():  # the names overrule a list
        array, headers = array[:, order], [headers[place] for place in order]
    data = unlabelled(array, kind)
    if len(data) < 2:
        raise ValueError("A report needs at least two examples, and says little under a hundred.")
    rounding = Rounding()
    if not data.are_logits:
        members = data.members.values[0] if data.members and kind == "probs" else None
        rounding = rounding_of(data.values, members)
    if rounding.allowance:
        data = data.with_notes(f"The probabilities are rounded to steps of {rounding.step:g}.")
    numbers, pair = checks.labels(numbers, len(data), n_classes), tuple(map(names.key, classes))
    event = 0 if pair[::-1] in names.BINARY_WORDS else 1
    if len(headers) == 2 and class_names is None and event and pair not in names.BINARY_WORDS:
        event = int(numbers.mean() <= 0.5)  # the rarer class, whatever the columns' order
    return replace(
        data,
        labels=numbers,
        class_names=tuple(classes),
        columns=tuple(headers),
        event=event,
        rounding=rounding,
    )


def _classes_and_numbers(
    labels: Any, given: Iterable[Any] | None, headers: Sequence[str], n_classes: int, kind: str
) -> tuple[list[str], Ints]:
    """The name of each class, and each label's place among them. Labels are matched by name."""
    numbers = [str(number) for number in range(n_classes)]
    if not isinstance(labels, Categories):
        if given is None and not headers and not frameworks.is_text(labels):
            return numbers, labels
        labels = Categories.of(labels)
    if given is not None:
        classes = [str(name) for name in given]
    elif len(headers) > 1:
        classes = names.classes_of_columns(headers, labels.names)
    elif headers and not headers[0].isdecimal() and kind != "confidence":  # pandas numbers from 0
        classes = names.classes_of_one_column(headers[0], labels.names)
    else:
        classes = numbers
    if len(classes) != n_classes:
        raise ValueError(f"There are {n_classes} classes, but {len(classes)} class names.")
    # A list of words that the user gave for labels 0, 1, ... says what each of those numbers means.
    are_words = not any(names.WHOLE_NUMBER.fullmatch(names.key(name)) for name in classes)
    if given is not None and are_words and names.are_among(labels.names, numbers):
        return classes, names.class_numbers(labels, numbers)
    return classes, names.class_numbers(labels, classes)


def _one_label_each(array: Floats, labels: NDArray[Any], kind: str) -> NDArray[Any]:
    labels_each = len([size for size in labels.shape[1:] if size > 1])
    if array.ndim > 3 or labels_each > 1:
        raise ValueError(
            f"Predictions of shape {array.shape} with labels of shape {labels.shape} look like "
            "segmentation, which the report does not audit: it takes one label for each example."
        )
    if array.ndim == 3 and labels_each == 1 and labels.shape == array.shape[:2]:
        raise ValueError(
            f"Labels of shape {labels.shape} look like one for each token. Drop the padding, make "
            "each token a row, and name its sentence as the row's cluster."
        )
    if array.ndim == 0 or (kind == "confidence" and array.shape[1:] not in [(), (1,)]):
        allowed = "(N,)" if kind == "confidence" else "(N,), (N, K) or (M, N, K)"
        raise ValueError(f"{kind} must have shape {allowed}; got {array.shape}.")
    if labels_each == 1 and np.isin(labels, (0, 1)).all():
        if (labels.sum(axis=1) != 1).any():
            raise ValueError(names.MULTI_LABEL)
        return labels.argmax(axis=1)
    return labels


def unlabelled(array: Floats, kind: str, step: float | None = None) -> Predictions:
    """The model's side alone. `step` is that of the rounding, if it is already known."""
    is_ensemble, one_column = array.ndim == 3, array.ndim == 1 or array.shape[-1] == 1
    rows = array.reshape(-1) if one_column else array.reshape(-1, array.shape[-1])
    require_kind(rows, kind, step)
    if one_column:
        array = rows.reshape(array.shape[:2] if is_ensemble else -1)
    # Log-probabilities of all the classes are logits. Those of one class are not its log-odds.
    are_logits = kind == "logits" or (kind == "logprobs" and not one_column)
    if kind == "logprobs" and one_column:
        array = np.exp(array, dtype=np.float64)
    members = Members(array, are_logits) if is_ensemble else None
    return Predictions(
        values=members.mean_probs() if members else array,
        are_logits=are_logits and not members,
        given_as=kind,
        top_label_only=kind == "confidence",
        members=members,
        notes=(f"The model is the mean of {len(array)} members' probabilities.",) * is_ensemble,
    )


def with_sampling(
    data: Predictions, group: Any = None, cluster: Any = None, weight: Any = None
) -> Predictions:
    """Adds each example's group, cluster and weight, where they are given."""
    if group is not None:
        given = _one_name_each(group, len(data), "groups")
        data = replace(data, groups=(merged := given.merged()))
        others = [name for name in given.names if name.strip() not in merged.names]
        if others:
            data = data.with_notes(f"These are other spellings of a group: {listed(others)}.")
    if cluster is not None:
        data = data.with_clusters(_one_name_each(cluster, len(data), "clusters").codes)
    if weight is None:
        return data
    weights = checks.finite(weight, "The weights", {1: "(N,)"}).astype(np.float64)
    if len(weights) != len(data) or weights.min() < 0 or np.count_nonzero(weights) < 2:
        raise ValueError(f"Each of {len(data)} examples needs a weight of 0 or more, not all 0.")
    if np.ptp(weights) == 0:
        return data
    by_label = Categories.of(weights).is_fixed_by(data.labels)
    sampling = replace(data.sampling, weights=weights / weights.mean(), weighted_by_label=by_label)
    note = "The scores, the verdict and the repair are weighted, with weights that average 1."
    return replace(data, sampling=sampling).with_notes(note)


def _one_name_each(values: Any, n_rows: int, what: str) -> Categories:
    column = values if isinstance(values, Categories) else Categories.of(values)
    if len(column.codes) != n_rows:
        raise ValueError(f"{what} must have one value for each of the {n_rows} examples.")
    return column


def require_within_limit(n_values: int) -> None:
    """Refuses an input that is too large, before it is loaded."""
    if n_values > MAX_VALUES:
        raise ValueError(
            f"{n_values:,} values is over the limit of {MAX_VALUES:,}. "
            "A random sample of the rows will give the same picture."
        )


def require_kind(values: Floats, kind: str, step: float | None = None) -> None:
    """Refuses (N, K) or (N,) values that are not what `kind` says."""
    if kind in ("probs", "confidence"):
        rounding = (rounding_of(values).step if step is None else step) / 2
        for rows in blocks.row_blocks(len(values), values[0].size):
            bad = ~_are_probabilities(values[rows], rounding)
            if bad.any():
                row, sample = rows.start + int(bad.argmax()), values[:ROWS_INSPECTED]
                shown = np.array2string(values[row], precision=4, threshold=8, suppress_small=True)
                problem = f"Row {row + 1} of the data does not hold probabilities: {shown}."
                raise ValueError(f"{problem} {_remedy(sample, rounding, kind)}")
        return
    tops = values if values.ndim == 1 else blocks.row_max(values)[:, 0]
    if kind == "logprobs" and values.ndim == 1:
        tops = np.maximum(tops, -1)  # -inf is a probability of 0
    if checks.largest_logits(tops).max() > 1e-6 and kind == "logprobs":
        raise ValueError(f"A log-probability cannot be above 0; found {tops.max():.4g}.")
    try:  # a few new log-odds can all lie between 0 and 1 by chance
        if step is None or values.size >= checks.TELLING_VALUES or values.ndim == 2:
            checks.not_probabilities(values)
    except ValueError:
        raise ValueError(f"These are probabilities, not {kind}. Use {_option('probs')}.") from None


def _are_probabilities(block: Floats, rounding: float) -> Bools:
    in_range = (block >= 0) & (block <= 1 + 1e-6)
    if block.ndim == 1:
        return in_range
    # Past a few steps, rounding errors cancel; zeros only ever lose mass.
    slack = checks.SUM_TOLERANCE + rounding * min(block.shape[1], 4 * block.shape[1] ** 0.5)
    with np.errstate(invalid="ignore"):
        excess = block.sum(axis=1, dtype=np.float64) - 1
    lost_in_zeros = rounding * (block == 0).sum(axis=1) if rounding else 0
    return in_range.all(axis=1) & (excess <= slack) & (-excess <= slack + lost_in_zeros)


def _remedy(sample: Floats, rounding: float, kind: str) -> str:
    """Calling anything logits makes the error go away, so that is advised only if it can be so."""
    if np.isnan(sample).any() or _are_probabilities(sample, rounding).mean() > 0.9:
        return "Fix or delete such rows."
    in_range = ((sample >= 0) & (sample <= 1 + 1e-6)).all(axis=0)
    if np.all(in_range) or (np.any(in_range) and len(sample) > 10):
        return (
            "List the columns that are classes in --columns, with none missing. If each column is "
            "a yes-or-no question, the model is multi-label, which the report does not audit."
        )
    sums = sample.sum(axis=1) if sample.ndim == 2 else np.ones(1)
    if sample.min() >= 0 and np.allclose(sums, np.median(sums), rtol=0.03):
        return "If they are percentages or votes, divide them by the most that is possible."
    if kind == "confidence":
        return "A confidence is a probability. Take the exponential of log-probabilities."
    if sample.ndim == 1 and sample.max() <= 0:
        return f"If they are log(p), use {_option('logprobs')}; if log-odds, {_option('logits')}."
    return f"If they are the numbers that go into a softmax or a sigmoid, use {_option('logits')}."


def _option(kind: str) -> str:
    return f'--values {kind} (in Python, kind="{kind}")'
