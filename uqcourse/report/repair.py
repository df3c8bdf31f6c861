"""What an audit hands over to be shipped: a calibrator, with thresholds and sets made for it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import checks, frameworks
from uqcourse._internal.checks import Bools, Floats, Seed
from uqcourse.conformal import draws, sets_from_cutoff
from uqcourse.report import calibrators
from uqcourse.report.read import names
from uqcourse.report.read.arrays import KINDS, unlabelled
from uqcourse.report.read.predictions import Predictions, Rounding, Selection, normalised

FORMAT = 2  # it only adds fields to format 1
MAX_FILE_BYTES = 50_000_000
METHODS = ("lac", "aps")


@dataclass(frozen=True, kw_only=True)
class Form:
    """The kind, shape and names of a model's outputs. It is stored in a repair."""

    kind: str
    class_names: Sequence[str]
    one_column: bool
    top_label_only: bool
    members: int  # 0 unless the model is an ensemble
    step: float  # to which probabilities may be rounded
    columns: Sequence[str] = field(default_factory=list)  # their names, if they came in a table
    zeros: Sequence[float] = field(default_factory=list)  # what a calibrator takes a 0 for
    floor: float = 0.0  # a repair of format 1 was fitted with every probability raised to this

    def __post_init__(self) -> None:
        checks.option(self.kind, "kind", KINDS)
        checks.count(len(self.class_names), "The number of classes", least=2)
        checks.count(self.members, "members", least=0)
        for value in (self.step, self.floor, *self.zeros):
            checks.between(value, "Each of step, floor and zeros", 0, 1, from_low=True)

    @classmethod
    def of(cls, data: Predictions) -> "Form":
        """The form of audited predictions."""
        return cls(
            kind=data.given_as,
            class_names=list(data.class_names),
            one_column=data.one_column,
            top_label_only=data.top_label_only,
            members=len(data.members.values) if data.members else 0,
            step=data.rounding.step,
            columns=list(data.columns),
            zeros=list(data.rounding.zeros),
        )

    def read(self, predictions: ArrayLike) -> Predictions:
        """Checks that new predictions have this form."""
        array = given = checks.floats(self._by_name(predictions), self.kind)
        width = 1 if self.one_column else len(self.class_names)
        if array.ndim == 3 and not self.members and frameworks.is_list_of_arrays(predictions):
            array = np.concatenate(array)
        if self.one_column and array.ndim < (3 if self.members else 2):
            array = array[..., None]
        if array.ndim == (2 if self.members else 1):  # one row without its batch axis
            array = array[..., None, :]
        leading = (self.members,) if self.members else ()
        if array.shape[:-2] != leading or array.shape[-1:] != (width,):
            expected = ", ".join(map(str, (*leading, "N", width)))
            raise ValueError(f"Expected {self.kind} of shape ({expected}); got {given.shape}.")
        data = unlabelled(array, self.kind, self.step)
        return replace(data, rounding=Rounding(zeros=tuple(self.zeros)))

    def logits(self, data: Predictions, rows: Selection) -> Floats:
        """(n, K) logits. A 0 that the audit never met gives no certainty that cannot be moved."""
        logits = data.logits(rows)
        least = self.floor or np.finfo(logits.dtype).smallest_subnormal
        return logits if data.are_logits else np.maximum(logits, float(np.log(least)))

    def _by_name(self, table: Any) -> Any:
        """Of a DataFrame, a Series or a dict, the audit's columns in the audit's order."""
        if not hasattr(table, "keys"):
            return table
        is_series = getattr(table, "ndim", 2) == 1
        if self.one_column and is_series and not any(name in table for name in self.columns):
            if table.name is None:
                return table
            table = {table.name: table}  # one column of many examples, and not one example's row
        keys = {str(key): key for key in table.keys()}  # noqa: SIM118 (a Series yields values)
        found = list(keys)
        if self.columns and set(self.columns) <= set(found):
            return np.transpose([table[keys[name]] for name in self.columns])
        if self.one_column:
            about = names.class_named_by(found[0], self.class_names) if found else None
            if not self.columns and len(found) == 1 and about != self.class_names[0]:
                return table[keys[found[0]]]
        elif (order := names.column_order(found, self.class_names)) is not None:
            return np.transpose([table[keys[found[place]]] for place in order])
        wanted = self.columns or self.class_names[self.one_column :]
        raise ValueError(
            f"The repair needs the columns {names.listed(wanted)}, but got {names.listed(found)}. "
            "Rename them, or pass a numpy array with its columns in that order."
        )


@dataclass(frozen=True, kw_only=True)
class Repair:
    """Turns a model's outputs into calibrated probabilities and decisions.

    Each method takes new predictions in the form that the audit took, one example or many.
    """

    form: Form
    calibrator: str
    parameters: calibrators.Parameters
    # By target risk: the least confidence to answer at, or None for "never".
    thresholds: dict[str, float | None] = field(default_factory=dict)
    abstains_by: str = "calibrated"  # which confidence that is; or the model's "original" one
    # By method and alpha: the least fit of a label in a set, or None for "every label".
    cutoffs: dict[str, dict[str, float | None]] = field(default_factory=dict)
    class_cutoffs: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)

    @property
    def class_names(self) -> list[str]:
        """The classes, in the order of the columns of `predict_proba` and `predict_sets`."""
        return list(self.form.class_names)

    def predict_proba(self, predictions: ArrayLike) -> Floats:
        """(N, K) calibrated probabilities; or, if only the top label was audited, (N,) for it."""
        probs = self.calibrated(self.form.read(predictions), slice(None))
        return probs[:, 1] if self.form.top_label_only else probs

    def should_answer(self, predictions: ArrayLike, target_risk: float = 0.05) -> Bools:
        """(N,): where to give the most probable class of `predict_proba`, and not abstain.

        With 95% confidence, the error rate of those answers is at most `target_risk`.
        """
        threshold = _stored(self.thresholds, target_risk, "target_risk")
        data, rows = self.form.read(predictions), slice(None)
        probs = data.probs(rows) if self.abstains_by == "original" else self.calibrated(data, rows)
        confidence = probs[:, 1] if self.form.top_label_only else probs.max(axis=1)
        return confidence >= (np.inf if threshold is None else threshold)

    def predict_sets(
        self,
        predictions: ArrayLike,
        alpha: float = 0.1,
        method: str = "lac",
        seed: Seed = None,
        *,
        class_conditional: bool = False,
    ) -> Bools:
        """(N, K): sets that hold the true class with probability 1 - alpha, on average.

        With `class_conditional`, that holds for each true class, however rare it is.
        """
        probs, method = self._all(predictions), checks.option(method, "method", METHODS)
        least_fit = self.least_fit(method, alpha, class_conditional)
        return sets_from_cutoff(probs, draws(len(probs), method, seed), cutoff=least_fit)

    def decide(self, predictions: ArrayLike, costs: Any) -> NDArray[Any]:
        """(N,): the action with the lowest expected cost, under the calibrated probabilities.

        `costs` has a row for each true class and a column for each action. As an array, its rows
        follow `class_names`, and actions are numbered. As `{action: {class: cost}}` or a DataFrame,
        classes are matched by name, and actions come back by name.
        """
        actions = list(costs) if hasattr(costs, "keys") else None
        if actions is not None:
            costs = np.transpose([self._by_class(costs[action], action) for action in actions])
        cost = checks.finite(costs, "costs", {2: "(K, actions)"})
        probs = self._all(predictions)
        if len(cost) != probs.shape[1]:
            raise ValueError(f"costs needs a row for each class: {names.listed(self.class_names)}.")
        cheapest = (probs @ cost).argmin(axis=1)
        return cheapest if actions is None else np.array(actions)[cheapest]

    def to_json(self, indent: int | None = 1) -> str:
        """The text that `save` writes."""
        stored = {"uqcourse_repair": FORMAT, **asdict(self)}
        return json.dumps(stored, indent=indent, allow_nan=False)

    def save(self, path: str | Path) -> None:
        """Writes a JSON file, which holds no code and none of the audited examples."""
        Path(path).write_text(self.to_json() + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> "Repair":
        """Reads a file that this release, or an earlier one, has saved."""
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"{path} is not a repair: it is over {MAX_FILE_BYTES // 10**6} MB.")
        try:
            return cls.from_json(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> "Repair":
        """Reads the text of a saved repair."""
        try:
            stored = json.loads(text)
            version = stored.pop("uqcourse_repair")
            if version in (1, FORMAT):
                return cls(**stored | {"form": Form(**stored["form"])})._checked()
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"This is not a repair, or it is damaged: {cause}") from None
        raise ValueError(f"This repair has format {version!r}, which needs a newer uqcourse.")

    def calibrated(self, data: Predictions, rows: Selection) -> Floats:
        """(n, K) probabilities for predictions that are already read. The audit uses this too."""
        if self.calibrator == calibrators.NONE and not self.form.floor:
            return data.probs(rows) if data.are_logits else normalised(data.probs(rows))
        return calibrators.APPLY[self.calibrator](self.form.logits(data, rows), **self.parameters)

    def _all(self, predictions: ArrayLike) -> Floats:
        if self.form.top_label_only:
            raise ValueError("This needs every class's probability, and the audit had only one.")
        return self.predict_proba(predictions)

    def least_fit(self, method: str, alpha: float, class_conditional: bool) -> Floats:
        """The cutoff that a label must reach to be in a set: one value, or one for each class."""
        by_method: dict[str, Any] = self.class_cutoffs if class_conditional else self.cutoffs
        cutoffs = _stored(by_method.get(method, {}), alpha, "alpha")
        return np.nan_to_num(np.array(cutoffs, float, ndmin=1), nan=-np.inf)

    def _by_class(self, costs: Any, action: Any) -> list[float]:
        keys = list(costs.keys()) if hasattr(costs, "keys") else []
        order = names.column_order([str(key) for key in keys], self.class_names)
        if order is None:
            raise ValueError(f"{action!r} needs the costs of {names.listed(self.class_names)}.")
        return [costs[keys[place]] for place in order]

    def _checked(self) -> "Repair":
        """Tries it on one example, so that damage shows at loading and not in service."""
        limits = [v for each in [self.thresholds, *self.cutoffs.values()] for v in each.values()]
        for by_class in (v for each in self.class_cutoffs.values() for v in each.values()):
            limits += [limit for limit, _ in zip(by_class, self.class_names, strict=True)]
        for limit in (limit for limit in limits if limit is not None):
            checks.between(limit, "Each threshold and cutoff", -1e-6, 1 + 1e-6)
        checks.option(self.abstains_by, "abstains_by", ("calibrated", "original"))
        for name, value in self.parameters.items():
            checks.finite(value, name)
        even = np.zeros((1, len(self.class_names)))
        probs = calibrators.APPLY[self.calibrator](even, **self.parameters)
        if checks.probabilities(probs).shape != even.shape:
            raise ValueError("its calibrator is for another number of classes")
        if self.calibrator != calibrators.NONE and not self.parameters:
            raise ValueError("its calibrator has no parameters")
        return self


def _stored(by_level: dict[str, Any], level: float, name: str) -> Any:
    if not by_level:
        raise ValueError("This repair was saved without that. Audit again, and save the repair.")
    if not isinstance(level, Real) or f"{level:g}" not in by_level:
        raise ValueError(f"{name} must be one of {', '.join(by_level)}; got {level!r}.")
    return by_level[f"{level:g}"]
