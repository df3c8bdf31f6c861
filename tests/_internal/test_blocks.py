import tracemalloc

import numpy as np
import pytest
from scipy.special import softmax

import uqcourse as uq
from uqcourse._internal import blocks, gaps

ROUTES = [blocks.FEW_CLASSES, blocks.FEW_CLASSES + 1]


def rows_beyond_one_block(n_classes):
    return blocks.SHARED_VALUES // n_classes + 7


@pytest.mark.parametrize(("n_rows", "row_size"), [(1, 1), (10, 2), (11, 2), (3, 100)])
def test_blocks_cover_each_row_once(n_rows, row_size):
    rows = list(range(n_rows))
    assert [r for block in blocks.row_blocks(n_rows, row_size, 10) for r in rows[block]] == rows


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("n_classes", ROUTES)
def test_top_label_is_argmax_with_ties_and_across_blocks(n_classes, dtype):
    rng, n = np.random.default_rng(0), rows_beyond_one_block(n_classes)
    votes, probs = (
        rng.integers(n_classes, size=(4, n)) % [[3], [3], [3], [99]],
        np.zeros((n, n_classes)),
    )
    np.add.at(probs, (np.arange(n), votes), 0.25)
    probs = probs.astype(dtype)
    probs[-1, probs[-1] == 0] = -0.0
    confidence, correct = uq.top_label(probs, votes[0])
    np.testing.assert_array_equal(confidence, probs.max(axis=1))
    np.testing.assert_array_equal(correct, probs.argmax(axis=1) == votes[0])


@pytest.mark.parametrize("n_classes", ROUTES)
def test_one_plus_rounding_counts_as_one(n_classes):
    probs = np.eye(n_classes, dtype="f4") * np.float32(1 + 2e-7)
    confidence, correct = uq.top_label(probs, np.arange(n_classes))
    assert (confidence == 1).all() and correct.all()


@pytest.mark.parametrize("n_classes", ROUTES)
@pytest.mark.parametrize(
    ("fault", "cause"), [(np.nan, "NaN"), (-1e-4, "lie in"), (np.inf, "lie in"), (0.3, "sum to 1")]
)
def test_a_fault_in_the_last_block_is_found(n_classes, fault, cause):
    probs = np.zeros((rows_beyond_one_block(n_classes), n_classes), "f4")
    probs[:, 0], probs[-1, -1] = 1, fault
    with pytest.raises(ValueError, match=cause):
        uq.top_label(probs, np.zeros(len(probs), int))


@pytest.mark.parametrize("shape", [(17_000, 5), (2_100, 40)])
def test_logit_summaries_match_their_definitions(shape):
    logits = np.random.default_rng(0).normal(0, 3, shape)
    top = blocks.row_maxima(logits)
    np.testing.assert_array_equal(top, logits.max(axis=1))
    u = 0.7 * (logits - top[:, None])
    probs = softmax(u, axis=1)
    mean = (probs * u).sum(axis=1, keepdims=True)
    central = [(probs * (u - mean) ** power).sum(axis=1).mean() for power in (2, 3)]
    assert gaps.gap_cumulants(logits, top, 0.7) == pytest.approx([mean.mean(), *central])
    assert gaps.uniform_gap(logits, top) == pytest.approx(top.mean() - logits.mean())


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("function", [uq.ece, uq.fit_temperature])
def test_extra_memory_is_under_a_quarter_of_a_wide_input(function, dtype):
    logits, labels = uq.datasets.simulated_logits(50, n_classes=1000)
    values = np.tile((uq.softmax(logits) if function is uq.ece else logits).astype(dtype), (120, 1))
    labels = np.tile(labels, 120)
    tracemalloc.start()
    try:
        function(values, labels)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < values.nbytes / 4


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 1000, 32), (3000, 70, 20), (2, 600, 10**5)])
def test_tiles_cover_each_members_rows_once(shape):
    visits = np.zeros(shape[:2], int)
    for part in blocks.tiles(*shape):
        visits[part] += 1
    assert (visits == 1).all()


@pytest.mark.parametrize("n_classes", [2, 3, *ROUTES])
def test_top_two_with_ties_and_masks(n_classes):
    values = np.random.default_rng(0).choice([-np.inf, 0, 1, 2, 3], (200, n_classes))
    np.testing.assert_array_equal(blocks.top_two(values), np.sort(values)[:, -2:].T)
