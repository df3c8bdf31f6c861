"""Slips that show in the results alone are named. A lambda has no code to look at."""

from dataclasses import replace

import numpy as np
import pytest

import uqcourse as uq
from uqcourse.tasks import Mistake, Task
from uqcourse.tasks.engine.judging import mark


def tables(rng):
    for n_rows, n_classes in [(3, 3), (5, 2), (40, 4)]:
        yield rng.dirichlet(np.ones(n_classes), n_rows), rng.integers(n_classes, size=n_rows)


def surprises(probs, labels):
    return -np.log(probs[np.arange(len(labels)), labels])


def mean_surprise(probs, labels):
    return surprises(probs, labels).mean()


def squared_shares(probs, labels):
    return probs**2 / (probs**2).sum(axis=1, keepdims=True)


def lead_and_count(probs, labels):
    return np.mean(probs.max(axis=1) - probs.min(axis=1)), np.sum(labels == 0) + len(labels)


def task(reference):
    return Task(name="answer", title="", points=1, inputs=tables, reference=reference)


def after(reference, change):
    return reference, lambda probs, labels: change(reference(probs, labels))


@pytest.mark.parametrize(
    ("reference", "answer", "words"),
    [
        (*after(mean_surprise, lambda x: 100 * x), "a percentage"),
        (*after(mean_surprise, lambda x: -x), "sign flipped"),
        (*after(squared_shares, lambda x: 1 - x), "complement"),
        (*after(surprises, lambda x: x + 1), "off by one"),
        (*after(surprises, lambda x: x[1:]), "off by one"),
        (*after(surprises, lambda x: x / np.log(2)), "not bits"),
        (*after(surprises, lambda x: x[:, None]), "extra axis"),
        (*after(surprises, lambda x: 2 * x), "is 2 times the right one"),
        (*after(squared_shares, np.transpose), "transpose"),
        (*after(mean_surprise, lambda x: round(x, 2)), "rounded"),
        (*after(mean_surprise, print), "`print` shows"),
        (*after(lead_and_count, lambda x: (x[0], x[1] - 1)), "Only your second value"),
        (mean_surprise, lambda p, y: surprises(p, y).sum(), "a sum where a mean"),
        (mean_surprise, surprises, "still has to be averaged"),
        (surprises, lambda p, y: -np.log(p[:, y]), "on its diagonal"),
        (mean_surprise, lambda p, y: p.sum(2), "fewer axes"),
        (mean_surprise, lambda p, y: surprises(p, y)[y > 9].mean(), "a mean of no values"),
    ],
)
def test_a_general_slip_is_named(reference, answer, words):
    for seed in range(3):
        verdict = mark(task(reference), answer, seed)
        assert words in verdict.mistake, verdict.message
        assert verdict.mistake in verdict.message


def test_a_known_mistake_is_not_named_for_an_error_that_it_only_shares_the_type_of():
    mistake = Mistake(lambda p, y: p[len(p)], "One row too far.")
    known = replace(task(mean_surprise), mistakes=(mistake,))
    assert mark(known, lambda p, y: p[len(p)], 0).mistake == "One row too far."
    assert "too far" not in mark(known, lambda p, y: p[0, 0, 0], 0).mistake


def test_a_known_mistake_must_give_every_wrong_result():
    def top(probs, labels):
        return -np.log(probs.max(axis=1)).mean()

    known = replace(task(mean_surprise), mistakes=(Mistake(top, "Use the true class."),))
    assert mark(known, lambda p, y: top(p, y) + (len(y) == 40), 0).mistake == ""
    partly = mark(known, lambda p, y: (top if len(y) > 3 else mean_surprise)(p, y), 0)
    assert partly.mistake == "Use the true class."


@pytest.mark.parametrize("reference", [surprises, mean_surprise, squared_shares, lead_and_count])
def test_results_that_no_slip_explains_get_no_diagnosis(reference):
    rng = np.random.default_rng(0)
    changes = [
        lambda x: x * rng.uniform(1.1, 3, np.shape(x)),
        lambda x: np.zeros(np.shape(x)),
        lambda x: np.full(np.shape(x), np.nan),
        lambda x: np.cos(x),
        lambda x: 1e-17 * rng.normal(size=np.shape(x)),
    ]
    for change in changes:
        for seed in range(3):
            assert mark(task(reference), after(reference, change)[1], seed).mistake == ""


def test_the_packages_refusal_is_about_what_the_learner_passed_on():
    said = mark(task(surprises), lambda p, y: uq.entropy(p - 0.5), 0).message
    assert "`entropy` refuses what you gave it. Probabilities must lie in [0, 1]." in said
    assert "`probs` of shape (3, 3), from -0." in said
    assert "softmax" not in said
