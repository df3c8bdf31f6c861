"""Whatever a task forbids is either noticed, or refused when the task is defined."""

import math
import statistics
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import scipy

import uqcourse as uq
from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.tasks.engine.judging import mark

EXPECTED_MISTAKES = load_assignment("00_start_here").task("expected_mistakes")


def right(confidence):
    return sum(1 - confidence)


@pytest.mark.parametrize(
    "tool",
    [
        np.var,
        np.sort,
        np.linalg.norm,
        partial(np.quantile, q=0.5),
        statistics.fmean,
        scipy.special.softmax,
        scipy.stats.entropy,
        scipy.stats.norm.cdf,
        pd.Series,
        np.poly1d,
        statistics.NormalDist.from_samples,
        partial(uq.conformal_quantile, alpha=0.5),
    ],
)
def test_a_call_is_noticed_under_any_alias(tool):
    task = replace(EXPECTED_MISTAKES, forbidden=(tool,))

    def hands_over(confidence):
        tool(confidence)
        return right(confidence)

    assert "write that yourself" in mark(task, hands_over, 0).message
    assert mark(task, right, 0).status == "passed"


class InheritsEverything(statistics.NormalDist):
    pass


@pytest.mark.parametrize(
    "tool",
    [
        np.exp,
        np.add.reduce,
        np.dot,
        np.ndarray.var,
        np.ndarray,
        scipy.special.expit,
        sorted,
        math.fsum,
        partial(max, 0),
        cache(right),
        InheritsEverything,
        np,
        "np.var",
    ],
)
def test_a_guard_that_could_do_nothing_is_refused(tool):
    with pytest.raises(ValueError, match="cannot be seen"):
        replace(EXPECTED_MISTAKES, forbidden=(tool,))


def test_a_missing_comma_is_named():
    with pytest.raises(ValueError, match="comma"):
        replace(EXPECTED_MISTAKES, forbidden=np.var)
