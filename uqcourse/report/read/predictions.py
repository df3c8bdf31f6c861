"""A model's predictions in one form, whatever file or arrays they came from."""

from dataclasses import dataclass, field, replace

import numpy as np

from uqcourse._internal.checks import Floats, Ints
from uqcourse.probabilities import softmax
from uqcourse.report.read.categories import Categories
from uqcourse.report.read.design import Design
from uqcourse.report.read.rounding import Rounding

Selection = slice | Ints


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """If only the top label is known, this is a binary model whose class 1 is "it was right"."""

    values: Floats  # (N, K); or (N,), about class 1
    are_logits: bool
    labels: Ints
    class_names: tuple[str, ...]
    given_as: str  # the `kind` that the user gave
    columns: tuple[str, ...] = ()  # the names of the table's columns that held the values
    event: int = 1  # the class that a binary model's verdict speaks of
    top_label_only: bool = False
    said: Categories | None = None  # the predicted and the true classes, if the file named both
    truth: Categories | None = None
    members: "Members | None" = None
    rounding: Rounding = field(default_factory=Rounding)
    groups: Categories | None = None
    design: Design = field(default_factory=Design)
    notes: tuple[str, ...] = ()  # how the input was read

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def one_column(self) -> bool:
        return self.values.ndim == 1

    @property
    def n_classes(self) -> int:
        return 2 if self.one_column else self.values.shape[1]

    @property
    def is_binary(self) -> bool:
        return self.n_classes == 2 and not self.top_label_only

    @property
    def true_classes(self) -> Categories | None:
        return self.truth if self.top_label_only else Categories(self.labels, self.class_names)

    def with_notes(self, *notes: str) -> "Predictions":
        return replace(self, notes=(*self.notes, *notes))

    def with_first_notes(self, *notes: str) -> "Predictions":
        return replace(self, notes=(*notes, *self.notes))

    def probs(self, rows: Selection) -> Floats:
        """(n, K) in float64, as given: rounded rows may not sum to 1."""
        return as_probs(self.values[rows], self.are_logits, self.one_column)

    def normalised(self, rows: Selection) -> Floats:
        return self.probs(rows) if self.are_logits else normalised(self.probs(rows))

    def logits(self, rows: Selection) -> Floats:
        """(n, K), for fitting: a probability of 0 is raised to the floor."""
        block = self.values[rows]
        if self.are_logits:
            return np.stack([np.zeros_like(block), block], axis=1) if self.one_column else block
        if self.one_column:
            block = self.probs(rows)
        precision = np.promote_types(block.dtype, np.float32)
        raised = np.maximum(block, np.float64(self.rounding.floor), dtype=precision)
        with np.errstate(divide="ignore"):
            return np.log(raised, out=raised)


@dataclass(frozen=True)
class Members:
    """An ensemble, whose mean probabilities are the model."""

    values: Floats  # (M, N, K); or (M, N), about class 1
    are_logits: bool

    def probs(self, rows: Selection) -> Floats:
        return as_probs(self.values[:, rows], self.are_logits, self.values.ndim == 2)


def as_probs(block: Floats, are_logits: bool, one_column: bool) -> Floats:
    block = block.astype(np.float64, copy=False)
    if one_column:
        class_zero = np.zeros_like(block) if are_logits else 1 - block
        block = np.stack([class_zero, block], axis=-1)
    return softmax(block) if are_logits else np.minimum(block, 1)


def normalised(probs: Floats) -> Floats:
    sums = probs.sum(axis=-1, keepdims=True)
    flat = np.full_like(probs, 1 / probs.shape[-1])  # a flat row can round to all zeros
    return np.divide(probs, sums, out=flat, where=sums > 0)
