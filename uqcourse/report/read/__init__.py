"""Step 1: from a file, a DataFrame or arrays to `Predictions`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uqcourse.report.read import archive
from uqcourse.report.read import roles as role
from uqcourse.report.read.arrays import from_arrays, with_sampling
from uqcourse.report.read.names import Categories, listed
from uqcourse.report.read.one_column import from_one_column
from uqcourse.report.read.predictions import Predictions
from uqcourse.report.read.roles import Choices, Roles, Texts

if TYPE_CHECKING:
    from uqcourse.report.read.tables import Table

MAX_FILE_BYTES = 4 * 10**9
TEXT_ROLES = (role.LABEL, role.IS_RIGHT, role.PREDICTED, role.GROUP, role.CLUSTER, role.WEIGHT)


def read(
    predictions: Any,
    labels: Any,
    kind: str | None,
    class_names: Sequence[Any] | None,
    extras: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Predictions:
    """Reads the arguments of `audit`. `extras` holds the groups, the clusters and the weights."""
    is_file = isinstance(predictions, str | Path)
    if not is_file and not (hasattr(predictions, "columns") and isinstance(labels, str | None)):
        if labels is None or options:
            raise ValueError("Arrays need labels, and take no options of a file, such as label=.")
        headers = [str(name) for name in getattr(predictions, "columns", ())]
        data = from_arrays(predictions, labels, kind or "probs", class_names, headers)
        data = data.with_notes(f"An array of {len(data):,} rows was given as {data.given_as}.")
        return with_sampling(data, **extras)

    named = {"label": str(labels) if isinstance(labels, Path) else labels, **extras}
    if not all(isinstance(name, str | None) for name in named.values()):
        raise ValueError("A file holds its own labels, groups and weights. Name their columns.")
    given = {name: value for name, value in options.items() if value is not None}
    choices = Choices.of({"values": kind, "classes": class_names, **named, **given})
    suffix = _existing(predictions).suffix.lower() if is_file else None
    if suffix in (".npz", ".npy"):
        try:
            return _read_archive(_existing(predictions), choices)
        except archive.DAMAGE:
            raise ValueError(f"{predictions} is damaged, or was not saved by numpy.") from None

    from uqcourse.report.read import tables  # only now, since pandas takes a while to import

    if not is_file:
        return _read_table(tables.Table(predictions), choices)
    path = _existing(predictions)
    if suffix in (".csv", ".tsv", ".txt"):
        return _read_table(tables.TextTable(path, choices.label), choices)
    if suffix in (".jsonl", ".ndjson", ".json", ".parquet"):
        return _read_table(tables.Table(tables.read_frame(path)), choices)
    raise ValueError(f"Cannot read {path.name}: save it as .csv, .jsonl, .parquet, .npz or .npy.")


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise ValueError(f"There is no file {path.resolve()}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**9} GB.")
    return path


def _read_archive(path: Path, choices: Choices) -> Predictions:
    if path.suffix.lower() == ".npz":
        files = dict.fromkeys(archive.names_in(path), path)
    elif (choices.label or "").lower().endswith(".npy") and path.stem != "labels":
        files = {path.stem: path, "labels": _existing(str(choices.label))}
        choices = replace(choices, label=None, columns=[path.stem])
    else:
        raise ValueError("Name the labels' file too, second: uqcourse report probs.npy labels.npy")
    roles = Roles(list(files), choices)
    try:
        roles.assign(numeric=[name for name in files if role.kind_by_name(name)])
        roles.give("class names", role.matching(roles.columns(role.UNUSED), "class_names|classes"))
        wanted = roles.columns(role.VALUES, "class names", *TEXT_ROLES) + roles.noteworthy()
        arrays = {name: archive.load(files[name], name) for name in wanted}
        n_rows = len(np.atleast_1d(arrays[roles.columns(role.LABEL, role.IS_RIGHT)[0]]))
        texts = roles.columns(*TEXT_ROLES)
        texts += [name for name in roles.noteworthy() if arrays[name].size == n_rows]
        categories = {name: Categories.of(arrays[name]) for name in texts}
        roles.settle_labels(categories)
        name, stored_names = str(roles.column(role.VALUES)), roles.column("class names")
        classes = choices.classes or (arrays[stored_names].astype(str) if stored_names else None)
        labels = arrays[str(roles.column(role.LABEL) or roles.column(role.IS_RIGHT))]
        kind = choices.values or role.kind_by_name(name) or "probs"
        data = from_arrays(arrays[name], labels, kind, classes)
        return _with_other_roles(data, roles, categories)
    except ValueError as problem:
        raise roles.explained(problem) from None


def _read_table(table: "Table", choices: Choices) -> Predictions:
    roles = Roles(table.header, choices)
    try:
        roles.assign(table.numeric, table.fractional)
        names, label = roles.columns(role.VALUES), roles.columns(role.LABEL, role.IS_RIGHT)[0]
        values, texts = table.read(names, roles.columns(*TEXT_ROLES) + roles.noteworthy(), label)
        roles.settle_labels(texts)
        kinds = {role.kind_by_name(name) for name in names}
        kind = choices.values or (kinds.pop() if len(kinds) == 1 else None) or "probs"
        if len(names) == 1:
            data = from_one_column(values[:, 0], kind, roles, texts)
        else:
            truth = texts[roles.column(role.LABEL) or label]
            data = from_arrays(values, truth, kind, choices.classes or None, names)
            roles.give(role.UNUSED, roles.columns(role.PREDICTED, role.IS_RIGHT))
            if data.are_logits and not (choices.columns or role.kind_by_name(names[0])):
                _require_every_class(data)
        return _with_other_roles(data.with_notes(*table.notes), roles, texts)
    except ValueError as problem:
        raise roles.explained(problem) from None


def _require_every_class(data: Predictions) -> None:
    """Probabilities that include a stray column do not sum to 1, but logits give no such sign."""
    never_true = [data.columns[k] for k in np.setdiff1d(np.arange(data.n_classes), data.labels)]
    if never_true:
        raise ValueError(
            f"No example has the label of {listed(never_true)}, which may not be a class at all. "
            "List the columns of logits in --columns."
        )


def _with_other_roles(data: Predictions, roles: Roles, texts: Texts) -> Predictions:
    group, cluster, weight = (
        texts[name] if (name := roles.column(each)) else None
        for each in (role.GROUP, role.CLUSTER, role.WEIGHT)
    )
    possible = {name: texts[name].codes for name in roles.possible_clusters(texts)}
    notes = [
        f"{each.partition(' (')[0].capitalize()}: {listed(roles.columns(each))}."
        for each in (role.VALUES, *TEXT_ROLES)
        if roles.columns(each)
    ]
    unused = [name for name in roles.columns(role.UNUSED, role.IGNORED) if name not in possible]
    notes += [f"Not used: {listed(unused)}."] if unused else []
    notes.insert(1, f"They were read as {data.given_as}.")
    data = replace(data, notes=(*notes, *data.notes), possible_clusters=possible)
    return with_sampling(data, group, cluster, _as_numbers(weight) if weight else None)


def _as_numbers(weights: Categories) -> Any:
    try:
        return np.array([float(name.replace(",", ".")) for name in weights.names])[weights.codes]
    except ValueError as error:
        raise ValueError(f"Every row needs a number as its weight: {error}") from None
