"""Conformal sets against their definitions, against MAPIE, and by simulation."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_limits

import uqcourse as uq
from uqcourse.conformal import conformal_intervals, coverage_by_group

METHODS = pytest.mark.parametrize("method", ["lac", "aps"])
BY_CLASS = pytest.mark.parametrize("by_class", [False, True])


def sample(n, n_classes=5, seed=0, temperature=1.5):
    logits, labels = uq.datasets.simulated_logits(n, temperature, n_classes, seed=seed)
    return uq.softmax(logits), labels


def coarse_sample(n, n_classes):
    """Multiples of 1/16: exact in every precision, and full of ties and zeros."""
    rng = np.random.default_rng(0)
    probs = rng.multinomial(16, rng.dirichlet(np.full(n_classes, 0.5), n)) / 16
    return probs, uq.datasets.draw_labels(0.9 * probs + 0.1 / n_classes, rng)


def covered(sets, labels):
    return sets[np.arange(len(labels)), labels]


def test_the_rank_is_neither_interpolated_nor_one_too_high():
    assert uq.conformal_quantile(np.arange(19, 0, -1), 0.1) == 18


@METHODS
def test_too_few_rows_give_every_label(method):
    assert uq.conformal_quantile([1, 2, 3, 4, 5], 0.1) == np.inf
    assert uq.conformal_sets(*sample(5), np.eye(5), 0.1, method).all()


def test_the_rank_agrees_with_exact_arithmetic():
    for n in [*range(1, 60), 99, 999, 9999]:
        for percent in range(1, 100):
            rank = math.ceil((n + 1) * Fraction(100 - percent, 100))
            for alpha in (percent / 100, 1 - (100 - percent) / 100):
                found = uq.conformal_quantile(np.arange(1.0, n + 1), alpha)
                assert found == (rank if rank <= n else np.inf), (n, alpha)
    assert uq.conformal_quantile([3, 1, np.inf], 1 - 1e-16) == 1


@METHODS
@BY_CLASS
@pytest.mark.parametrize("draw", [sample, coarse_sample])
@pytest.mark.parametrize("shape", [(400, 4), (4000, 70)], ids=["one block", "several"])
def test_sets_equal_the_definition(method, by_class, draw, shape):
    (probs, labels), (n, n_classes) = draw(*shape), shape
    scores, half = 1 - probs, n // 2
    if method == "aps":
        ahead = np.stack([(probs * (probs > p[:, None])).sum(axis=1) for p in probs.T], axis=1)
        scores = ahead + np.random.default_rng(7).random((n, 1)) * probs
    own = covered(scores, labels)[:half]
    groups = [own[labels[:half] == k] for k in range(n_classes)] if by_class else [own]
    limits = [np.append(np.sort(g), np.inf)[-(-(len(g) + 1) * 4 // 5) - 1] for g in groups]
    expected = scores <= limits
    if method == "aps":
        expected |= probs == probs.max(axis=1, keepdims=True)
    data = probs[:half], labels[:half], probs[half:]
    found = uq.conformal_sets(*data, 0.2, method, 7, class_conditional=by_class)
    np.testing.assert_array_equal(found, expected[half:], strict=True)


class Stored(ClassifierMixin, BaseEstimator):
    """A model whose inputs are its probabilities."""

    def fit(self, X, y):
        self.classes_, self.n_features_in_ = np.arange(X.shape[1]), X.shape[1]
        return self

    def predict_proba(self, X):
        return X

    def predict(self, X):
        return X.argmax(axis=1)


def mapie_sets(cal_probs, cal_labels, probs, alpha, method, last_label=True):
    model = Stored().fit(cal_probs, cal_labels)
    peer = SplitConformalClassifier(model, 1 - alpha, method, random_state=0)
    peer.conformalize(cal_probs, cal_labels)
    _, sets = peer.predict_set(probs, conformity_score_params={"include_last_label": last_label})
    return sets[:, :, 0]


@pytest.mark.parametrize("alpha", [0.03, 0.1, 0.4])
def test_lac_equals_mapie(alpha):
    data = *sample(500), sample(2000, seed=1)[0], alpha, "lac"
    np.testing.assert_array_equal(uq.conformal_sets(*data), mapie_sets(*data))


def test_aps_differs_from_mapie_only_by_the_random_last_label():
    probs, labels = sample(20_000, seed=1, temperature=1)
    data = *sample(20_000, temperature=1), probs, 0.1, "aps"
    ours, theirs = uq.conformal_sets(*data, 0), mapie_sets(*data, "randomized")
    theirs[np.arange(len(probs)), probs.argmax(axis=1)] = True
    assert np.mean((ours != theirs).sum(axis=1) <= 1) > 0.999
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.02)
    assert covered(ours, labels).mean() == pytest.approx(covered(theirs, labels).mean(), abs=0.01)


@METHODS
@pytest.mark.parametrize(("n", "expected"), [(9, 9 / 10), (14, 14 / 15), (29, 27 / 30)])
def test_mean_coverage_is_the_rank_over_n_plus_one(method, n, expected):
    # Flat probabilities: the top label passes on its own, so APS adds no coverage.
    probs, labels = sample(600 * (n + 50), temperature=0.2)
    coverage = [
        covered(uq.conformal_sets(p[:n], y[:n], p[n:], 0.1, method, seed), y[n:]).mean()
        for seed, (p, y) in enumerate(zip(np.split(probs, 600), np.split(labels, 600), strict=True))
    ]
    assert np.mean(coverage) == pytest.approx(expected, abs=0.014)


@METHODS
def test_only_class_conditional_sets_cover_a_rare_class(method):
    logits = np.random.default_rng(0).normal([0, 0, -3], 1, (60_000, 3))
    probs = uq.softmax(logits)
    labels = uq.datasets.draw_labels(probs, 1)
    data, truth = (probs[::2], labels[::2], probs[1::2], 0.1, method, 0), labels[1::2]
    assert uq.conformal_sets(*data)[truth == 2, 2].mean() < 0.5
    sets = uq.conformal_sets(*data, class_conditional=True)
    assert min(sets[truth == k, k].mean() for k in range(3)) > 0.87


@METHODS
def test_a_class_never_seen_is_in_every_class_conditional_set(method):
    probs, labels = sample(500)
    sets = uq.conformal_sets(probs, labels % 4, probs, 0.1, method, 0, class_conditional=True)
    assert sets.all(axis=0).tolist() == [False] * 4 + [True]


@METHODS
def test_saturated_float32_probabilities_keep_their_order(method):
    probs, labels = sample(8000, temperature=12)
    probs = probs.astype("f4")
    sets = uq.conformal_sets(probs[::2], labels[::2], probs[1::2], 0.02, method, 0)
    assert covered(sets, labels[1::2]).mean() == pytest.approx(0.98, abs=0.01)


@METHODS
def test_every_form_of_input_gives_the_same_sets(method):
    probs, labels = coarse_sample(200, 2)
    probs.flags.writeable = False
    expected = uq.conformal_sets(probs, labels, probs, 0.2, method, 0)
    forms = [probs.astype(kind) for kind in ("f2", "f4", ">f8", object)]
    forms += [probs.tolist(), np.asfortranarray(probs), probs[:, 1], np.where(probs, probs, -0.0)]
    for form in forms:
        np.testing.assert_array_equal(
            uq.conformal_sets(form, labels, form, 0.2, method, 0), expected
        )


@METHODS
def test_extra_memory_is_small(method):
    probs, labels = np.full((20_000, 500), 1 / 500, "f4"), np.zeros(20_000, int)
    with threadpool_limits(1):  # each thread holds a block
        tracemalloc.start()
        sets = uq.conformal_sets(probs, labels, probs, method=method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak - sets.nbytes < probs.nbytes / 10


@pytest.mark.parametrize("name", ["cal_probs", "probs"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([np.nan, 1], "NaN"),
        ([-0.5, 1.5], "softmax"),
        ([0.2, 0.3], "sum to 1"),
        ([np.inf, 0], "lie"),
    ],
)
def test_a_bad_row_in_a_late_block_is_refused(name, row, cause):
    given = {key: np.full((70_000, 2), 0.5) for key in ("cal_probs", "probs")}
    given[name][-1] = row
    with pytest.raises(ValueError, match=cause):
        uq.conformal_sets(cal_labels=np.zeros(70_000, int), **given)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"alpha": 0}, "alpha"),
        ({"alpha": 90}, "alpha"),
        ({"method": "raps"}, "method"),
        ({"cal_labels": [0, 2]}, "out of range"),
        ({"cal_labels": [0]}, "Lengths differ"),
        ({"probs": np.eye(3)}, r"Fitted on shape \(N, 2\), but probs has shape \(3, 3\)"),
        ({"probs": np.empty((0, 2))}, "empty"),
    ],
)
def test_bad_arguments_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        uq.conformal_sets(
            **{"cal_probs": np.eye(2), "cal_labels": [0, 1], "probs": np.eye(2)} | change
        )


@pytest.mark.parametrize(
    ("scores", "cause"), [([1, np.nan], "NaN"), ([], "empty"), ([[1, 2]], "shape")]
)
def test_bad_scores_are_refused(scores, cause):
    with pytest.raises(ValueError, match=cause):
        uq.conformal_quantile(scores, 0.5)


def test_intervals_by_hand():
    bands = [0, 0, 0], [2, 2, 2], [1, -3, 4], [10], [14]  # scores -1, 3 and 2
    for alpha, margin in [(0.75, -1), (0.5, 2), (0.25, 3), (0.1, np.inf)]:
        np.testing.assert_equal(conformal_intervals(*bands, alpha), ([10 - margin], [14 + margin]))
    with pytest.raises(ValueError, match="Lengths differ"):
        conformal_intervals([0], [2, 2], [1, 1], [0], [1])


@pytest.mark.parametrize("width", [0.3, 2.2])
def test_intervals_mend_bands_that_are_too_narrow_or_too_wide(width):
    rng = np.random.default_rng(0)
    spread = rng.uniform(1, 3, 40_000)
    y, band = rng.normal(0, spread), width * spread
    low, high = conformal_intervals(-band[::2], band[::2], y[::2], -band[1::2], band[1::2])
    assert np.mean((low <= y[1::2]) & (y[1::2] <= high)) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)], ids=["default", "generator"])
def test_aps_covers_a_stream_of_identical_rows_one_call_at_a_time(seed):
    row = np.array([[0.6, 0.4]])
    calibration = row.repeat(999, axis=0), np.arange(999) % 5 < 2
    sets = np.vstack([uq.conformal_sets(*calibration, row, 0.1, "aps", seed) for _ in range(2000)])
    # One fixed draw gives 0.6 or 1. The tolerance is six standard errors.
    assert (sets @ row[0]).mean() == pytest.approx(0.9, abs=0.024)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_one_row_without_its_batch_axis_is_named(n_classes):
    probs, labels = sample(50, n_classes)
    with pytest.raises(ValueError, match=r"probs\[None\]"):
        uq.conformal_sets(probs, labels, probs[0])


def test_tiny_flat_probabilities_keep_their_order_in_float16():
    risk = np.geomspace(1e-6, 1e-4, 99).astype("f2")
    assert uq.conformal_sets(risk, np.zeros(99), risk)[:, 0].sum() == 90


def test_coverage_by_group_by_hand():
    sets = [[True, False], [True, False], [True, True]]
    np.testing.assert_array_equal(coverage_by_group(sets, [0, 1, 1], [0, 0, 2]), [0.5, np.nan, 1])
    with pytest.raises(ValueError, match="True or False"):
        coverage_by_group([[0.2, 0.8]], [0], [0])


@pytest.mark.parametrize("method", ["lac", "aps"])
def test_one_fit_serves_rows_one_at_a_time_as_it_does_together(method):
    logits, labels = uq.datasets.simulated_logits(3000, 1, 5)
    probs = uq.softmax(logits)
    together = uq.conformal_sets(probs[:2000], labels[:2000], probs[2000:], 0.1, method, seed=3)
    conformal = uq.Conformal(0.1, method, seed=3).fit(probs[:2000], labels[:2000])
    assert np.array_equal([conformal.predict_sets(row) for row in probs[2000:]], together)
    with pytest.raises(ValueError, match="Fitted on shape"):
        conformal.predict_sets(np.full((2, 4), 0.25))
    with pytest.raises(ValueError, match="not fitted"):
        uq.Conformal().predict_sets(probs)
