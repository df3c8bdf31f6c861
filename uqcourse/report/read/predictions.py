"""A model's predictions in one form, whatever file or arrays they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from uqcourse._internal import blocks, checks
from uqcourse._internal.checks import Floats, Ints
from uqcourse.probabilities import softmax
from uqcourse.report.read.names import Categories
from uqcourse.report.read.sampling import Sampling

MAX_DECIMALS, TENTH = 6, 0.1
WIDEST_GAP_BELOW_ONE = 2.0**-8  # that of bfloat16
Selection = slice | Ints


@dataclass(frozen=True)
class Rounding:
    """How exactly the probabilities were written down."""

    step: float = 0.0  # every value is a multiple of this
    zeros: tuple[float, ...] = ()  # what a 0 stands for in a fit: one value, or one for each class
    below_one: float = 0.0  # how far under 1 a value may have been, if it is stored as 1
    only_certainties: bool = False  # every value is 0 or 1

    @property
    def allowance(self) -> float:
        """How far rounding may have moved a score. Tenths are more often votes than a rounding."""
        return 0.0 if self.step == TENTH else self.step / 2

    def without_zeros(self, probs: Floats) -> Floats:
        """(n, K) probabilities with each 0 replaced, and every other value as it was."""
        return np.where(probs == 0, np.array(self.zeros or 0, probs.dtype), probs)


def rounding_of(probs: Floats, a_member: Floats | None = None) -> Rounding:
    """Finds it in (N, K) or (N,) probabilities. An ensemble's mean hides its members' rounding."""
    if a_member is not None and (theirs := rounding_of(a_member)).allowance:
        return theirs

    def parts() -> Iterator[Floats]:
        return (probs[rows] for rows in blocks.row_blocks(len(probs), probs[0].size))

    if all(np.isin(part, (0, 1)).all() and part.any() for part in parts()):
        return Rounding(zeros=(1e-6,), only_certainties=True)
    # float16 holds three digits, and every one of its values looks rounded to more.
    for decimals in range(1, (3 if probs.itemsize == 2 else MAX_DECIMALS) + 1):
        if all(_is_rounded(part, decimals) for part in parts()):
            zero = half_step = 10.0**-decimals / 2
            if probs.ndim == 2:  # the zeros share what the rows lack of summing to 1
                lacking = len(probs) - probs.sum(dtype=np.float64)
                share = lacking / max(probs.size - np.count_nonzero(probs), 1)
                zero = float(np.clip(share, half_step / (probs.shape[1] - 1), half_step))
            return Rounding(10.0**-decimals, (zero,))
    if probs.min() > 0 and probs.max() < 1:
        return Rounding()
    smallest = min(part.min(where=part > 0, initial=1) for part in parts())
    largest = max(part.max(where=part < 1, initial=0) for part in parts())
    zero = max(float(smallest) / 2, 1e-44)
    below_one = min(1 - float(largest), WIDEST_GAP_BELOW_ONE) / 2
    # In one column, a 1 is a 0 for the other class.
    zeros = (below_one, zero) if probs.ndim == 1 else (zero,) * bool(probs.min() == 0)
    return Rounding(zeros=zeros, below_one=below_one if probs.max() >= 1 else 0.0)


def _is_rounded(block: Floats, decimals: int) -> bool:
    rounded = block.astype(np.float64).round(decimals).astype(block.dtype)
    # Whoever fills a column with 1 - p gets 0.09999999999999998 for a tenth.
    slack = 0 if block.itemsize == 2 else np.finfo(block.dtype).eps
    exact_zeros = np.array_equal(rounded == 0, block == 0)
    return exact_zeros and bool((np.abs(block - rounded) <= slack).all())


@dataclass(frozen=True)
class Members:
    """An ensemble, whose mean probabilities are the model."""

    values: Floats  # (M, N, K); or (M, N), about class 1
    are_logits: bool

    def probs(self, rows: Selection) -> Floats:
        """Each member's probabilities, (M, n, K)."""
        return as_probs(self.values[:, rows], self.are_logits, self.values.ndim == 2)

    def mean_probs(self) -> Floats:
        """The model's probabilities, in the shape of one member's values."""
        mean = np.empty(self.values.shape[1:])
        for rows in blocks.row_blocks(len(mean), self.values[:, 0].size):
            probs = self.probs(rows).mean(axis=0)
            mean[rows] = probs[:, 1] if mean.ndim == 1 else probs
        return mean


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """A model's outputs and the labels, with all that is known of how they were collected.

    If only the top label is known, this is a binary model whose class 1 is "it was right".
    """

    values: Floats  # (N, K); or (N,), about class 1
    are_logits: bool
    given_as: str  # the `kind` that the user gave
    labels: Ints = field(default_factory=lambda: np.zeros(0, int))
    class_names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the names of the table's columns that held the values
    event: int = 1  # the class that a binary model's verdict speaks of
    top_label_only: bool = False
    said: Categories | None = None  # the predicted and the true classes, if the file named both
    truth: Categories | None = None
    members: Members | None = None
    rounding: Rounding = Rounding()
    groups: Categories | None = None
    sampling: Sampling = field(default_factory=Sampling)
    possible_clusters: Mapping[str, Ints] = field(default_factory=dict)  # going by their names
    notes: tuple[str, ...] = ()  # how the input was read

    def __len__(self) -> int:
        return len(self.values)

    @property
    def one_column(self) -> bool:
        """Whether only class 1 was given."""
        return self.values.ndim == 1

    @property
    def n_classes(self) -> int:
        """The number of columns of `probs`."""
        return 2 if self.one_column else self.values.shape[1]

    @property
    def is_binary(self) -> bool:
        """Whether the model has two classes, and both probabilities are known."""
        return self.n_classes == 2 and not self.top_label_only

    @property
    def true_classes(self) -> Categories | None:
        """Each example's class by name, if that is known."""
        return self.truth if self.top_label_only else Categories(self.labels, self.class_names)

    def with_notes(self, *notes: str) -> "Predictions":
        """A copy that also says this about how it was read."""
        return replace(self, notes=(*self.notes, *notes))

    def with_clusters(self, clusters: Ints) -> "Predictions":
        """A copy in which examples that share a number in `clusters` are taken to be related."""
        if not clusters.any():
            raise ValueError("All the examples are in one cluster, which says nothing of others.")
        note = f"The verdict, intervals and repair allow for {clusters.max() + 1:,} clusters."
        return replace(self, sampling=replace(self.sampling, clusters=clusters)).with_notes(note)

    def probs(self, rows: Selection) -> Floats:
        """(n, K) probabilities in float64, as given: rounded rows may not sum to 1."""
        return as_probs(self.values[rows], self.are_logits, self.one_column)

    def logits(self, rows: Selection) -> Floats:
        """(n, K) logits for a calibrator. None is -inf because of rounding."""
        block = self.values[rows]
        if self.are_logits:
            return checks.class_logits(block)
        probs = self.probs(rows) if self.one_column else block
        probs = probs.astype(np.promote_types(probs.dtype, np.float32), copy=False)
        with np.errstate(divide="ignore"):
            return np.log(self.rounding.without_zeros(probs) if self.rounding.zeros else probs)


def as_probs(block: Floats, are_logits: bool, one_column: bool) -> Floats:
    """Probabilities in float64, with a column for each class."""
    if one_column:
        class_zero = np.zeros_like(block) if are_logits else np.maximum(1 - block.astype(float), 0)
        block = np.stack([class_zero, block], axis=-1)
    return softmax(block) if are_logits else np.minimum(block, 1, dtype=np.float64)


def normalised(probs: Floats) -> Floats:
    """Each row scaled to sum to 1. A flat row can round to all zeros, and is flat again."""
    sums = probs.sum(axis=-1, keepdims=True)
    return np.divide(probs, sums, out=np.full_like(probs, 1 / probs.shape[-1]), where=sums > 0)
