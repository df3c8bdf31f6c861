"""The Gaussian process against scikit-learn, and the other methods against exact posteriors."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.signal import lfilter
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.linear_model import LogisticRegression

from uqcourse import bayes
from uqcourse.bayes import leapfrog, tangent

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(1, 0.7, (12, 2)), RNG.normal(0, 2, (7, 2))
Y = X @ [1.0, -0.5] + RNG.normal(0, 0.5, 12)
LABELS = (np.median(Y) < Y).astype(int)
LINE = bayes.Model(X, Y, (), noise=0.5, scale=2**0.5)  # every prior sd is 1
EXACT = bayes.linear_posterior(np.c_[X, np.ones(12)], Y, noise=0.5, prior_sd=1)


def sklearn_gp(kernel):
    return GaussianProcessRegressor(kernel, alpha=0.25, optimizer=None).fit(X, Y)


@pytest.mark.parametrize("length", [0.3, 1.5])
def test_gaussian_process_matches_scikit_learn(length):
    mean, covariance = sklearn_gp(RBF(length)).predict(NEW, return_cov=True)
    ours = bayes.gaussian_process(X, Y, NEW, 0.5, length)
    np.testing.assert_allclose(ours.mean, mean, atol=1e-10)
    np.testing.assert_allclose(ours.covariance, covariance, atol=1e-10)


def test_linear_posterior_and_laplace_predict_as_a_gp_with_a_linear_kernel():
    mean, sd = sklearn_gp(DotProduct(1)).predict(NEW, return_std=True)
    features = np.c_[NEW, np.ones(7)]
    np.testing.assert_allclose(features @ EXACT.mean, mean)
    np.testing.assert_allclose(np.diag(features @ EXACT.covariance @ features.T), sd**2)
    np.testing.assert_allclose(bayes.laplace(LINE).predict(NEW), [mean, sd], atol=1e-4)


def test_laplace_is_exact_on_a_linear_model():
    found = bayes.laplace(LINE).weights
    np.testing.assert_allclose(found.mean, EXACT.mean, atol=1e-4)
    np.testing.assert_allclose(found.covariance, EXACT.covariance)


def test_laplace_on_labels_has_the_peak_and_curvature_of_logistic_regression():
    model = bayes.Model(X, LABELS, (), None, 2**0.5)
    found = bayes.laplace(model).weights
    peer = LogisticRegression(fit_intercept=False, tol=1e-9).fit(np.c_[X, np.ones(12)], LABELS)
    np.testing.assert_allclose(found.mean, peer.coef_[0], atol=1e-4)
    hessian = approx_fprime(found.mean, lambda w: model.energy(w[None])[1][0])
    np.testing.assert_allclose(np.linalg.inv(found.covariance), hessian, rtol=1e-5)


def test_mean_field_finds_the_exact_mean_and_the_conditional_sds():
    found = bayes.mean_field(LINE)
    np.testing.assert_allclose(found.mean, EXACT.mean, atol=0.02)
    np.testing.assert_allclose(found.sd**-2, np.linalg.inv(EXACT.covariance).diagonal(), rtol=0.1)


def test_hmc_finds_the_exact_posterior():
    run = bayes.hmc(LINE, chains=64, draws=400, leaps=8)
    white = (run.weights - EXACT.mean) @ np.linalg.cholesky(np.linalg.inv(EXACT.covariance))
    np.testing.assert_allclose(white.mean(axis=(0, 1)), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(white.reshape(-1, 3).T), np.eye(3), atol=0.05)
    assert bayes.r_hat(run.weights).max() < 1.01
    assert 0.8 < run.acceptance.mean() < 0.97


def test_hmc_on_a_relu_network_matches_prior_draws_weighted_by_likelihood():
    model = bayes.Model(X[:3], Y[:3], (3,), 0.7, 1.0)
    draws = model.draw_prior(200_000, 0)
    first, second = draws[:, :9].reshape(-1, 3, 3), draws[:, 9:]
    hidden = np.maximum(np.c_[X[:4], np.ones(4)] @ first, 0)
    f = np.einsum("mnh,mh->mn", hidden, second[:, :3]) + second[:, 3:]
    likelihood = norm.pdf(Y[:3], f[:, :3], 0.7).prod(axis=1)
    mean = np.average(f, axis=0, weights=likelihood)
    sd = np.average((f - mean) ** 2, axis=0, weights=likelihood) ** 0.5
    sampled = model.outputs(bayes.hmc(model, 32, 200, leaps=15).weights, X[:4])
    np.testing.assert_allclose(sampled.mean(axis=(0, 1)), mean, atol=0.04)
    np.testing.assert_allclose(sampled.std(axis=(0, 1)), sd, rtol=0.06)


def test_leapfrog_retraces_its_path():
    w, v, step = LINE.draw_prior(2, 0), LINE.draw_prior(2, seed=1), np.array(0.05)
    there, speed = leapfrog(LINE, w, v, step, 9)
    np.testing.assert_allclose(leapfrog(LINE, there, -speed, step, 9), [w, -v])


@pytest.mark.filterwarnings("error")
def test_slides_that_blow_up_are_counted_and_refused():
    run = bayes.hmc(bayes.Model(X, Y, (), 1e-4, 1.0), chains=2, draws=5, warm_up=0)
    assert run.divergences == 10
    assert np.isfinite(run.weights).all()
    assert not run.acceptance.any()


@pytest.mark.parametrize(("y", "noise"), [(Y, 0.5), (LABELS, None)])
def test_slopes_match_finite_differences(y, noise):
    model = bayes.Model(X, y, (4, 3), noise, 1.5)
    (w,) = model.draw_prior(1, 0)
    numeric = approx_fprime(w, lambda w: model.energy(w[None])[0][0])
    np.testing.assert_allclose(model.energy(w[None])[1][0], numeric, atol=1e-3)
    numeric = approx_fprime(w, lambda w: model.outputs(w, NEW))
    np.testing.assert_allclose(tangent(model, w, NEW)[1], numeric, atol=1e-5)


def test_fitting_leaves_its_start_alone():
    start = np.asfortranarray(LINE.draw_prior(2, 0))
    np.testing.assert_allclose(LINE.fit(start), [EXACT.mean] * 2, atol=1e-3)
    np.testing.assert_array_equal(start, LINE.draw_prior(2, 0))


def test_fourier_features_approach_the_kernel():
    features = bayes.fourier_features(X, 0.7, waves=20_000)
    np.testing.assert_allclose(features @ features.T / 40_000, RBF(0.7)(X), atol=0.02)


def test_a_singular_gaussian_can_be_drawn_from():
    draws = bayes.Gaussian(np.array([0.0, 3.0]), np.full((2, 2), 4.0)).draw(20_000, 0)
    np.testing.assert_allclose(draws[:, 1] - draws[:, 0], 3, atol=1e-6)
    np.testing.assert_allclose(draws.std(axis=0), 2, rtol=0.02)


@pytest.mark.parametrize("memory", [0.0, 0.5, 0.9])
def test_effective_draws_of_an_autoregression(memory):
    chains = lfilter([1], [1, -memory], np.random.default_rng(1).standard_normal((8, 10_001)))
    expected = chains.size * (1 - memory) / (1 + memory)
    assert bayes.effective_draws(chains) == pytest.approx(expected, rel=0.12)
    assert bayes.r_hat(chains) < 1.01


def test_diagnostics_notice_separate_chains_and_a_shared_drift():
    noise = np.random.default_rng(2).standard_normal((4, 500))
    values = np.dstack([noise + np.arange(4)[:, None], noise + np.linspace(0, 3, 500)])
    assert (bayes.r_hat(values) > 1.2).all()
    assert (bayes.effective_draws(values) < 30).all()
    # Halves [0, 2] and [4, 6]: variance 2 within, and 8 between their means.
    assert bayes.r_hat([[0, 2, 4, 6]]) == pytest.approx(((2 / 2 + 8) / 2) ** 0.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bayes.Model(X[:, 0], Y, (), 1, 1), r"shape \(N, D\)"),
        (lambda: bayes.Model(X, Y[1:], (), 1, 1), "Lengths differ"),
        (lambda: bayes.Model(X, Y * np.nan, (), 1, 1), "NaN"),
        (lambda: bayes.Model(X, Y, (), None, 1), "noise=None"),
        (lambda: bayes.Model(X, Y, 20, 1, 1), "hidden must list"),
        (lambda: bayes.Model(X, Y, (), 0, 1), "noise"),
        (lambda: LINE.outputs(np.ones(4), X), "weights must have shape"),
        (lambda: LINE.fit(np.ones((2, 2, 3))), "start must have shape"),
        (lambda: bayes.gaussian_process(X, Y, NEW[:, :1], 1, 1), r"shape \(N, 2\)"),
        (lambda: bayes.gaussian_process(X, Y, NEW, 1, -1), "length"),
        (lambda: bayes.linear_posterior(X, Y, 1, 0), "prior_sd"),
        (lambda: bayes.fourier_features(X, 1, seed=RNG), "seed"),
        (lambda: bayes.hmc(LINE, draws=0), "draws"),
        (lambda: LINE.fit(np.ones((2, 3)), steps=0), "steps"),
        (lambda: bayes.r_hat(np.arange(9)), "4 or more draws"),
        (lambda: bayes.effective_draws(np.ones((2, 9))), "same in every draw"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("approximate", [bayes.laplace, bayes.mean_field])
def test_a_peak_beyond_the_reach_of_training_is_refused(approximate):
    with pytest.raises(ValueError, match="Standardise"):
        approximate(bayes.Model(X, Y + 350, (), noise=0.5, scale=1))


def test_hmc_varies_its_step_so_that_a_full_circle_does_not_trap_it():
    # With only a prior, 628 leaps of 0.01 sd carry a puck once round its orbit.
    prior_alone = bayes.Model([[0]], [0], (), noise=1e6, scale=1)
    run = bayes.hmc(prior_alone, chains=4, draws=10, warm_up=0, leaps=628)
    assert run.weights.std(axis=1).mean() > 0.3
