"""A small language model's stored answers, and the rule that marks and groups them.

Nothing stored says which answers are right: `meaning` decides that from the text. It compares
spellings and looks up aliases, so it suits short factual answers and understands no sentences.
"""

import gzip
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Floats, Ints


@dataclass(frozen=True)
class Answer:
    """One completion. Its log-probability, in nats, and its length include the closing newline."""

    text: str
    logprob: float
    n_tokens: int
    finished: bool  # False when it was cut off at the length limit, before any newline


@dataclass(frozen=True)
class Question:
    """A question, what counts as right, and what the model said."""

    kind: str  # "capital", "country", "currency", "symbol" or "atomic_number"
    text: str
    subject: str  # the country, city or element that is asked about
    population: int | None  # of a real country or city
    accepted: tuple[tuple[str, ...], ...]  # each right answer with its aliases; none if invented
    greedy: Answer
    tokens: tuple[str, ...]  # of the greedy answer
    token_probs: tuple[float, ...]
    p_true: float  # the model's probability of "True" against "False", shown its greedy answer
    samples: tuple[Answer, ...]  # ten, at temperature 1

    @property
    def answerable(self) -> bool:
        """Whether the question has a right answer."""
        return bool(self.accepted)

    @property
    def correct(self) -> bool:
        """Whether the greedy answer is right. About an invented name, no answer is."""
        return is_correct(self, self.greedy.text)


@dataclass(frozen=True)
class FollowUp:
    """What the model said when one question was put to it in three more ways."""

    may_decline: Answer  # greedy, under a prompt that allows "I don't know"
    stated_probs: tuple[float, ...]  # of writing 0.0, 0.1, ..., 0.9 as its first answer's chance
    options: tuple[str, ...]  # A to D; for an invented name, none is right
    option_probs: tuple[float, ...]  # of each letter, as a share of the four

    @property
    def declined(self) -> bool:
        """Whether the model answered "I don't know"."""
        return normalise(self.may_decline.text) == normalise("I don't know")


def questions() -> list[Question]:
    """Factual questions, some about invented names, with SmolLM2-360M-Instruct's answers."""
    return _records(Question, "language_answers")


def follow_ups() -> list[FollowUp]:
    """One for each of `questions()`, in the same order."""
    return _records(FollowUp, "language_follow_ups")


def normalise(text: str) -> str:
    """The spelling that is compared: no case, accents, punctuation, spaces, "the" or (asides)."""
    text = re.split(r"\b(?:Q|Questions?):", text)[0]  # the model may run on into a next question
    text = unicodedata.normalize("NFKD", re.sub(r"(?<=\S)\s*\(.*?(\)|$)", " ", text).casefold())
    text = re.sub(r"\bst\b", "saint", text.replace("&", " and "))
    return re.sub(r"\bthe\b|(?!(?<=\d)\.\d)[\W_\u02bb]", "", text)  # 02bb: as in Nuku'alofa


def meaning(question: Question, text: str) -> str:
    """A key that two answers to `question` share when they are taken to say the same thing."""
    key, synonyms = normalise(text), _synonyms(question.kind)
    if question.kind == "country":
        first, last = (normalise(text.split(",")[end]) for end in (0, -1))
        if last in synonyms and first not in synonyms:  # "Utah, USA", but not "Peru, Chile"
            key = last
    for names in question.accepted:
        if key in map(normalise, names):
            return normalise(names[0])
    return synonyms.get(key, key)


def is_correct(question: Question, text: str) -> bool:
    """Whether `text`, as a whole, means one of the accepted answers."""
    return meaning(question, text) in {normalise(names[0]) for names in question.accepted}


def group(question: Question, texts: Iterable[str]) -> Ints:
    """A group number for each text, from 0 in order of first appearance: one group per meaning.

    Semantic entropy (Kuhn et al. 2023) is the entropy over such groups, there found by a model.
    This rule reads the accepted answers' aliases: pass a question with `accepted=()` to hide them.
    """
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(meaning(question, t), len(seen)) for t in texts], np.intp)


def sample_entropy(samples: ArrayLike) -> float:
    """H = -sum_g f_g log f_g, in nats, where f_g is the share of the samples that equal g.

    Over group numbers, this is the discrete semantic entropy of Farquhar et al. 2024.
    """
    values = np.asarray(samples)
    if values.ndim != 1 or not len(values):
        raise ValueError(f"samples must list one or more texts or groups; got {values.shape}.")
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return round(float(shares @ np.log(1 / shares)), 12)  # so that equal entropies tie exactly


def confidence_scores(asked: Sequence[Question]) -> dict[str, Floats]:
    """Six scores of each greedy answer. Higher means surer, so the entropies are negated."""
    if not asked:
        raise ValueError("There are no questions to score.")
    scores = defaultdict(list)
    for question in asked:
        greedy, texts = question.greedy, [sample.text for sample in question.samples]
        groups = group(question, [greedy.text, *texts])[1:]  # the greedy answer's group is 0
        scores["sequence probability"].append(np.exp(greedy.logprob))
        scores["per-token probability"].append(np.exp(greedy.logprob / greedy.n_tokens))
        scores["agreement"].append(np.mean(groups == 0))
        scores["entropy over strings"].append(-sample_entropy(texts))
        scores["entropy over meanings"].append(-sample_entropy(groups))
        scores["P(True)"].append(question.p_true)
    return {name: np.array(values) for name, values in scores.items()}


def _records(kind: type[Any], answers_file: str) -> list[Any]:
    """A frozen record for each question, with JSON's lists as tuples and its objects as answers."""

    def frozen(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(frozen, value))
        return Answer(**value) if isinstance(value, dict) else value

    said = _stored(answers_file)["answers"]
    rows = (row | said[row["text"]] for row in _stored("language_questions")["questions"])
    return [kind(*(frozen(row[field.name]) for field in fields(kind))) for row in rows]


@cache
def _synonyms(kind: str) -> dict[str, str]:
    groups = _stored("language_questions")["synonyms"].get(kind, [])
    return {normalise(name): normalise(names[0]) for names in groups for name in names}


@cache
def _stored(file: str) -> dict[str, Any]:
    packed = (files("uqcourse") / "data" / f"{file}.json.gz").read_bytes()
    return json.loads(gzip.decompress(packed))
