"""The role of each column, from the user's options or else from the column's name."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from uqcourse.report.read.names import BINARY_WORDS, Categories, key, listed

# Each role, in the words of the message that explains an unclear file.
LABEL, PREDICTED = "true labels (--label)", "predicted labels (--predicted)"
VALUES, IS_RIGHT = "predictions (--columns)", "whether each answer was right (--label)"
GROUP, CLUSTER, WEIGHT = "groups (--group)", "clusters (--cluster)", "weights (--weight)"
IGNORED, UNUSED = "ignored (--ignore)", "not used"

# The names that columns go by, as patterns for `plain` names.
SURELY_TRUE = (
    r"(true|gold|actual|real|correct|gt|ground_?truth|reference|human)_?(labels?|class|y)"
    r"|(labels?|class|y)_(true|gold|gt)|ground_?truth|truth|gold|actual|true|gt"
)
NAMES = {
    LABEL: SURELY_TRUE + r"|labels?|targets?|y|outcome|class",
    IS_RIGHT: r"(is_)?correct",
    PREDICTED: r"pred(icted|iction)?(_label|_class|_y|s)?|(y|label|class)_pred|y_?hat",
    GROUP: r"groups?|subgroup",
    CLUSTER: r"clusters",
    WEIGHT: r"(sample|row|instance|sampling|survey|importance)_weights?|weights",
}
KIND_NAMES = {
    "confidence": r"confidence|conf|(max|top)_prob",
    "logprobs": r"(.*_)?log_?(p|prob|probs|proba|probability|probabilities|softmax)(_.*|\d*)",
    "logits": r"(.*_)?(logits?|log_?odds)(_.*|\d*)",
    "probs": r"(.*_)?prob(s|a|ability|abilities)?(_.*|\d*)|p(_.*|\d+)",
}
SCORE = r"scores?(_.*)?|(y|pred|predicted|prediction)_score|prediction"
NOT_PREDICTIONS = (
    r"unnamed_\d+|index|idx|row|id|.*_id"
    r"|(.*_)?(nll|loss|entropy|uncertainty|surprisal|perplexity|variance|std|error)"
)
SUBJECT = (
    r"(patient|subject|participant|person|user|customer|client|speaker|student|household|cluster)"
    r"s?(_?(id|ids|no|number|name|key))?|mrn|pid"
)
PERHAPS_SUBJECT = (
    r"(?!.*(label|class|category|target|pred|token))(.*_)?(id|ids|uid|uuid)"
    r"|case|session|visit|study|video|document|sentence|date|day"
    r"|hospital|clinic|site|cent(er|re)|school|family|author|device|recording|slide|scan|question"
)
PERHAPS_WEIGHT = r"(.*_)?(weights?|wts?|wgts?|ipw|iptw|ipcw|propensity)|w|counts?|n|freq(uency)?"
SPLIT = r"(data_?)?(split|set|subset|partition)|phase|stage|mode|(is|in)_train(ing)?"
MODEL = r"(model|run)(_id|_name|_version)?|member|epoch|checkpoint|seed"
MASK = r"(.*_)?mask|(is_)?(ignored?|excluded?|padding|valid)"
FEWEST_CLUSTERS = 30  # three `site_id`s are the sites that matter, and not a sample of sites

Texts = Mapping[str, Categories]


@dataclass(frozen=True)
class Choices:
    """What the user's options say about a file."""

    label: str | None = None
    predicted: str | None = None
    values: str | None = None
    columns: Sequence[str] = ()
    classes: Sequence[str] = ()
    group: str | None = None
    cluster: str | None = None
    weight: str | None = None
    ignore: Sequence[str] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Choices":
        """Checks the options. A list of names may be given as the command takes it: `a,b,c`."""
        known = [field.name for field in fields(cls)]
        unknown = [name for name in options if name not in known]
        if unknown:
            raise ValueError(f"There is no option {listed(unknown)}. See {', '.join(known)}.")
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & {"columns", "classes", "ignore"}:
            names = given[name].split(",") if isinstance(given[name], str) else given[name]
            given[name] = [str(each).strip() for each in names]
        return cls(**given)


def plain(name: str) -> str:
    """A name in one spelling: `True Label` and `trueLabel` are both `true_label`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def matching(names: Collection[str], *patterns: str) -> list[str]:
    """The names whose plain spelling fits one of the patterns."""
    return [name for name in names if re.fullmatch("|".join(patterns), plain(name))]


def kind_by_name(name: str) -> str | None:
    """The kind of predictions that a column's name announces, if any."""
    return next((kind for kind, pattern in KIND_NAMES.items() if matching([name], pattern)), None)


class Roles:
    """The role given to each column of a table, or to each array of an archive."""

    def __init__(self, header: Sequence[str], choices: Choices) -> None:
        self.choices = choices
        self._role = dict.fromkeys(filter(None, header), UNUSED)

    def columns(self, *roles: str) -> list[str]:
        """The columns that have any of these roles."""
        return [name for name, role in self._role.items() if role in roles]

    def column(self, role: str) -> str | None:
        """The one column with this role, if there is one."""
        found = self.columns(role)
        if len(found) > 1:
            raise ValueError(f"{listed(found)} could each hold the {role}. Choose one.")
        return found[0] if found else None

    def give(self, role: str, names: Sequence[str | None]) -> None:
        """Gives the columns this role. They keep the order of `names`."""
        for name in filter(None, names):
            found = [name] if name in self._role else matching(self._role, re.escape(plain(name)))
            if len(found) != 1:
                raise ValueError(f"Nothing in the file is called '{name}'.")
            del self._role[found[0]]
            self._role[found[0]] = role

    def assign(self, numeric: Collection[str], fractional: Collection[str] = ()) -> None:
        """Follows the options first, and then the names. A column of fractions holds no labels."""
        choices = self.choices
        self.give(IGNORED, choices.ignore)
        self.give(VALUES, choices.columns)
        says_right = matching([choices.label or ""], NAMES[IS_RIGHT])
        self.give(IS_RIGHT if says_right else LABEL, [choices.label])
        self.give(PREDICTED, [choices.predicted])
        self.give(GROUP, [choices.group])
        self.give(CLUSTER, [choices.cluster])
        self.give(WEIGHT, [choices.weight])
        for role, pattern in NAMES.items():
            free = [n for n in self.columns(UNUSED) if n not in fractional or role == WEIGHT]
            # Other columns that are named like labels may be the model's: see `settle_labels`.
            is_open = not says_right if role == LABEL else not self.columns(role)
            self.give(role, matching(free, pattern) if is_open else [])
        if not choices.columns:
            self.give(VALUES, self._likely_values(numeric))
        if not self.columns(LABEL, IS_RIGHT):
            raise ValueError(
                "Found no column of true classes. Name it with --label. The report takes one "
                "class for each example, so it does not audit regression or multi-label models."
            )
        if not self.columns(VALUES):
            raise ValueError("Found no probabilities or logits. Name them with --columns.")

    def _likely_values(self, numeric: Collection[str]) -> list[str]:
        numbers = [name for name in self.columns(UNUSED) if name in numeric]
        by_kind: dict[str | None, list[str]] = {}
        for name in numbers:
            if not matching([name], NOT_PREDICTIONS):
                by_kind.setdefault(kind_by_name(name), []).append(name)
        unnamed, confidence = by_kind.pop(None, []), by_kind.pop("confidence", [])
        if len(by_kind) > 1 and self.choices.values not in [*by_kind, "confidence"]:
            raise ValueError(f"The file has both {listed(list(map(str, by_kind)))}. Use --values.")
        found = by_kind.get(self.choices.values) or next(iter(by_kind.values()), None)
        found = found or matching(unnamed, SCORE) or unnamed
        if confidence and (self.choices.values == "confidence" or len(found) < 2):
            return confidence
        return found

    def settle_labels(self, texts: Texts) -> None:
        """Leaves one column of true labels. Beside `gold`, `label` is the model's prediction."""
        found = self.columns(LABEL)
        sure = found[:1] if self.choices.label else matching(found, SURELY_TRUE)
        others = [name for name in found if name != (sure or found)[0]]
        for name in others:
            truth, other = texts[(sure or found)[0]], texts[name]
            if truth.is_fixed_by(other.codes) and other.is_fixed_by(truth.codes):
                self.give(UNUSED, [name])  # the same labels under other names
            elif len(sure) == 1:
                is_prediction = len(others) == 1 and not self.columns(PREDICTED)
                self.give(PREDICTED if is_prediction else UNUSED, [name])

    def noteworthy(self) -> list[str]:
        """The unused columns whose names suggest that they change what the audit means."""
        patterns = (PERHAPS_WEIGHT, SPLIT, MODEL, MASK, SUBJECT, PERHAPS_SUBJECT)
        return matching(self.columns(UNUSED), *patterns)

    def possible_clusters(self, texts: Texts) -> list[str]:
        """The unused columns that may name clusters. Stops at one with some other meaning."""
        unused = {name: texts[name] for name in self.noteworthy() if name in texts}
        for name, column in unused.items():
            problem = _other_meaning(name, column, has_clusters=bool(self.columns(CLUSTER)))
            if problem:
                raise ValueError(f"'{name}' {problem}. If not, add --ignore {name}.")
        many = [n for n, c in unused.items() if FEWEST_CLUSTERS <= len(c.names) < len(c.codes)]
        return [] if self.columns(CLUSTER) else matching(many, SUBJECT, PERHAPS_SUBJECT)

    def explained(self, problem: Exception) -> ValueError:
        """The one message for an unclear file: the problem, each column's role, and the options."""
        roles = dict.fromkeys([LABEL, PREDICTED, VALUES, *sorted(set(self._role.values()))])
        lines = [f"  {role}: {listed(self.columns(role), 30) or 'none'}" for role in roles]
        options = (
            "To give a column a role, add the option beside that role, with the column's name. "
            "--values says what the predictions are: probs, logits, logprobs, or confidence, which "
            'is the probability of the predicted label. In Python, --label y is written label="y".'
        )
        return ValueError("\n".join([str(problem), "The columns were read as:", *lines, options]))


def _other_meaning(name: str, column: Categories, has_clusters: bool) -> str | None:
    values = set(map(key, column.names))
    varies, repeats = len(values) > 1, 1 < len(values) < len(column.codes)
    training = {"1", "yes"} if "train" in name.casefold() else {"train", "training"}
    if matching([name], SPLIT) and training & values:
        return "seems to mark training examples, which flatter a model. If so, delete those rows"
    if matching([name], PERHAPS_WEIGHT) and varies:
        return f"may hold weights. If so, add --weight {name}"
    if matching([name], MODEL) and repeats:
        return f"seems to name several models: {listed(column.names)}. If so, keep one model's rows"
    if matching([name], MASK) and varies:
        return "seems to mark rows that should not count. If so, delete those rows"
    few = len(values) < FEWEST_CLUSTERS and tuple(sorted(values)) not in BINARY_WORDS
    if matching([name], SUBJECT) and repeats and few and not has_clusters:
        return (
            f"seems to name only {len(values)} subjects. If so, add --cluster {name} to learn "
            f"about new subjects, or --group {name} to audit each of these"
        )
    return None
