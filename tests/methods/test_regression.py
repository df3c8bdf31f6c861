import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

from uqcourse import datasets, regression

MEANS = np.array([[0.0, 5.0, -2.0], [3.0, 5.5, 40.0]])
SDS = np.array([[1.0, 0.1, 2.0], [0.5, 3.0, 1.0]])
Y = np.array([2.0, 5.05, -9.0])
LEVELS = np.array([0.1, 0.5, 0.95])


def gaussian_loss(outputs, y):
    sd = np.log1p(np.exp(outputs[..., 1])) + regression.MIN_SD_SHARE
    return -norm.logpdf(y, outputs[..., 0], sd).mean(axis=1).sum()


def pinball_losses(outputs, y):
    return sum(
        mean_pinball_loss(y[m], outputs[m, :, k], alpha=level)
        for m in range(len(y))
        for k, level in enumerate(LEVELS)
    )


@pytest.mark.parametrize(
    ("loss", "slope", "width"),
    [
        (gaussian_loss, regression.gaussian_slope, 2),
        (pinball_losses, lambda outputs, y: regression.pinball_slope(outputs, y, LEVELS), 3),
    ],
)
def test_slopes_match_finite_differences(loss, slope, width):
    rng = np.random.default_rng(0)
    outputs, y = rng.normal(size=(2, 4, width)), rng.normal(size=(2, 4))
    nudges = 1e-6 * np.eye(outputs.size).reshape(-1, *outputs.shape)
    expected = [(loss(outputs + h, y) - loss(outputs - h, y)) / 2e-6 for h in nudges]
    np.testing.assert_allclose(slope(outputs, y).ravel(), expected, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("members", [1, 2])
def test_crps_matches_numerical_integration(members):
    def area(mu, sd, y):
        below = quad(lambda t: norm.cdf(t, mu, sd).mean() ** 2, -60, y, points=mu[mu < y])
        above = quad(lambda t: norm.sf(t, mu, sd).mean() ** 2, y, 60, points=mu[mu > y])
        return below[0] + above[0]

    means, sds = MEANS[:members], SDS[:members]
    expected = np.mean([area(*row) for row in zip(means.T, sds.T, Y, strict=True)])
    assert regression.crps(means, sds, Y) == pytest.approx(expected, rel=1e-6)


def test_crps_of_a_point_is_its_absolute_error():
    assert regression.crps([1, 2], [1e-9, 1e-9], [4, 1]) == pytest.approx(2)


def test_nll_pit_and_pinball_match_the_peers():
    density = norm.pdf(Y, MEANS, SDS).mean(axis=0)
    assert regression.nll(MEANS, SDS, Y) == pytest.approx(-np.log(density).mean())
    assert regression.nll([0], [1], [100]) == pytest.approx(-norm.logpdf(100))  # no underflow
    np.testing.assert_allclose(regression.pit(MEANS, SDS, Y), norm.cdf(Y, MEANS, SDS).mean(axis=0))
    expected = mean_pinball_loss(Y, MEANS[1], alpha=0.9)
    assert regression.pinball_loss(MEANS[1], Y, 0.9) == pytest.approx(expected)


def test_quantiles_invert_the_mixture():
    for level, row in zip(LEVELS, regression.quantiles(MEANS, SDS, LEVELS), strict=True):
        np.testing.assert_allclose(norm.cdf(row, MEANS, SDS).mean(axis=0), level, atol=1e-8)
    single = regression.quantiles(MEANS[0], SDS[0], LEVELS)
    np.testing.assert_allclose(single, norm.ppf(LEVELS[:, None], MEANS[0], SDS[0]))


def test_variance_and_coverage_match_draws_from_the_mixture():
    draws = np.random.default_rng(0).normal(MEANS, SDS, (20_000, 2, 3)).reshape(-1, 3)
    parts = regression.decompose(MEANS, SDS)
    np.testing.assert_allclose(parts.total, draws.var(axis=0), rtol=0.03)
    np.testing.assert_allclose(parts.epistemic, [1.5**2, 0.25**2, 21**2])
    forecast = np.tile(MEANS, len(draws)), np.tile(SDS, len(draws))
    covered = regression.interval_coverage(*forecast, draws.ravel(), LEVELS)
    np.testing.assert_allclose(covered, LEVELS, atol=0.01)


def test_a_gaussian_net_learns_the_noise_in_any_units():
    rng, places = np.random.default_rng(0), np.array([0.2, 0.5, 0.8])
    x = rng.random(2000)
    y = 1e9 + rng.normal(500 * x, 20 + 100 * x)
    predict = regression.fit_gaussian(1e8 + x, y, members=2, epochs=40)
    means, sds = predict(1e8 + places)
    np.testing.assert_allclose(means - 1e9, [500 * places] * 2, atol=25)
    np.testing.assert_allclose(sds, [20 + 100 * places] * 2, rtol=0.2)


def test_no_hidden_layer_is_linear_quantile_regression():
    rng = np.random.default_rng(0)
    X = rng.random((200, 2))
    y = X[:, 0] + (1 + X[:, 1]) * rng.exponential(size=200)
    predict = regression.fit_quantiles(X, y, [0.2, 0.8], hidden=(), epochs=2000, batch_size=200)
    for level, found in zip([0.2, 0.8], predict(X), strict=True):
        oracle = QuantileRegressor(quantile=level, alpha=0).fit(X, y)
        np.testing.assert_allclose(found, oracle.predict(X), atol=0.06)


def test_quantiles_never_cross_and_constant_data_is_no_trouble():
    predict = regression.fit_quantiles([0, 1, 2], [0, 3, 1], [0.4, 0.5, 0.6], epochs=1)
    assert (np.diff(predict(np.linspace(-50, 50, 99)), axis=0) >= 0).all()
    means, _ = regression.fit_gaussian([0.1] * 3, [0.7] * 3, members=1)([0.1])
    assert means.item() == pytest.approx(0.7, abs=0.05)


def test_the_co2_record():
    year, ppm = datasets.mauna_loa_co2()
    assert (len(year), int(year[0]), int(year[-1])) == (2225, 1958, 2001)
    assert (ppm[0], ppm[-1]) == (316.1, 371.5)
    assert np.diff(year).min() == pytest.approx(7 / 366)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: regression.crps([0], [0], [1]), "positive"),
        (lambda: regression.nll([0, 1], [1], [1, 1]), "one shape"),
        (lambda: regression.pit([0, 1], [1, 1], [1]), "Lengths differ"),
        (lambda: regression.pit([0, 1], [1, 1], [[1, 1], [1, 1]]), "shape"),
        (lambda: regression.quantiles([0], [1], [5, 95]), "level"),
        (lambda: regression.pinball_loss([0], [np.nan], 0.5), "NaN"),
        (lambda: regression.fit_quantiles([0, 1], [0, 1], [0.9, 0.1]), "rising"),
        (lambda: regression.fit_gaussian([0, 1], [0, 1], epochs=1)([[0, 1]]), r"shape \(N, 1\)"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_column_of_rows_is_not_taken_for_members():
    means, sds = np.arange(4.0)[:, None], np.ones((4, 1))
    for call in (
        lambda: regression.quantiles(means, sds, [0.5]),
        lambda: regression.decompose(means, sds),
    ):
        with pytest.raises(ValueError, match="ravel"):
            call()
    assert regression.decompose(means.view(regression.OneRow), sds).epistemic == [1.25]
    assert regression.pit(means, sds, [1.5]) == pytest.approx([0.5])


def test_an_ensembles_forecast_for_one_row_is_its_forecast_in_a_batch():
    X = np.random.default_rng(0).normal(size=(20, 3))
    predict = regression.fit_gaussian(X, X[:, 0], epochs=1)
    alone, batch = (regression.quantiles(*predict(rows), [0.1, 0.9]) for rows in (X[:1], X))
    np.testing.assert_allclose(alone, batch[:, :1], rtol=1e-4)
    assert isinstance(predict(X[:1])[0].mean(), float)
    with pytest.raises(ValueError, match=r"shape \(N, 3\), even for one row"):
        predict(X[0])
