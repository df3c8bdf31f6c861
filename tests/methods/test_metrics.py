import numpy as np
import pytest
from scipy import optimize, stats
from sklearn import calibration, metrics

import uqcourse as uq
from uqcourse.metrics import assign_bins


def sample(n=200, n_classes=4, temperature=2.6):
    logits, labels = uq.datasets.simulated_logits(n, temperature, n_classes)
    return uq.softmax(logits), labels


def gaps_by_loop(confidence, correct, n_bins, binning="width"):
    """Each occupied bin's share of the rows, and its absolute gap."""
    edges = [b / n_bins for b in range(1, n_bins + 1)]
    if binning == "mass":
        edges = [
            sorted(confidence)[-(-b * len(correct) // n_bins) - 1] for b in range(1, n_bins + 1)
        ]
    bins = {}
    for c, hit in zip(confidence, correct, strict=True):
        bins.setdefault(next(edge for edge in edges if c <= edge), []).append(hit - c)
    return np.transpose([(len(b) / len(correct), abs(np.mean(b))) for b in bins.values()])


@pytest.mark.parametrize("binning", ["width", "mass"])
@pytest.mark.parametrize(("n", "n_bins"), [(200, 1), (200, 15), (7, 50), (1, 15)])
@pytest.mark.parametrize("n_classes", [3, 40])
def test_ece_and_mce_match_a_plain_loop(n, n_classes, n_bins, binning):
    probs, labels = sample(n, n_classes)
    share, gap = gaps_by_loop(probs.max(axis=1), probs.argmax(axis=1) == labels, n_bins, binning)
    assert uq.ece(probs, labels, n_bins, binning) == pytest.approx(share @ gap)
    assert uq.mce(probs, labels, n_bins, binning) == pytest.approx(gap.max())


def test_classwise_ece_with_an_absent_class():
    probs, labels = sample()
    labels %= 3
    each = [np.dot(*gaps_by_loop(probs[:, k], labels == k, 15)) for k in range(4)]
    assert uq.classwise_ece(probs, labels) == pytest.approx(np.mean(each))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_an_edge_belongs_to_the_bin_below_and_the_next_float_to_the_bin_above(dtype):
    for n_bins in range(1, 101):
        edges = (np.arange(n_bins + 1) / n_bins).astype(dtype)
        above = np.nextafter(edges[:-1], edges[1:])
        assert assign_bins(edges, n_bins, "width")[0].tolist() == [0, *range(n_bins)]
        assert assign_bins(above, n_bins, "width")[0].tolist() == [*range(n_bins)]


@pytest.mark.parametrize(("binning", "strategy"), [("width", "uniform"), ("mass", "quantile")])
def test_bins_match_scikit_learn(binning, strategy):
    probs, labels = sample(n_classes=2)
    bins = uq.calibration_bins(probs[:, 1], labels, 10, binning)
    expected = calibration.calibration_curve(labels, probs[:, 1], n_bins=10, strategy=strategy)
    np.testing.assert_allclose([bins.accuracy, bins.confidence], expected)
    assert bins.size.sum() == 200
    assert ((bins.low < bins.confidence) & (bins.confidence <= bins.high)).all()


@pytest.mark.parametrize(("n_classes", "flat"), [(2, True), (2, False), (400, False)])
def test_scores_match_scikit_learn(n_classes, flat):
    probs, labels = sample(n_classes=n_classes, temperature=1)
    given, classes = probs[:, 1] if flat else probs, np.arange(n_classes)
    brier = metrics.brier_score_loss(labels, probs, labels=classes, scale_by_half=flat)
    assert uq.brier(given, labels) == pytest.approx(brier)
    assert uq.nll(given, labels) == pytest.approx(metrics.log_loss(labels, probs, labels=classes))
    assert uq.accuracy(given, labels) == metrics.accuracy_score(labels, probs.argmax(axis=1))


def test_nll_treats_one_plus_rounding_as_one():
    assert uq.nll([1 + 1e-7], [1]) == 0
    assert uq.nll([1 + 1e-7], [0]) == np.inf
    assert uq.accuracy([1 + 1e-7], [1]) == 1


@pytest.mark.parametrize("temperature", [0.3, 1, 5])
def test_smooth_ece_matches_a_direct_sum_of_reflected_kernels(temperature):
    confidence, correct = uq.top_label(*sample(60, temperature=temperature))
    grid = (np.arange(400)[:, None] + 0.5) / 400
    images = np.concatenate([s * confidence + shift for s in (1, -1) for shift in (-2, 0, 2)])
    residuals = np.tile(correct - confidence, 6) / 60

    def excess(width):
        return np.abs(stats.norm.pdf(grid, images, width) @ residuals).mean() - width

    expected = optimize.brentq(excess, 0.01, 0.6, xtol=1e-6)
    assert uq.smooth_ece(confidence, correct) == pytest.approx(expected, abs=2e-4)


def test_smooth_ece_reaches_both_ends_of_its_range():
    assert uq.smooth_ece([0, 1], [0, 1]) == 0
    assert uq.smooth_ece([1, 1], [0, 0]) == pytest.approx(1)


@pytest.mark.parametrize("setting", [{"n_bins": 0}, {"n_bins": 2.5}, {"binning": "quantile"}])
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        uq.ece([0.5], [1], **setting)


def test_gap_by_slice_by_hand():
    gap, error = uq.metrics.gap_by_slice([0.9, 0.8, 0.6], [1, 0, 1], [0, 0, 2], n_slices=4)
    np.testing.assert_allclose(gap, [0.35, np.nan, -0.4, np.nan])
    np.testing.assert_allclose(error, [0.25, np.nan, 0.24**0.5, np.nan])
