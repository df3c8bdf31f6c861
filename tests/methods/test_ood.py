import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.covariance import EmpiricalCovariance
from sklearn.metrics import roc_curve
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from uqcourse import auroc, datasets, ood, softmax

EVEN, ROWS = [0.5, 0.5], [[1.0, 2.0], [2.0, 1.0], [0.0, 1.0]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_energy_is_logsumexp_even_for_huge_and_masked_logits(rng):
    logits = rng.normal(0, 1000, (50, 4))
    logits[:, 2] = -np.inf
    np.testing.assert_allclose(ood.energy_score(logits), logsumexp(logits, axis=1))


def test_mahalanobis_matches_scikit_learn_when_a_class_never_occurs(rng):
    y = rng.choice([0, 2, 5], 300)
    h, new = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4)) + y[:, None], rng.random((20, 4))
    means = {k: h[y == k].mean(axis=0) for k in (0, 2, 5)}
    pooled = EmpiricalCovariance(assume_centered=True).fit(h - [means[k] for k in y])
    squared = np.min([pooled.mahalanobis(new - mean) for mean in means.values()], axis=0)
    np.testing.assert_allclose(ood.Mahalanobis(h, y, 1e-14).score(new), -np.sqrt(squared), 1e-6)


def test_a_dead_unit_that_fires_is_far_but_finite():
    # The variances are 1 and 0, so the ridge adds 0.001 * 0.5 to each.
    detector = ood.Mahalanobis([[-1, 0], [1, 0]], [0, 0])
    np.testing.assert_allclose(detector.score([[1, 0], [0, 1]]), [-(1.0005**-0.5), -(2000**0.5)])


@pytest.mark.parametrize("rank", [1, 10, 500])
def test_neighbours_matches_scikit_learn_with_rows_of_zeros(rng, rank):
    h, new = rng.normal(size=(500, 6)), rng.normal(size=(300, 6))
    h[0] = new[0] = 0
    distances, _ = NearestNeighbors(n_neighbors=rank).fit(normalize(h)).kneighbors(normalize(new))
    np.testing.assert_allclose(ood.Neighbours(h, rank).score(new), -distances[:, -1], atol=1e-7)


def test_familiar_rows_are_the_positives_of_fpr95():
    scores, familiar = np.r_[1:21, -1, 0, 0.5, 10.5], np.arange(24) < 20
    assert ood.fpr95(scores, familiar) == 0.25
    assert ood.fpr95(-scores, ~familiar) == 0.5  # the other convention


@pytest.mark.parametrize("n", [1, 19, 20, 21, 40, 333])
@pytest.mark.parametrize("decimals", [0, 8])
def test_fpr95_is_a_point_of_scikit_learns_roc_curve(rng, n, decimals):
    familiar = rng.permutation(n + 200) < n
    scores = rng.normal(familiar).round(decimals)
    fpr, tpr, thresholds = roc_curve(familiar, scores, drop_intermediate=False)
    first = np.argmax(tpr >= 0.95)
    assert ood.fpr95(scores, familiar) == pytest.approx(fpr[first])
    assert ood.threshold95(scores[familiar]) == thresholds[first]


def test_a_constant_score_lets_every_stranger_in():
    assert ood.fpr95([1, 1, 1, 1], [1, 0, 1, 0]) == 1


def test_prior_correction_is_bayes_rule_and_em_maximises_the_likelihood(rng):
    density = norm.pdf(rng.normal(np.where(rng.random(500) < 0.8, 1, -1))[:, None], [-1, 1])
    old, new = np.array([0.7, 0.3]), np.array([0.2, 0.8])
    before, after = (normalize(density * prior, "l1") for prior in (old, new))
    np.testing.assert_allclose(ood.shift_prior(before, old, new), after)
    best = minimize_scalar(lambda q: -np.log(density @ [1 - q, q]).sum(), bounds=(0, 1)).x
    np.testing.assert_allclose(ood.estimate_prior(before, old), [1 - best, best], atol=1e-4)


def test_em_gives_nothing_to_a_class_that_has_vanished():
    np.testing.assert_allclose(ood.estimate_prior([[1, 0], [1, 0]], EVEN), [1, 0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ood.energy_score([1, 2]), "shape"),
        (lambda: ood.energy_score([[1, np.nan]]), "NaN"),
        (lambda: ood.energy_score([[0.3, 0.7]]), "holds probabilities"),
        (lambda: ood.energy_score([[3.0], [-1.0]]), "number of classes"),
        (lambda: ood.Mahalanobis(ROWS, [0, 1]), "Lengths differ"),
        (lambda: ood.Mahalanobis(ROWS, [0, 1, 2]), "do not vary"),
        (lambda: ood.Mahalanobis(ROWS, [0, 0, 0], ridge=0), "ridge"),
        (lambda: ood.Mahalanobis(ROWS, [0, 0, 0]).score([[1, 2, 3]]), r"shape \(N, 2\)"),
        (lambda: ood.Neighbours(ROWS), "rank"),
        (lambda: ood.Neighbours(ROWS, 1).score([[1, np.inf]]), "infinity"),
        (lambda: ood.threshold95([]), "empty"),
        (lambda: ood.fpr95([1, 2], [1, 1]), "only one kind"),
        (lambda: ood.fpr95([1, 0], [0.3, 0.9]), "whole numbers"),
        (lambda: ood.shift_prior([[2, -1]], EVEN, EVEN), "softmax"),
        (lambda: ood.shift_prior([EVEN], EVEN, [30, 70]), "sum to 1"),
        (lambda: ood.shift_prior([EVEN], EVEN, [1]), "2 class shares"),
        (lambda: ood.shift_prior([[1, 0]], EVEN, [0, 1]), "every class"),
        (lambda: ood.estimate_prior([EVEN], [1, 0]), "never occurred"),
        (lambda: datasets.convnet_features("held_out"), "'digits'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("seed", [0, 3])
def test_stored_features_agree_row_for_row_with_the_first_nets_logits(seed):
    """The last layer is linear, so one linear map must give the logits of every split."""
    pairs = []
    for split in ("train", "validation", "test", "digits"):
        features, rows = datasets.convnet_features(split, seed)
        if split == "digits":
            logits = datasets.convnet_digit_logits()
        else:
            logits = datasets.convnet_logits(split, seed)[0]
        pairs.append((np.c_[features, np.ones(len(rows))], logits[0, rows]))
    train, validation, test, digits = (len(inputs) for inputs, _ in pairs)
    assert (train, validation + test, digits) == (4000, 4000, 2000)
    inputs, logits = map(np.vstack, zip(*pairs, strict=True))
    assert np.abs(inputs @ np.linalg.lstsq(inputs, logits)[0] - logits).max() < 0.1


@pytest.mark.parametrize("extra", [None, "constant", "timestamp"])
def test_mahalanobis_sees_a_move_in_the_smallest_feature(rng, extra):
    X, y, _ = datasets.breast_cancer()
    smallest = X.std(axis=0).argmin()
    if extra:
        X = np.c_[X, np.ones(len(X)) if extra == "constant" else rng.normal(1e18, 1e14, len(X))]
    moved = X.copy()
    moved[:, smallest] += 20 * X[:, smallest].std()
    scores = ood.Mahalanobis(X, y).score(np.vstack([X, moved]))
    assert auroc(scores, np.arange(len(scores)) < len(X)) > 0.999


@pytest.mark.parametrize(("signal", "old"), [(0.3, 0.5), (0.05, 0.5), (0.3, 1e-4)])
def test_the_prior_is_the_likeliest_however_much_the_classes_overlap(rng, signal, old):
    x = rng.normal(signal * (rng.random(200_000) < 0.9))
    density, prior = norm.pdf(x[:, None], [0, signal]), [1 - old, old]
    best = minimize_scalar(lambda q: -np.log(density @ [1 - q, q]).sum(), bounds=(0, 1)).x
    found = ood.estimate_prior(normalize(density * prior, "l1"), prior)
    np.testing.assert_allclose(found, [1 - best, best], atol=1e-4)


def test_the_prior_of_many_classes_is_the_limit_of_em(rng):
    old, labels = np.full(20, 0.05), rng.integers(12, size=500)
    probs = softmax(1.5 * rng.normal(1.5 * np.eye(20)[labels]))
    limit = ood.estimate_prior(probs, old, steps=20_000)
    np.testing.assert_allclose(ood.estimate_prior(probs, old), limit, atol=1e-6)
    np.testing.assert_allclose(ood.estimate_prior(probs, old, steps=1), probs.mean(axis=0))
