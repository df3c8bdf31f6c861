"""Columns of names, such as labels and groups, and the class that each name stands for."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import frameworks
from uqcourse._internal.checks import PADDING, PADDING_REMEDY, Ints

WHOLE_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]0*|([.,]\d*)?[eE]\+\d\d)?")
# The usual names of a binary model's classes: the other class, then the event.
BINARY_WORDS = [
    tuple(pair.split("/"))
    for pair in ("0/1", "-1/1", "no/yes", "n/y", "neg/pos", "negative/positive", "label 0/label 1")
]
MULTI_LABEL = (
    "Some examples have several labels, or none. The report does not audit multi-label models. "
    "Each label can be audited alone, as a binary model."
)


@dataclass(frozen=True)
class Categories:
    """A column of names, stored as each row's place in a list of the different names."""

    codes: Ints
    names: tuple[str, ...]

    @classmethod
    def of(cls, values: ArrayLike) -> "Categories":
        """The categories in an array of numbers or text."""
        array = frameworks.as_array(values).ravel()
        array = array.astype(str) if array.dtype == object else array
        names, codes = np.unique(array, return_inverse=True)
        return cls(codes, tuple(names.astype(str).tolist()))

    def merged(self) -> "Categories":
        """One category for all the spellings of a name, under the commonest of them."""
        spelling: dict[str, str] = {}
        for code in np.argsort(-np.bincount(self.codes), kind="stable"):
            spelling.setdefault(key(self.names[code]), self.names[code].strip())
        names = tuple(spelling.values())
        return Categories(class_numbers(self, names), names)

    def is_fixed_by(self, codes: Ints) -> bool:
        """Whether rows that share one of `codes` always share a name."""
        return len(np.unique(codes * len(self.names) + self.codes)) == len(np.unique(codes))


def cased_key(name: str) -> str:
    """The name without differences of spacing or encoding. 1, +1, 1.0 and True are one name."""
    name = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip()
    if WHOLE_NUMBER.fullmatch(name) and (number := float(name.replace(",", "."))).is_integer():
        return str(int(number))
    return {"false": "0", "true": "1"}.get(name.casefold(), name)


def key(name: str) -> str:
    """The same as `cased_key`, in lower case."""
    return cased_key(name).casefold()


def key_for(classes: Sequence[str]) -> Callable[[str], str]:
    """How to compare names with these classes. Case counts only if it tells two of them apart."""
    return cased_key if len(set(map(key, classes))) < len(set(classes)) else key


def listed(names: Sequence[str], at_most: int = 6) -> str:
    """Names for a message, quoted, with the middle of a long list left out."""
    quoted = [repr(name[:40]) for name in names]
    if len(quoted) <= at_most:
        return ", ".join(quoted)
    return f"{', '.join(quoted[: at_most - 2])}, ... {quoted[-1]} ({len(quoted):,} in all)"


def are_among(names: Sequence[str], classes: Sequence[str]) -> bool:
    """Whether each of the names is one of the classes."""
    to_key = key_for(classes)
    return set(map(to_key, names)) <= set(map(to_key, classes))


def class_numbers(labels: Categories, classes: Sequence[str]) -> Ints:
    """Each label's place in `classes`, found by its name."""
    to_key = key_for(classes)
    place = {to_key(name): number for number, name in enumerate(classes)}
    if len(place) < len(classes):
        raise ValueError(f"Two classes have the same name: {listed(classes)}.")
    strays = [name for name in labels.names if to_key(name) not in place]
    if strays:
        _refuse_other_tasks(labels.names)
        raise ValueError(
            f"The labels {listed(strays)} are not among the classes {listed(classes)}. Give each "
            "column's label, in order, with --classes 0,1,2 or the like (in Python, class_names)."
        )
    return np.array([place[to_key(name)] for name in labels.names])[labels.codes]


def classes_of_columns(headers: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The class that each column is named after: `cat`, `prob_cat` and `p0` all name one.

    Of those ways to read the headers, it takes the first that includes the `wanted` names.
    """
    shared = os.path.commonprefix([header.lower() for header in headers])  # noqa: RUF071
    prefix = re.match(r".*[_ .:(=]|" if len(headers) > 1 else r".*?[_ .:(=]|", shared)
    assert prefix
    closing = ")" if "(" in prefix[0] else ""
    endings = [header[prefix.end() :].removesuffix(closing) for header in headers]
    numbers = [re.sub(r"^\D*?(-?\d+)\)?$", r"\1", header) for header in headers]
    readings = (list(headers), endings, numbers)
    return next((names for names in readings if are_among(wanted, names)), endings)


def column_order(headers: Sequence[str], classes: Sequence[str]) -> Ints | None:
    """Each class's column, if the columns are named after just these classes."""
    own = classes_of_columns(headers, classes)
    if len(own) != len(classes) or not are_among(classes, own):
        return None
    return class_numbers(Categories(np.arange(len(classes)), tuple(classes)), own)


def class_named_by(header: str, classes: Sequence[str]) -> str | None:
    """The class that a single column is named after, if there is one."""
    named = [name for name in classes if are_among([name], classes_of_columns([header], [name]))]
    return named[0] if len(named) == 1 else None


def classes_of_one_column(header: str, labels: Sequence[str]) -> list[str]:
    """The two classes of a binary model: the other one, and then the one that the column gives."""
    seen = {key(name): name for name in labels}
    usual = next((pair for pair in BINARY_WORDS if set(seen) <= set(pair)), None)
    pair = [seen.get(name, name) for name in usual or seen]
    own = class_named_by(header, pair)
    if len(pair) == 2 and (own or usual):
        return pair[::-1] if own == pair[0] else pair
    _refuse_other_tasks(labels)
    raise ValueError(
        f"There is one column of predictions, and the labels are {listed(labels)}. If it is the "
        "probability of one of two classes, add --classes OTHER,THAT_ONE. If it is the "
        "confidence in a predicted label, name that label's column with --predicted."
    )


def _refuse_other_tasks(labels: Sequence[str]) -> None:
    if str(PADDING) in map(key, labels):
        raise ValueError(PADDING_REMEDY)
    if any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*(e.*)?", name) for name in labels):
        raise ValueError(
            f"The labels ({listed(labels)}) are not classes. The report audits classifiers; "
            "for a regression model see uqcourse.regression."
        )
    parts = [re.split(r"\s*[,;|]\s*|(?<=\d) +(?=\d)", name.strip("[]{}()")) for name in labels]
    alone = {names[0] for names in parts if len(names) == 1}
    if any(len(names) > 1 and (alone & set(names) or names[0].isdecimal()) for names in parts):
        raise ValueError(MULTI_LABEL)
