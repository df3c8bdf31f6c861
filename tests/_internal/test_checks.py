import numpy as np
import pytest

import uqcourse as uq
from uqcourse._internal import checks


@pytest.mark.parametrize(
    ("probs", "labels", "cause"),
    [
        ([[0.5, 0.5], [1.0]], [0, 0], "rectangular"),
        ([["a", "b"]], [0], "real numbers"),
        ([0.5 + 0j], [0], "real numbers"),
        ([None, 0.5], [0, 1], "NaN"),
        (np.ma.array([0.5, 0.5], mask=[0, 1]), [0, 1], "masked"),
        (0.5, [0], "must have shape"),
        (np.full((1, 1, 2), 0.5), [0], "must have shape"),
        ([[0.5, 0.5]], [[0, 1]], "one-hot"),
        ([[0.5, 0.5]], [0, 1], "Lengths differ"),
        ([[0.5, 0.5]], [0.5], "whole numbers"),
        ([[0.5, 0.5]], [np.nan], "NaN"),
        ([[0.5, 0.5]], ["cat"], "real numbers"),
        ([0.5], [2], "expected 0 to 1"),
        ([1.5], [1], "found 1.5"),
        ([[0.5, 0.4]], [1], "sums to 0.9"),
    ],
)
def test_refusals_name_the_cause(probs, labels, cause):
    with pytest.raises(ValueError, match=cause):
        uq.nll(probs, labels)


@pytest.mark.parametrize("n_classes", [3, 1000])
def test_rows_rounded_to_float16_pass_unchanged(n_classes):
    probs = np.random.default_rng(0).dirichlet(np.ones(n_classes), 50).astype("f2")
    np.testing.assert_array_equal(checks.probabilities(checks.predictions(probs)), probs)


@pytest.mark.parametrize("value", [0, 11, 2.5, "3", None, np.nan])
def test_count_refuses(value):
    with pytest.raises(ValueError, match="size must be a whole number from 1 to 10"):
        checks.count(value, "size", most=10)


@pytest.mark.parametrize("value", [0, 1, np.nan, "0.5", None, [0.5]])
def test_between_refuses(value):
    with pytest.raises(ValueError, match=r"rate must be a number in \(0, 1\)"):
        checks.between(value, "rate", 0, 1)


def test_numpy_scalars_and_a_closed_lower_end_pass():
    assert checks.count(np.uint8(3), "size") == 3
    assert checks.between(np.float16(0), "rate", 0, 1, from_low=True) == 0


def test_option_lists_the_choices():
    with pytest.raises(ValueError, match="kind must be one of 'a', 'b'"):
        checks.option(["a"], "kind", ("a", "b"))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("n_classes", "decimals"), [(10, 2), (100, 2), (1000, 3)])
def test_rounded_rows_are_scored_as_they_stand(n_classes, decimals, dtype):
    logits, labels = uq.datasets.simulated_logits(2000, 1.5, n_classes)
    exact = uq.softmax(logits)
    rounded = exact.round(decimals).astype(dtype)
    assert not checks.sums_to_one(rounded)
    for score in (uq.ece, uq.brier):
        assert score(rounded, labels) == pytest.approx(score(exact, labels), abs=0.005)
    sets = uq.conformal_sets(rounded, labels, rounded, 0.3)
    assert sets[np.arange(2000), labels].mean() >= 0.7


@pytest.mark.parametrize(
    ("probs", "labels", "advice"),
    [
        ([[70, 30]], [0], "percentages by 100"),
        ([-2.0, 3.0], [0, 1], "expit"),
        ([[1 + 1e-5, -1e-5]], [0], "clip"),
        ([[0.91, 0.82, 0.13]], [0], "multi-label"),
        ([[0.3, 0.3, 0.3]], [0], "two decimals"),
        ([[0.0] * 300], [0], "sums to 0"),
        ([[0.5, 0.5]], [[1, 1]], "multi-label"),
    ],
)
def test_advice_fits_the_input(probs, labels, advice):
    with pytest.raises(ValueError, match=advice) as refusal:
        uq.ece(probs, labels)
    assert "uq.softmax first" not in str(refusal.value)
    assert "argmax" not in str(refusal.value)
