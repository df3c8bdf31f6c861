"""An audit of your own model's predictions, as one self-contained page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from uqcourse.report.analyse import analyse
from uqcourse.report.analyse.findings import Findings
from uqcourse.report.read import read
from uqcourse.report.repair import Repair

__all__ = ["Repair", "Report", "audit"]


class Report:
    """The result of an audit. A notebook shows it as a page, and `print` gives its headline.

    `repair` is the calibrator, thresholds and sets that the page describes. `figures` holds every
    number as plain data, the same as `uqcourse report --json` prints.
    """

    def __init__(self, found: Findings, repair: Repair, lectures: str | None, title: str) -> None:
        self._found, self._lectures, self._title = found, lectures, title
        self.repair = repair
        self.figures: dict[str, Any] = found.as_json()

    def __repr__(self) -> str:
        from uqcourse.report.page import as_text  # late, since serving a repair needs no page

        return as_text(self._found)

    def save(self, path: str | Path) -> None:
        """Writes one HTML file that needs nothing else."""
        Path(path).write_text(self._repr_html_(whole_page=True), encoding="utf-8")

    def _repr_html_(self, whole_page: bool = False) -> str:
        from uqcourse.report.page import as_html

        return as_html(self._found, self._title, self._lectures, whole_page)


def audit(
    predictions: ArrayLike | str | Path,
    labels: ArrayLike | str | Path | None = None,
    kind: str | None = None,
    *,
    class_names: Sequence[Any] | None = None,
    groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    lectures: str | None = None,
    **options: Any,
) -> Report:
    """Audits a model's predictions on examples that it did not train on.

    `kind` says what `predictions` holds: "probs" (the default), "logits" or "logprobs", as (N, K),
    (M, N, K) for an ensemble's members, or (N,) for class 1 of a binary model; or "confidence",
    the (N,) top probabilities, with `labels` saying which answers were right. `class_names` gives
    each column's label, as `model.classes_` does. Each of the `groups` is audited on its own.
    `clusters` names what related examples share, such as their patient. `weights` says how much of
    the population each example stands for.

    `predictions` may also be a file's path, or a DataFrame that holds the labels too. The command's
    options are then keywords, as in `audit("scores.csv", label="gold", ignore=["weight"])`.
    """
    extras = {"group": groups, "cluster": clusters, "weight": weights}
    found, repair = analyse(read(predictions, labels, kind, class_names, extras, options))
    title = Path(predictions).name if isinstance(predictions, str | Path) else "your model"
    return Report(found, repair, lectures, title)
