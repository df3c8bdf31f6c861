"""Large inputs give the answers of independent oracles, in little extra memory."""

import tracemalloc

import numpy as np
import pytest
import scipy
from scipy.spatial.distance import cdist
from sklearn.isotonic import IsotonicRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import uqcourse as uq
from uqcourse import active, ood, regression


def frozen(array):
    array.flags.writeable = False
    return array


@pytest.fixture(scope="module", params=[4, 100])
def large(request):
    n_rows = 1_200_000 // request.param + 7
    logits, labels = uq.datasets.simulated_logits(n_rows, 2.0, request.param)
    logits = logits.astype(np.float32)
    probs = scipy.special.softmax(logits.astype(np.float64), axis=1)
    return frozen(logits), frozen(probs), frozen(labels)


def test_scores_match_scipy(large):
    logits, probs, labels = large
    energy = scipy.special.logsumexp(logits.astype(np.float64), axis=1)
    for given, tolerance in [(logits.astype(np.float64), 1e-13), (logits, 3e-6)]:
        np.testing.assert_allclose(uq.softmax(given), probs, rtol=tolerance)
        np.testing.assert_allclose(ood.energy_score(given), energy, rtol=0, atol=tolerance)

    members = frozen(np.stack([probs, probs[::-1]]))
    total, aleatoric, _ = uq.decompose(members)
    np.testing.assert_allclose(total, scipy.stats.entropy(members.mean(axis=0), axis=1))
    np.testing.assert_allclose(aleatoric, scipy.stats.entropy(members, axis=2).mean(axis=0))
    np.testing.assert_allclose(active.entropy(members), total)
    second, first = np.sort(members.mean(axis=0))[:, -2:].T
    np.testing.assert_allclose(active.margin(members), 1 - (first - second))

    confidence, correct = probs.max(axis=1), probs.argmax(axis=1) == labels
    gaps = np.histogram(confidence, 15, (0, 1), weights=correct - confidence)[0]
    assert uq.ece(probs, labels) == pytest.approx(np.abs(gaps).sum() / len(labels))
    assert uq.nll(probs, labels) == pytest.approx(-np.log(probs[range(len(labels)), labels]).mean())


def test_a_fault_in_the_last_block_is_found(large):
    _, probs, labels = large
    faulty = probs.copy()
    faulty[-1, -1] = np.nan
    calls = [
        uq.softmax,
        uq.entropy,
        lambda p: uq.decompose(p[None]),
        lambda p: active.margin(p[None]),
    ]
    for call in [
        *calls,
        lambda p: uq.ece(p, labels),
        lambda p: uq.nll(p, labels),
        lambda p: uq.brier(p, labels),
    ]:
        with pytest.raises(ValueError, match="NaN"):
            call(faulty)


def test_vector_scaling_ends_where_its_loss_is_flat_on_any_number_of_threads(large):
    logits, _, labels = large
    fitted = uq.VectorScaling().fit(logits, labels)
    n_rows, n_classes = logits.shape
    targets = (n_rows * np.eye(n_classes)[labels] + 1 / n_classes) / (n_rows + 1)
    errors = fitted.predict_proba(logits) - targets
    assert np.abs(errors.mean(axis=0)).max() < 1e-6
    assert np.abs((errors * logits).mean(axis=0)).max() < 1e-6
    with threadpool_limits(1):
        np.testing.assert_allclose(uq.VectorScaling().fit(logits, labels).scale_, fitted.scale_)


def test_extra_memory_stays_under_the_inputs_size(large):
    logits, probs, labels = large
    means = probs.reshape(4, -1)
    for call, given in [
        (uq.VectorScaling().fit, (logits, labels)),
        (uq.ece, (probs, labels)),
        (ood.energy_score, (logits,)),
        (uq.datasets.draw_labels, (probs,)),
        (ood.estimate_prior, (probs, probs.mean(axis=0))),
        (regression.nll, (means, means + 1, means[0])),
    ]:
        with threadpool_limits(1):  # each thread holds a block
            tracemalloc.start()
            result = call(*given)
            extra = tracemalloc.get_traced_memory()[1] - getattr(result, "nbytes", 0)
            tracemalloc.stop()
        assert extra < sum(array.nbytes for array in given)


@pytest.mark.parametrize("is_sample_misleading", [False, True])
def test_platt_ends_where_its_loss_is_flat(is_sample_misleading):
    rng = np.random.default_rng(0)
    scores = rng.normal(2, 3, 30_000)
    labels = rng.random(len(scores)) < scipy.special.expit(scores / 2)
    if is_sample_misleading:
        labels[::11] = scores[::11] < 0  # the rows that give the search its start
    n1, n0 = labels.sum(), (~labels).sum()
    targets = np.where(labels, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))
    errors = uq.PlattScaling().fit(scores, labels).predict_proba(scores)[:, 1] - targets
    assert abs(errors.mean()) < 1e-9
    assert abs(np.mean(errors * scores)) < 1e-9


def test_isotonic_with_many_ties_matches_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 3, 100_000).round(2)
    labels = rng.random(len(scores)) < scipy.special.expit(scores)
    ours = uq.IsotonicCalibration().fit(scores, labels).predict_proba(scores)[:, 1]
    np.testing.assert_allclose(ours, IsotonicRegression().fit_transform(scores, labels), atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_isotonic_on_a_few_tied_scores_leaves_out_masked_examples(seed):
    rng = np.random.default_rng(seed)
    scores, labels = rng.integers(-3, 4, 12) * 2.0, np.r_[0, 1, rng.integers(2, size=10)]
    logits = np.vstack([np.c_[0 * scores, scores], [[0, -np.inf], [-np.inf, 0]]])
    fitted = uq.IsotonicCalibration().fit(logits, np.r_[labels, 1, 0])
    new = np.linspace(-8, 8, 33)
    expected = IsotonicRegression(out_of_bounds="clip").fit(scores, labels).predict(new)
    np.testing.assert_allclose(fitted.predict_proba(new)[:, 1], expected, atol=1e-12)


@pytest.mark.parametrize("spread", [1, 30, 3000])
def test_platt_uses_exact_log_odds_however_sure_the_prediction(spread):
    logits, labels = uq.datasets.simulated_logits(200, spread, 5)
    logits[0, labels[0] != np.arange(5)] = -np.inf
    others = [scipy.special.logsumexp(np.delete(logits, k, axis=1), axis=1) for k in range(5)]
    log_odds = (logits - np.transpose(others))[1:]
    for k, curve in enumerate(uq.PlattScaling().fit(logits[1:], labels[1:]).curves_):
        alone = uq.PlattScaling().fit(log_odds[:, k], labels[1:] == k)
        np.testing.assert_allclose(curve, alone.curves_[0], rtol=1e-6)
    found = uq.PlattScaling().fit(logits, labels).predict_proba(logits)
    assert found[0, labels[0]] == 1


@pytest.mark.parametrize("rank", [1, 10, 1500, 2100])
def test_neighbours_match_scikit_learn(rank):
    rng = np.random.default_rng(0)
    known = rng.normal(size=(2100, 6))
    new = rng.normal(size=(300, 6))
    known[-1] = new[-1] = 0
    search = NearestNeighbors(n_neighbors=rank, algorithm="brute").fit(normalize(known))
    distances = search.kneighbors(normalize(new))[0][:, -1]
    scores = ood.Neighbours(frozen(known), rank).score(frozen(new))
    np.testing.assert_allclose(-scores, distances, atol=1e-9)


@pytest.mark.parametrize("rank", [1, 3, 10])
def test_float32_features_find_their_twins_as_well_as_their_far_neighbours(rank):
    rng = np.random.default_rng(0)
    known = rng.normal(size=(1100, 40)).astype(np.float32)
    known[-4:] = known[0] + rng.normal(0, 1e-4, known[-4:].shape)
    new = np.vstack([known[:5], rng.normal(size=(300, 40)).astype(np.float32)])
    distances = np.sort(cdist(normalize(new.astype(float)), normalize(known.astype(float))))
    scores = ood.Neighbours(known, rank).score(new)
    np.testing.assert_allclose(-scores, distances[:, rank - 1], rtol=1e-6, atol=1e-7)


def test_mixture_scores_match_their_definitions():
    rng = np.random.default_rng(0)
    shape = 3, 70_001
    means, sds, y = rng.normal(size=shape), rng.uniform(0.5, 2, shape), rng.normal(size=shape[1])
    y[-1] = 500  # where every density underflows
    members = scipy.stats.norm(means, sds)
    np.testing.assert_allclose(regression.pit(means, sds, y), members.cdf(y).mean(axis=0))
    log_density = scipy.special.logsumexp(members.logpdf(y), axis=0, b=1 / 3)
    assert regression.nll(means, sds, y) == pytest.approx(-log_density.mean())
    one, other = (rng.permuted(members.rvs(shape, rng), axis=0)[0] for _ in range(2))
    by_drawing = np.mean(abs(one - y) - abs(one - other) / 2)
    assert regression.crps(means, sds, y) == pytest.approx(by_drawing, abs=0.02)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(50, 3), (100_000, 3), (9000, 40)])
def test_of_tied_classes_the_first_wins(n_rows, n_classes, dtype):
    rng, probs = np.random.default_rng(0), np.zeros((n_rows, n_classes))
    votes = rng.integers(3, size=(4, n_rows)) * (n_classes // 3)
    np.add.at(probs, (np.arange(n_rows), votes), 0.25)
    probs[::2] *= 1.009  # a sum that is still allowed, so that two classes can tie above a half
    probs = np.minimum(probs, 1).astype(dtype)
    probs[-1, probs[-1] == 0] = -0.0
    confidence, correct = uq.top_label(probs, votes[0])
    np.testing.assert_array_equal(confidence, probs.max(axis=1))
    np.testing.assert_array_equal(correct, probs.argmax(axis=1) == votes[0])


@pytest.mark.parametrize("n_classes", [3, 40])
def test_the_first_class_wins_a_tie_that_rounding_has_raised(n_classes):
    probs = np.zeros((2, n_classes))
    probs[:, 1:3] = 0.51
    assert uq.top_label(probs, [1, 2])[1].tolist() == [True, False]


@pytest.mark.parametrize("shape", [(1, 300), (50, 300), (5000, 300), (150_000, 5)])
def test_the_layout_in_memory_does_not_change_the_top_label(shape):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 50, shape)  # with many ties
    probs = counts / counts.sum(axis=1, keepdims=True)
    last_of_the_tied = shape[1] - 1 - counts[:, ::-1].argmax(axis=1)
    for stored in (probs, np.asfortranarray(probs), probs.repeat(2, axis=1)[:, ::2]):
        for labels in (counts.argmax(axis=1), last_of_the_tied):
            confidence, correct = uq.top_label(stored, labels)
            np.testing.assert_array_equal(confidence, probs.max(axis=1))
            np.testing.assert_array_equal(correct, counts.argmax(axis=1) == labels)


@pytest.mark.parametrize("n_classes", [4, 40])
@pytest.mark.parametrize(
    ("fault", "cause"), [(-1e-4, "lie in"), (np.inf, "lie in"), (0.3, "sum to 1")]
)
def test_a_bad_probability_in_the_last_row_is_named(n_classes, fault, cause):
    probs = np.zeros((300_000 // n_classes, n_classes), "f4")
    probs[:, 0], probs[-1, -1] = 1, fault
    with pytest.raises(ValueError, match=cause):
        uq.top_label(probs, np.zeros(len(probs), int))


@pytest.mark.parametrize("shape", [(300_000,), (2, 300_000), (3, 20_000, 5), (20_000, 3, 5)])
def test_softmax_and_entropy_take_any_shape_and_named_arguments(shape):
    logits = np.random.default_rng(0).normal(size=shape)
    probs = scipy.special.softmax(logits / 2, axis=-1)
    np.testing.assert_allclose(uq.softmax(logits=logits, temperature=2), probs)
    np.testing.assert_allclose(uq.entropy(probs=probs), scipy.stats.entropy(probs, axis=-1))


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("function", [uq.ece, uq.fit_temperature])
def test_extra_memory_is_under_a_quarter_of_a_wide_input(function, dtype):
    logits, labels = uq.datasets.simulated_logits(50, n_classes=1000)
    values = np.tile((uq.softmax(logits) if function is uq.ece else logits).astype(dtype), (120, 1))
    labels = np.tile(labels, 120)
    with threadpool_limits(1):
        tracemalloc.start()
        function(values, labels)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < values.nbytes / 4


@pytest.mark.parametrize(("members", "n_rows"), [(5, 3000), (3000, 70)])
def test_every_member_of_a_large_ensemble_predicts_every_example(members, n_rows):
    rng = np.random.default_rng(0)
    net, X = uq.Network.random((2, 32, 3), members, rng), rng.normal(size=(n_rows, 2))
    hidden = np.maximum(X @ net.weights[0] + net.biases[0], 0)
    expected = hidden @ net.weights[1] + net.biases[1]
    np.testing.assert_allclose(net.sample_logits(X), expected, atol=1e-4)


@pytest.mark.parametrize("members", [50, 400])
def test_many_wide_members_need_little_extra_memory(members):
    rng = np.random.default_rng(0)
    net, X = uq.Network.random((2, 1024, 2), members, rng), rng.normal(size=(300, 2))
    with threadpool_limits(2):  # each thread holds a block
        tracemalloc.start()
        logits = net.sample_logits(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak - logits.nbytes < 12e6
    last = np.maximum(X @ net.weights[0][-1] + net.biases[0][-1], 0) @ net.weights[1][-1]
    np.testing.assert_allclose(logits[-1], last + net.biases[1][-1], atol=1e-4)
