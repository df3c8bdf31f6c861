import numpy as np
import pytest
from scipy import stats

import uqcourse as uq
from uqcourse.intervals import mean_loss_interval


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 20), (7, 20), (20, 20), (950, 1000)])
def test_proportion_interval_matches_scipy(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(0.9)
    assert uq.proportion_interval(hits, n, 0.9) == pytest.approx((hits / n, *expected))


@pytest.mark.parametrize("temperature", [1, 2.6])
@pytest.mark.parametrize("metric", ["accuracy", "nll", "brier", "ece"])
def test_intervals_cover_the_population_value_without_being_vacuous(metric, temperature):
    logits, labels = uq.datasets.simulated_logits(30_000, temperature, 3)
    probs, score = uq.softmax(logits), getattr(uq, metric)
    truth = 0 if (metric, temperature) == ("ece", 1) else score(probs, labels)
    samples = np.random.default_rng(1).integers(
        len(labels), size=(100 if metric == "ece" else 400, 300)
    )
    value, low, high = np.transpose(
        [uq.interval(metric, probs[s], labels[s], 0.9) for s in samples]
    )
    assert value[0] == pytest.approx(score(probs[samples[0]], labels[samples[0]]))
    assert ((low <= value) & (value <= high)).all()
    assert np.mean((low <= truth) & (truth <= high)) > 0.86
    assert np.mean(high - low) < (10 if metric == "ece" else 4) * value.std()


def test_intervals_of_losses_without_a_spread():
    assert uq.interval("brier", [0.5, 0.5], [0, 1]) == (0.25, 0.25, 0.25)
    assert uq.interval("nll", [0, 0.5], [1, 1]) == (np.inf, np.inf, np.inf)


@pytest.mark.parametrize("binning", ["width", "mass"])
def test_false_alarms_come_at_the_stated_rate(binning):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(400):
        confidence = rng.beta(5, 2, 60)
        correct = rng.random(60) < confidence
        p_values.append(uq.calibration_test(confidence, correct, 5, binning, 39, seed).p_value)
    assert 0.06 < np.mean(np.array(p_values) <= 0.1) < 0.14


def test_overconfidence_is_detected_and_the_p_value_is_never_zero():
    logits, labels = uq.datasets.simulated_logits(1000)
    result = uq.calibration_test(uq.softmax(logits), labels, repeats=199)
    assert result.p_value == 1 / 200
    assert result.ece == uq.ece(uq.softmax(logits), labels)


def test_certain_and_right_raises_no_alarm():
    assert uq.calibration_test([1, 0, 1], [1, 0, 1])[:3] == (0, 0, 1)


def test_noise_floor_of_one_bin_is_the_binomial_mean_deviation():
    expected = stats.binom(50, 0.7).expect(lambda hits: abs(hits / 50 - 0.7))
    assert uq.ece_noise_floor([0.7] * 50, repeats=10_000) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: uq.interval("auc", [0.5], [1]), "metric"),
        (lambda: uq.interval("nll", [0.5], [1], 95), "level"),
        (lambda: uq.interval("nll", [0.5], [1]), "two rows"),
        (lambda: uq.proportion_interval(6, 5), "hits"),
        (lambda: uq.calibration_test([0.5], [1], repeats=0), "repeats"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_ends_of_a_mean_loss_interval_solve_halls_equation():
    losses = np.random.default_rng(0).lognormal(size=40)
    n, spread = len(losses), losses.std(ddof=1)
    skew = stats.moment(losses, 3) / spread**3
    mean, *ends = mean_loss_interval(losses, 0.05)
    s = (mean - np.array(ends)) / spread
    bent = np.sqrt(n) * (s + skew * s**2 / 3 + skew**2 * s**3 / 27 + skew / (6 * n))
    np.testing.assert_allclose(bent, stats.t.ppf([0.95, 0.05], n - 1))


def test_skewed_losses_are_not_understated_more_often_than_promised():
    samples = np.random.default_rng(0).exponential(size=(3000, 30))
    highs = np.array([mean_loss_interval(losses, 0.05).high for losses in samples])
    assert np.mean(highs < 1) < 0.075  # Student's interval alone: about 0.1


@pytest.mark.parametrize("metric", ["accuracy", "nll", "brier", "ece"])
def test_a_higher_level_widens_the_interval_at_both_ends(metric):
    logits, labels = uq.datasets.simulated_logits(1000)
    narrow, wide = (uq.interval(metric, uq.softmax(logits), labels, level) for level in (0.8, 0.99))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_a_few_faultless_rows_do_not_prove_perfect_calibration():
    assert uq.interval("ece", np.ones(20), np.ones(20)).high > 0.05


def test_the_interval_of_negative_values_mirrors_that_of_positive_ones():
    values = np.random.default_rng(0).lognormal(size=40)
    mean, low, high = mean_loss_interval(values, 0.05)
    assert mean_loss_interval(-values, 0.05) == pytest.approx((-mean, -high, -low))


def two_models(case):
    rng = np.random.default_rng(2)
    logits, labels = uq.datasets.simulated_logits(50_000, 1.0, 3)
    if case == "a rare event":
        risk = rng.beta(1, 50, len(labels))
        return risk, risk**1.3, rng.random(len(labels)) < risk
    others = {
        "identical": logits,
        "rare disagreements": np.where(rng.random((len(labels), 1)) < 0.02, -logits, logits),
        "overconfident": 2.5 * logits + rng.normal(size=logits.shape),
    }
    return uq.softmax(logits), uq.softmax(others[case]), labels


@pytest.mark.parametrize(
    ("case", "n"),
    [("identical", 5), ("rare disagreements", 100), ("overconfident", 400), ("a rare event", 20)],
)
@pytest.mark.parametrize("score", ["accuracy", "nll", "brier", "ece"])
def test_compare_covers_the_true_difference(score, case, n):
    (a, b, y), measure = two_models(case), getattr(uq, score)
    samples = np.random.default_rng(1).integers(len(y), size=(15 if score == "ece" else 100, n))
    value, low, high = np.transpose([uq.compare(score, a[s], b[s], y[s]) for s in samples])
    first, truth = samples[0], measure(a, y) - measure(b, y)
    assert value[0] == pytest.approx(measure(a[first], y[first]) - measure(b[first], y[first]))
    assert ((low <= value) & (value <= high) & (low < high)).all()
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9


@pytest.mark.parametrize("score", ["nll", "brier", "ece"])
def test_compare_finds_a_difference_that_separate_intervals_miss(score):
    logits, labels = uq.datasets.simulated_logits(3000, 2.5, 3)
    a, b = uq.softmax(logits, 1.15), uq.softmax(logits)
    assert uq.interval(score, a, labels).high > uq.interval(score, b, labels).low
    value, low, high = uq.compare(score, a, b, labels)
    assert high < 0
    assert uq.compare(score, b, a, labels) == pytest.approx((-value, -high, -low), abs=2e-3)


def test_a_difference_in_accuracy_has_bonett_and_prices_interval():
    a, b = np.repeat([[0.9, 0.9, 0.1], [0.9, 0.1, 0.9]], [910, 50, 40], axis=1)
    wins, losses = 51 / 1002, 41 / 1002
    margin = 1.96 * np.sqrt((wins + losses - (wins - losses) ** 2) / 1002)
    expected = 0.01, wins - losses - margin, wins - losses + margin
    assert uq.compare("accuracy", a, b, np.ones(1000)) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("score", "b", "cause"),
    [("auc", [0.5], "score"), ("nll", [0.0], "infinite"), ("brier", [[0.5, 0.5]], "one shape")],
)
def test_compare_refuses(score, b, cause):
    with pytest.raises(ValueError, match=cause):
        uq.compare(score, [0.5], b, [1])
