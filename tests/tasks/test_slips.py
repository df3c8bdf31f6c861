"""Nearly right answers, written as a learner would, beside right ones that cut it as close."""

import math
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
import scipy

import uqcourse as uq
from uqcourse.bayes import rbf_kernel
from uqcourse.tasks.engine.calling import call_all
from uqcourse.tasks.engine.catalogue import load_assignments
from uqcourse.tasks.engine.judging import judge, mark

TASKS = {task.name: task for assignment in load_assignments() for task in assignment.tasks}


def judged(task, answer, seed):
    """By its results alone, as the grader does."""
    cases = task.cases(seed)
    return judge(task, cases, call_all(answer, cases, task.seconds))


def step(one_hot):
    return lambda W, X, y, rate, decay: (
        W - rate * (X.T @ (uq.softmax(X @ W) - one_hot(y, W.shape[1])) / len(X) + decay * W)
    )


def gaps(classes):
    def answer(probs, labels):
        rows = pd.DataFrame({"gap": probs.max(1) - (probs.argmax(1) == labels)})
        return rows.groupby(probs.argmax(1)).gap.mean().reindex(classes(probs, labels))

    return answer


def dropout(keep, scale=lambda rate: 1 - rate):
    return lambda hidden, W, rate, draws: np.mean(
        [uq.softmax((hidden * keep(row, rate)) @ W / scale(rate)) for row in draws], axis=0
    )


def passes(whole):
    return lambda pilot, tolerance: max(1, whole((pilot.std(0, ddof=1).max() / tolerance) ** 2))


def aurc(tied):
    def answer(confidence, correct):
        errors = [np.mean(~correct[tied(confidence, c)]) for c in sorted(confidence, reverse=True)]
        return np.mean([np.mean(errors[: k + 1]) for k in range(len(errors))])

    return answer


def aurc_by_runs(confidence, correct):
    errors = []
    for _, run in groupby(sorted(zip(-confidence, ~correct, strict=True)), lambda row: row[0]):
        wrong = [error for _, error in run]
        errors += [sum(wrong) / len(wrong)] * len(wrong)
    return pd.Series(errors).expanding().mean().mean()


def evidence(in_constant, in_noise=len):
    def answer(X, y, noise, length):
        root = np.linalg.cholesky(rbf_kernel(X, X, length) + noise**2 * np.eye(in_noise(X)))
        misfit = np.sum(np.linalg.solve(root, y) ** 2)
        return -misfit / 2 - np.log(root.diagonal()).sum() - in_constant(X) * np.log(2 * np.pi) / 2

    return answer


def shares(finish):
    def answer(predicted, labels, new_predicted, n_classes):
        rates = pd.crosstab(predicted, labels, normalize="columns")
        seen = np.eye(n_classes)[new_predicted].mean(0)
        return finish(np.linalg.lstsq(rates, seen)[0])

    return answer


def by_rank(own, alpha):
    rank = math.ceil((len(own) + 1) * (1 - alpha))
    return np.inf if rank > len(own) else np.partition(own, rank - 1)[rank - 1]


def by_level(own, alpha):
    return np.quantile([*own, math.inf], 1 - alpha, method="inverted_cdf")


def by_dividing(own, alpha):
    level = math.ceil((len(own) + 1) * (1 - alpha)) / len(own)  # raises for an empty hospital
    return np.sort(own)[round(level * len(own)) - 1] if level <= 1 else np.inf


def hospitals(which, rule=by_rank):
    return lambda scores, hospital, n, alpha: [
        rule(scores[hospital == h], alpha) for h in which(hospital, n)
    ]


def filled_in(start):
    def answer(scores, hospital, n_hospitals, alpha):
        thresholds = np.full(n_hospitals, start)
        for h in np.unique(hospital):
            thresholds[h] = by_rank(scores[hospital == h], alpha)
        return thresholds

    return answer


def leaked(key):
    return lambda train, held_out: [key(row) in set(map(key, train)) for row in held_out]


def offset(n_classes):
    def answer(logits, labels, k):
        column = np.arange(n_classes(logits, labels)) == k
        return scipy.optimize.bisect(
            lambda b: uq.softmax(logits + b * column)[:, k].mean() - np.mean(labels == k), -20, 20
        )

    return answer


def gain(finish):
    def answer(old, new, labels):
        gains = np.log((new / old)[range(len(labels)), labels])
        return finish(gains.mean()), scipy.stats.sem(gains)

    return answer


WRONG = [
    ("decayed_step", step(lambda y, k: np.eye(y.max() + 1)[y]), "need not hold every class"),
    ("decayed_step", step(lambda y, k: y[:, None] == np.unique(y)), "need not hold every class"),
    ("gap_by_prediction", gaps(lambda p, y: range(y.max() + 1)), "highest class"),
    ("gap_by_prediction", gaps(lambda p, y: range(p.argmax(1).max() + 1)), "highest class"),
    ("gap_by_prediction", gaps(lambda p, y: np.unique(y)), "occur in `labels`"),
    ("class_offset", offset(lambda z, y: y.max() + 1), "last class"),
    ("repaired_mc_dropout", dropout(np.greater), "use >="),
    ("passes_needed", passes(lambda x: int(x) + 1), "one too many"),
    ("paired_nll_gain", gain(abs), "drop the sign"),
    ("repaired_aurc", aurc(np.isclose), "only close"),
    ("repaired_aurc", aurc(lambda c, one: c.round(8) == one.round(8)), "only close"),
    ("gp_log_evidence", evidence(np.size), "`X.size`"),
    ("gp_log_evidence", evidence(np.size, np.size), "two features"),
    ("shares_from_confusion", shares(lambda s: s.clip(0)), "clip"),
    ("shares_from_confusion", shares(lambda s: s.clip(0, 1)), "between 0 and 1"),
    ("shares_from_confusion", shares(lambda s: s.clip(0) / s.clip(0).sum()), "between 0 and 1"),
    ("hospital_thresholds", hospitals(lambda h, n: np.unique(h)), "skip a hospital"),
    ("hospital_thresholds", hospitals(lambda h, n: range(h.max() + 1)), "last hospital"),
    ("hospital_thresholds", filled_in(0.0), "covers nobody"),
    ("leaked_rows", leaked(lambda row: "".join(map(str, row))), "digits"),
]
RIGHT = [
    ("decayed_step", step(lambda y, k: y[:, None] == np.arange(k))),
    ("gap_by_prediction", gaps(lambda p, y: range(len(p[0])))),
    ("class_offset", offset(lambda z, y: len(z.T))),
    ("repaired_mc_dropout", dropout(lambda row, rate: ~(row < rate))),
    ("passes_needed", passes(math.ceil)),
    ("passes_needed", passes(lambda x: -(-x // 1))),
    ("paired_nll_gain", gain(float)),
    ("repaired_aurc", aurc(np.equal)),
    ("repaired_aurc", aurc_by_runs),
    ("gp_log_evidence", evidence(len)),
    ("shares_from_confusion", shares(lambda s: s / s.sum())),
    ("hospital_thresholds", hospitals(lambda h, n: range(n))),
    ("hospital_thresholds", hospitals(lambda h, n: range(n), by_level)),
    ("hospital_thresholds", hospitals(lambda h, n: range(n), by_dividing)),
    ("hospital_thresholds", filled_in(np.inf)),
    ("leaked_rows", leaked(lambda row: ",".join(map(str, row)))),
    ("leaked_rows", leaked(np.ndarray.tobytes)),
]


@pytest.mark.parametrize(("name", "answer", "explanation"), WRONG)
def test_a_slip_is_refused_and_explained(name, answer, explanation):
    for seed in (0, 1):
        verdict = judged(TASKS[name], answer, seed)
        assert verdict.status == "failed"
        assert explanation in verdict.mistake, verdict.message


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_its_right_neighbour_passes(name, answer):
    for seed in (0, 1):
        verdict = mark(TASKS[name], answer, seed)
        assert verdict.status == "passed", verdict.message


def test_a_near_tie_is_shown_with_the_digits_that_tell_it_apart():
    assert (
        "0.9999999999, 0.9999999998" in judged(TASKS["repaired_aurc"], aurc(np.isclose), 0).message
    )
