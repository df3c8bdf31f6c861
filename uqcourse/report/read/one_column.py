"""One column of predictions: a class's probability, or the confidence in a predicted label?"""

import re
from dataclasses import replace

import numpy as np

from uqcourse._internal.checks import Floats, Ints
from uqcourse.report.read import names
from uqcourse.report.read.arrays import from_arrays, require_kind
from uqcourse.report.read.names import Categories, listed
from uqcourse.report.read.predictions import Predictions, as_probs
from uqcourse.report.read.roles import IS_RIGHT, LABEL, PREDICTED, VALUES, Roles, Texts

NO_LABEL = r"nan|n/?a|<na>|null|none|\?|-|-1|-100|-?inf(inity)?|#.*|unlabell?ed|missing"


def from_one_column(values: Floats, kind: str, roles: Roles, texts: Texts) -> Predictions:
    """Takes the reading that the options give, or else the only one that fits the other columns."""
    header, choices = str(roles.column(VALUES)), roles.choices
    truth, said, right = (texts.get(roles.column(r) or "") for r in (LABEL, PREDICTED, IS_RIGHT))
    if right and (not truth or (kind == "confidence" and not said)):
        data = from_arrays(values, _was_right(right), "confidence" if kind == "probs" else kind)
        data = replace(data, top_label_only=True, columns=(header,))
        return data.with_notes("That column is the confidence in each answer.")
    assert truth
    classes = list(choices.classes)
    if said:
        require_kind(values, kind)
        truth, said = _in_shared_names(truth, said)
        own = _class_of_column(values, kind, said, roles)
        if own is None:
            return _top_label(values, kind, truth, said, header)
        classes = classes or sorted(said.names, key=own.__eq__)
    elif kind == "confidence":
        raise _unclear(header, "is called a confidence, but no predicted labels were found")
    kind = "probs" if kind == "confidence" else kind
    classes = classes or names.classes_of_one_column(header, truth.names)
    data = from_arrays(values, truth, kind, classes, [header])
    if not (choices.values or choices.classes):
        _require_a_class_probability(data, header, None if choices.label else right)
    return data.with_notes(f"That column is about the class '{classes[1]}'.")


def _unclear(header: str, reason: str) -> ValueError:
    return ValueError(
        f"'{header}' {reason}. If it is the confidence in a predicted label, add --values "
        "confidence, and name the predicted and the true labels with --predicted and --label. "
        "Only if it is the probability of the same class in every row, add --values probs "
        "--classes OTHER,THAT_ONE."
    )


def _class_of_column(values: Floats, kind: str, said: Categories, roles: Roles) -> str | None:
    """The class whose probability the column gives, or None if it gives the predicted label's."""
    header, choices, n_classes = str(roles.column(VALUES)), roles.choices, len(said.names)
    own = choices.classes[-1] if choices.classes else names.class_named_by(header, said.names)
    if choices.values == "confidence" or (own and n_classes == 2):
        return None if choices.values == "confidence" else own
    probs = np.exp(values) if kind == "logprobs" else as_probs(values, kind == "logits", True)[:, 1]
    if n_classes != 2:
        if own or kind == "logits" or np.mean(probs < 1 / n_classes - 0.01) > 0.02:
            raise _unclear(header, f"does not look like the top one of {n_classes} probabilities")
        return None
    first, second = probs[said.codes == 0], probs[said.codes == 1]
    # A class's probability decides the predicted label, at some threshold.
    decides = [a.min() >= b.max() for a, b in [(first, second), (second, first)] if len(a) * len(b)]
    if probs.min() >= 0.5 and kind != "logits" and (kind == "confidence" or not any(decides)):
        return None
    if not decides and (probs.max() <= 0.5 or probs.min() >= 0.5):  # one class is never predicted
        return said.names[int(len(first) > 0) if probs.max() <= 0.5 else int(len(first) == 0)]
    if sum(decides) == 1 and (probs.min() < 0.5 or choices.values):
        return said.names[decides.index(True)]
    raise _unclear(header, "can be read in two ways, and the predicted labels do not say which")


def _require_a_class_probability(data: Predictions, header: str, right: Categories | None) -> None:
    probs = data.probs(slice(None))
    expected, observed = probs[:, 0].sum(), np.sum(data.labels == 0)
    if probs[:, 0].max() <= 0.5 and observed > expected + 3 * np.sqrt(expected + 1):
        raise _unclear(header, f"is never under 0.5, though many labels are {data.class_names[0]}")
    if right and np.mean((probs.argmax(axis=1) == data.labels) == _was_right(right)) < 0.99:
        raise _unclear(header, "and the labels disagree with the column of right answers")


def _was_right(column: Categories) -> Ints:
    return names.class_numbers(column, names.classes_of_one_column("", column.names))


def _in_shared_names(truth: Categories, said: Categories) -> tuple[Categories, Categories]:
    to_key = names.key_for(said.names)
    predicted = set(map(to_key, said.names))
    unpredicted = [name for name in truth.names if to_key(name) not in predicted]
    if len(unpredicted) == len(truth.names):
        raise ValueError(
            f"No predicted class ({listed(said.names)}) is among the labels "
            f"({listed(truth.names)}). Write both as numbers, or both as names."
        )
    # Any label counts as a class here, so a stand-in for "unknown" would count as a mistake.
    missing = [name for name in unpredicted if re.fullmatch(NO_LABEL, names.key(name))]
    if missing:
        raise ValueError(
            f"The labels {listed(missing)} seem to mean padding, or that a label is missing. "
            "Delete those rows; or, if that is a class, give it another name."
        )
    spelling = {to_key(name): name for name in (*truth.names, *said.names)}
    classes = tuple(spelling[each] for each in sorted(spelling))
    truth, said = (Categories(names.class_numbers(c, classes), classes) for c in (truth, said))
    return truth, said


def _top_label(
    values: Floats, kind: str, truth: Categories, said: Categories, header: str
) -> Predictions:
    note = "That column is the confidence in the predicted label."
    confidence = np.exp(values) if kind == "logprobs" else values
    if len(said.names) == 2 and confidence.min() >= 0.5:  # then both probabilities are known
        both = np.stack([1 - confidence, confidence], axis=1)
        probs = np.where(said.codes[:, None] == 1, both, both[:, ::-1])
        data = from_arrays(probs, truth, "probs", said.names)
        note += f" It gives `probs`, with a column for each of {listed(said.names)}."
    else:
        given_as = "logprobs" if kind == "logprobs" else "confidence"
        data = from_arrays(values, truth.codes == said.codes, given_as)
        data = replace(data, top_label_only=True, columns=(header,))
    return replace(data, said=said, truth=truth).with_notes(note)
