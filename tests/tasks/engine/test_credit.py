"""Groups of cases and tiers of a score earn part of a task's points."""

import copy
import pickle
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest

from uqcourse.tasks import Group, Mistake, Scoring, Task, Tier, with_truth
from uqcourse.tasks.engine.judging import mark
from uqcourse.tasks.engine.showing import as_bars

MEAN = Task(
    name="mean",
    title="A mean",
    points=6,
    inputs=(
        Group("Ordinary values", 3, lambda rng: ((rng.random(n),) for n in (2, 5))),
        Group("Missing values", 2, lambda rng: [(np.array([1, np.nan, 3]),)]),
        Group("No values", 1, lambda rng: [(np.array([]),)]),
    ),
    reference=lambda x: np.nanmean(x) if len(x) else 0,
    mistakes=(Mistake(np.mean, "A missing value spoils the sum."),),
)


def line(rng):
    for _ in range(3):
        x = rng.normal(size=500)
        yield with_truth(x, truth=2 * x + 1 + rng.normal(size=500) / 10)


def error(result, truth):
    return {"error": np.mean((result - truth) ** 2), "bias": abs(np.mean(result - truth))}


LINE = Task(
    name="line",
    title="A line",
    points=5,
    inputs=line,
    reference=lambda x: 2 * x + 1,
    scoring=Scoring(
        measure=error,
        tiers=(
            Tier("Follows x", 2, below={"error": 2}, advice="Use x."),
            Tier("Unbiased", 3, below={"bias": 0.1}, advice="Add an intercept."),
        ),
        baselines={"a constant": np.ones_like},
    ),
)


def unfinished(x):
    if not np.isnan(x).any():
        raise NotImplementedError
    return np.nanmean(x)


@pytest.mark.parametrize(
    ("answer", "status", "points"),
    [
        (lambda x: np.nansum(x) / max(np.isfinite(x).sum(), 1), "passed", 6),
        (np.nanmean, "partial", 5),
        (np.mean, "partial", 3),
        (lambda x: np.nansum(x), "partial", 1),
        (unfinished, "partial", 2),
        (lambda x: x[0] + 9, "failed", 0),
    ],
)
def test_each_group_earns_its_own_points(answer, status, points):
    verdict = mark(MEAN, answer, 0)
    assert (verdict.status, verdict.points(MEAN.points)) == (status, points)


def test_feedback_says_which_groups_were_met_and_names_the_mistake():
    lines = mark(MEAN, np.mean, 0).message.splitlines()
    assert lines[0] == "Not yet. A missing value spoils the sum."
    assert lines[-3:] == [
        "  ✓ Ordinary values (3/3)",
        "  ✗ Missing values (0/2)",
        "  ✗ No values (0/1)",
    ]


@pytest.mark.parametrize(
    ("answer", "points", "words"),
    [
        (lambda x: 1 + x * 2.01, 5, "✓ Unbiased: bias below 0.1 (3/3)"),
        (lambda x: 2 * x, 2, "Add an intercept."),
        (np.ones_like, 0, "Use x."),  # unbiased, but the tier below it is missed
        (lambda x: x * np.nan, 0, "error nan"),
        (lambda x: x[:7], 0, "not the form"),
        (lambda x: "good", 0, "not the form"),
        (lambda x: x[999], 0, "IndexError"),
        (lambda x: None, 0, "end in a `return`"),
    ],
)
def test_tiers_are_climbed_in_order(answer, points, words):
    verdict = mark(LINE, answer, 0)
    assert verdict.points(LINE.points) == points
    assert words in verdict.message
    assert "expected" not in verdict.message


def test_advice_is_about_the_measure_that_was_missed_and_a_later_tier_says_that_it_waits():
    first = Tier("Both", 2, below={"error": 2, "bias": 0.1}, advice={"error": "E!", "bias": "B!"})
    tiers = (first, Tier("Unbiased", 3, below={"bias": 0.5}))
    said = mark(replace(LINE, scoring=replace(LINE.scoring, tiers=tiers)), np.ones_like, 1).message
    assert said.startswith("Not yet. `error` must be below 2, and is ")
    assert said.split("\n")[1] == "E!"
    assert "B!" not in said
    assert said.endswith("met, but it needs the tiers above (0/3)")


def test_the_picture_puts_the_answer_beside_the_baselines():
    measures = mark(LINE, lambda x: 2 * x, 0).measures
    assert measures["yours"]["error"] == pytest.approx(1, abs=0.1)
    assert measures["a constant"]["error"] == pytest.approx(4, abs=0.5)
    picture = as_bars({"<b>": {"m": 1.0}, "half": {"m": 0.5}, "broken": {"m": np.nan}})
    assert all(f"width:{width}%" in picture for width in (100.0, 50.0, 0.0))
    assert "&lt;b&gt;" in picture


def test_an_answer_never_receives_the_truth():
    case = with_truth("shown", truth="secret")
    assert b"secret" not in cloudpickle.dumps([case]) + pickle.dumps(case)
    assert type(copy.deepcopy(case)) is tuple


@pytest.mark.parametrize("task", [MEAN, LINE])
def test_the_parts_must_add_up(task):
    with pytest.raises(ValueError, match="has 9 points, but its parts"):
        replace(task, points=9)
