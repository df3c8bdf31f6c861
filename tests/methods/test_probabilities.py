import numpy as np
import pytest
from scipy import special

import uqcourse as uq


@pytest.mark.parametrize("shape", [(5,), (20, 3), (20, 40), (2, 5, 4)])
@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_softmax_matches_scipy(shape, scale):
    logits = np.random.default_rng(0).normal(0, scale, shape)
    expected = special.softmax(logits / 1.7, axis=-1)
    np.testing.assert_allclose(uq.softmax(logits, 1.7), expected, atol=1e-12)


@pytest.mark.parametrize("mask", [-np.inf, -1e9, np.finfo("f4").min])
def test_a_masked_class_gets_nothing(mask):
    assert uq.softmax(np.float32([1, mask, 1]), 0.5).tolist() == [0.5, 0, 0.5]


def test_float16_logits_are_widened_before_they_are_subtracted():
    found = uq.softmax(np.float16([60_000, -60_000]), 60_000)
    assert found == pytest.approx(special.softmax([1, -1]), rel=1e-6)


def test_temperatures_beyond_the_range_of_float32_give_the_limits():
    logits = np.float32([2, 1, -np.inf])
    assert uq.softmax(logits, 1e-60).tolist() == [1, 0, 0]
    assert uq.softmax(logits, 1e60).tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("logits", "temperature", "cause"),
    [
        ([0, np.nan], 1, "NaN"),
        ([0] * 40 + [np.nan], 1, "NaN"),
        ([0, np.inf], 1, r"\+inf"),
        ([-np.inf, -np.inf], 1, "all -inf"),
        ([[1], [2]], 1, "two or more classes"),
        ([0, 1], 0, "temperature"),
    ],
)
def test_softmax_refuses(logits, temperature, cause):
    with pytest.raises(ValueError, match=cause):
        uq.softmax(logits, temperature)


def test_flat_probabilities_have_the_top_label_of_their_two_columns():
    p, labels = np.array([0, 0.25, 0.5, 0.5, 1]), [0, 1, 0, 1, 1]
    expected = [[1, 0.75, 0.5, 0.5, 1], [1, 0, 1, 0, 1]]
    np.testing.assert_array_equal(uq.top_label(p, labels), expected)
    np.testing.assert_array_equal(uq.top_label(np.c_[1 - p, p], labels), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("scale", [3, 10])
def test_narrow_logits_score_as_they_do_in_float64(dtype, scale):
    logits, labels = uq.datasets.convnet_logits()
    narrow = (scale * logits[0]).astype(dtype)
    found, expected = uq.softmax(narrow), special.softmax(narrow.astype("f8"), axis=1)
    assert uq.nll(found, labels) == pytest.approx(uq.nll(expected, labels))
    assert uq.aurc(*uq.top_label(found, labels)) == pytest.approx(
        uq.aurc(*uq.top_label(expected, labels)), abs=1e-4
    )


def test_tiny_flat_probabilities_keep_their_order_as_confidences():
    confidence, _ = uq.top_label(np.float32([1e-9, 1e-10, 1e-11]), [0, 0, 0])
    assert (np.diff(confidence) > 0).all()


@pytest.mark.parametrize("temperature", [0.01, 0.3, 1, 2.2, 50])
@pytest.mark.parametrize("spread", [0.01, 3, 100])
def test_float32_logits_lose_no_more_than_their_own_rounding(spread, temperature):
    logits = np.random.default_rng(0).normal(0, spread, (500, 7)).astype(np.float32)
    exact = special.log_softmax(logits.astype(float) / temperature, axis=1)
    probs, in_range = uq.softmax(logits, temperature), exact > -700
    np.testing.assert_allclose(np.log(probs[in_range]), exact[in_range], rtol=3e-7, atol=3e-7)
    np.testing.assert_array_equal(probs, [uq.softmax(row, temperature) for row in logits])


def test_float32_logits_keep_the_doubt_of_a_sure_row():
    logits = np.float32([[0, -20], [0, -25], [0, -30]])
    doubt = 1 - uq.softmax(logits)[:, 0]
    np.testing.assert_allclose(doubt, special.expit([-20, -25, -30]), rtol=0.01)


def test_a_hot_temperature_keeps_the_winner_among_float32_logits():
    assert uq.softmax(np.float32([1, 1.001]), 1e6).argmax() == 1


def test_one_plus_rounding_counts_as_one():
    confidence, correct = uq.top_label(np.eye(3, dtype="f4") * np.float32(1 + 2e-7), [0, 1, 2])
    assert (confidence == 1).all() and correct.all()


def test_ipython_shows_the_formula():
    from IPython.core.oinspect import getsource

    assert "np.exp(" in getsource(uq.softmax)
