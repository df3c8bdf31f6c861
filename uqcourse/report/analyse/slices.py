"""Where the model is off: by predicted class, by group, and example by example."""

import numpy as np

import uqcourse as uq
from uqcourse._internal import blocks
from uqcourse._internal.checks import Ints
from uqcourse.report.analyse import verdict
from uqcourse.report.analyse.answers import Answers, answers_of
from uqcourse.report.analyse.findings import ConfidentMistake, Group, PredictedClass
from uqcourse.report.analyse.scores import binned_error
from uqcourse.report.read.predictions import Predictions, normalised

GROUPS_TESTED, MISTAKES_SHOWN = 30, 10


def by_prediction(answers: Answers) -> tuple[PredictedClass, ...] | None:
    """The top label, by predicted class. The clearest gaps come first."""
    if answers.said is None:
        return None
    tested = verdict.by_predicted_class(answers)
    size, promised, hits = (each.sum(axis=1) for each in tested.counted)
    order = np.lexsort((-np.abs(promised - hits), tested.found.p_value))
    return tuple(
        PredictedClass(
            name=answers.said.names[k],
            n=round(size[k]),
            confidence=promised[k] / size[k],
            accuracy=hits[k] / size[k],
            off=bool(tested.corrected[k] <= verdict.FALSE_ALARMS),
        )
        for k in order[size[order] > 0][: verdict.CLASSES_SHOWN]
    )


def by_group(data: Predictions) -> tuple[Group, ...] | None:
    """The largest groups, each judged as the whole model is; the clearest faults first."""
    if data.groups is None:
        return None
    codes, names = data.groups.codes, data.groups.names
    sizes = np.bincount(codes, data.sampling.weights)
    largest = np.argsort(-sizes, kind="stable")[: min(GROUPS_TESTED, np.count_nonzero(sizes))]
    level = verdict.FALSE_ALARMS / len(largest)
    groups = [_group(data, names[code], np.flatnonzero(codes == code), level) for code in largest]
    return tuple(sorted(groups, key=lambda g: (not g.off, g.binned.noise_floor - g.binned.ece)))


def _group(data: Predictions, name: str, rows: Ints, level: float) -> Group:
    answers = answers_of(data, rows)
    found = verdict.verdict_on(data, answers, level)
    return Group(
        name=name,
        n=len(rows),
        verdict=found,
        off=found.off,
        confidence=answers.sampling.mean(answers.confidence),
        accuracy=answers.sampling.mean(answers.correct),
        expected=found.counts[0].expected if data.is_binary else None,
        observed=found.counts[0].observed if data.is_binary else None,
        binned=binned_error(answers),
    )


def confident_mistakes(data: Predictions, answers: Answers) -> tuple[ConfidentMistake, ...]:
    """The wrong answers of which the model was most sure."""
    wrong = np.flatnonzero(~answers.correct)
    worst = wrong[np.argsort(-answers.confidence[wrong], kind="stable")[:MISTAKES_SHOWN]]
    said, truth = answers.said, data.true_classes
    return tuple(
        ConfidentMistake(
            row=row + 1,
            confidence=float(answers.confidence[row]),
            predicted=said.names[said.codes[row]] if said else None,
            label=truth.names[truth.codes[row]] if truth else None,
        )
        for row in worst.tolist()
    )


def decomposition(data: Predictions, answers: Answers) -> list[dict[str, str | float]] | None:
    """An ensemble's two kinds of uncertainty, where it is right and where it is wrong."""
    if data.members is None:
        return None
    parts = np.empty((3, len(data)))
    for rows in blocks.row_blocks(len(data), data.n_classes * len(data.members.values)):
        parts[:, rows] = uq.decompose(normalised(data.members.probs(rows)))
    kinds = {"right": np.flatnonzero(answers.correct), "wrong": np.flatnonzero(~answers.correct)}
    named = dict(zip(("total", "aleatoric", "epistemic"), parts, strict=True))
    return [
        {"answers": kind, **{name: data.sampling.of(at).mean(v[at]) for name, v in named.items()}}
        for kind, at in kinds.items()
        if len(at)
    ]
