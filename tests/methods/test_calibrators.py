import numpy as np
import pytest
from scipy import optimize, special
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import uqcourse as uq
from uqcourse.datasets import simulated_logits

each_calibrator = pytest.mark.parametrize(
    "calibrator", [uq.TemperatureScaling, uq.VectorScaling, uq.PlattScaling, uq.IsotonicCalibration]
)


def binary_sample():
    logits, labels = simulated_logits(300, n_classes=2)
    return logits[:, 1] - logits[:, 0] + 1, labels


@each_calibrator
@pytest.mark.parametrize("n_classes", [2, 5])
def test_overconfidence_is_repaired_on_new_rows(calibrator, n_classes):
    logits, labels = simulated_logits(4000, 3, n_classes)
    probs = calibrator().fit(logits[:2000], labels[:2000]).predict_proba(logits[2000:])
    np.testing.assert_allclose(probs.sum(axis=1), 1)
    assert uq.ece(probs, labels[2000:]) < uq.ece(uq.softmax(logits[2000:]), labels[2000:]) / 2


def test_platt_is_logistic_regression_on_softened_labels():
    scores, labels = binary_sample()
    n1, n0 = labels.sum(), (1 - labels).sum()
    soft = np.where(labels, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))
    oracle = LogisticRegression(C=1e12, tol=1e-10)
    oracle.fit(np.r_[scores, scores][:, None], np.repeat([0, 1], 300), np.r_[1 - soft, soft])
    found = uq.PlattScaling().fit(scores, labels).predict_proba(scores)
    np.testing.assert_allclose(found, oracle.predict_proba(scores[:, None]), atol=1e-5)


def test_isotonic_matches_scikit_learn_with_ties_and_beyond_the_fitted_range():
    scores, labels = binary_sample()
    scores, new = (scores / 3).round(1), np.linspace(-15, 15, 200)
    oracle = IsotonicRegression(out_of_bounds="clip").fit(scores, labels)
    found = uq.IsotonicCalibration().fit(scores, labels).predict_proba(new)[:, 1]
    np.testing.assert_allclose(found, oracle.predict(new), atol=1e-9)


def test_vector_scaling_ends_where_its_loss_is_flat():
    logits, labels = simulated_logits(300, n_classes=4)
    logits = logits * [1, 2, 0.5, 3] + [0, 5, -2, 1]
    fit = uq.VectorScaling().fit(logits, labels)
    probs = special.softmax(fit.scale_ * logits + fit.bias_, axis=1)
    np.testing.assert_allclose(fit.predict_proba(logits), probs)
    residuals = probs - (300 * np.eye(4)[labels] + 1 / 4) / 301
    np.testing.assert_allclose(np.c_[residuals, residuals * logits].mean(axis=0), 0, atol=1e-5)


@pytest.mark.parametrize("calibrator", [uq.TemperatureScaling, uq.VectorScaling])
@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_units_do_not_matter(calibrator, scale):
    logits, labels = simulated_logits(200, n_classes=3)
    plain, scaled = (calibrator().fit(z, labels).predict_proba(z) for z in (logits, scale * logits))
    np.testing.assert_allclose(scaled, plain, atol=1e-5)


@each_calibrator
@pytest.mark.parametrize("mask", [-1e4, -1e9, np.finfo("f4").min])
def test_a_very_negative_mask_acts_as_minus_infinity(calibrator, mask):
    logits, labels = simulated_logits(300, n_classes=4)
    hidden = (np.random.default_rng(1).random((300, 4)) < 0.2) & (np.arange(4) != labels[:, None])
    exact, rough = (
        calibrator().fit(z, labels).predict_proba(z)
        for z in (np.where(hidden, -np.inf, logits), np.where(hidden, mask, logits))
    )
    assert (exact[hidden] == 0).all()
    np.testing.assert_allclose(rough, exact, atol=1e-5, equal_nan=False)


@each_calibrator
@pytest.mark.parametrize("absent", [-np.inf, -30.0])
def test_a_class_that_never_occurs_gets_next_to_nothing(calibrator, absent):
    logits, labels = simulated_logits(300, n_classes=3)
    logits = np.c_[logits, np.full(300, absent)]
    probs = calibrator().fit(logits, labels).predict_proba(logits)
    np.testing.assert_allclose(probs.sum(axis=1), 1)
    assert probs[:, 3].mean() < 0.01


@pytest.mark.parametrize("calibrator", [uq.VectorScaling, uq.PlattScaling, uq.IsotonicCalibration])
def test_constant_logits_give_the_base_rate(calibrator):
    fit = calibrator().fit(np.zeros(100), np.arange(100) < 80)
    assert fit.predict_proba([-1, 0, 1])[:, 1] == pytest.approx([0.8] * 3, abs=0.01)


@each_calibrator
def test_refusals(calibrator):
    with pytest.raises(ValueError, match="not fitted"):
        calibrator().predict_proba([[0, 1]])
    fit = calibrator().fit(*binary_sample())
    with pytest.raises(ValueError, match=r"Fitted on shape \(N,\), but logits has shape \(1, 3\)"):
        fit.predict_proba([[0, 1, 2]])
    with pytest.raises(ValueError, match="NaN"):
        fit.predict_proba([np.nan])


PROBABILITY_FORMS = {
    "exact": lambda p: p,
    "float16": lambda p: p.astype("f2"),
    "two decimals": lambda p: p.round(2),
    "one decimal": lambda p: p.round(1).astype("f4"),
    "flat": lambda p: p[:, 0],
}


@each_calibrator
@pytest.mark.parametrize("form", PROBABILITY_FORMS)
def test_probabilities_are_refused_as_logits(calibrator, form):
    logits, labels = simulated_logits(300)
    probs = PROBABILITY_FORMS[form](uq.softmax(logits))
    if form == "flat":
        logits, labels = logits[:, 0], labels == 0
    fitted = calibrator().fit(logits, labels)
    for call in (calibrator().fit, uq.fit_temperature, lambda p, _: fitted.predict_proba(p)):
        with pytest.raises(ValueError, match=r"holds? probabilities.*np\.log"):
            call(probs, labels)


@each_calibrator
def test_true_logits_that_resemble_probabilities_pass(calibrator):
    logits, labels = simulated_logits(300, n_classes=3)
    cosines = 0.5 + logits / 50
    assert 0 < cosines.min() < cosines.max() < 1
    for z in (cosines, np.log(uq.softmax(logits))):
        assert uq.accuracy(calibrator().fit(z, labels).predict_proba(z), labels) > 0.6
    fitted = calibrator().fit(logits, labels)
    assert fitted.predict_proba([[1, 0, 0], [0.5, 0.3, 0.205]]).shape == (2, 3)
    with pytest.raises(ValueError, match="holds probabilities"):
        fitted.predict_proba(uq.softmax(logits[:1]))
    assert calibrator().fit(*binary_sample()).predict_proba([0.3, 0.6]).shape == (2, 2)


@pytest.mark.parametrize("first", [40, -760, 1e6])
def test_isotonic_ranks_scores_that_a_sigmoid_would_tie(first):
    scores, labels = first + 10 * np.arange(6), [0, 0, 0, 1, 1, 1]
    found = uq.IsotonicCalibration().fit(scores, labels).predict_proba(scores)
    np.testing.assert_array_equal(found[:, 1], labels)


@each_calibrator
@pytest.mark.parametrize("n_classes", [2, 5])
def test_one_row_without_its_batch_axis_is_named(calibrator, n_classes):
    logits, labels = simulated_logits(100, n_classes=n_classes)
    with pytest.raises(ValueError, match=r"logits\[None\]"):
        calibrator().fit(logits, labels).predict_proba(logits[0])


def test_a_binary_model_may_change_form_unless_that_changes_the_answer():
    logits, labels = simulated_logits(100, n_classes=2)
    log_odds = logits[:, 1] - logits[:, 0]
    platt = uq.PlattScaling().fit(logits, labels)
    np.testing.assert_allclose(platt.predict_proba(log_odds), platt.predict_proba(logits))
    with pytest.raises(ValueError, match="form it was fitted on"):
        uq.VectorScaling().fit(logits, labels).predict_proba(log_odds)


def test_a_row_that_no_class_claims_is_shared_among_the_unmasked():
    fitted = uq.IsotonicCalibration().fit([[9, 0, 0, 0], [0, 9, 0, 0]], [0, 1])
    fitted.curves_ = [np.zeros((2, 1))] * 4  # every curve answers 0
    np.testing.assert_allclose(fitted.predict_proba([[2, 3, 4, -np.inf]]), [[1 / 3] * 3 + [0]])


@pytest.mark.parametrize("dtype", ["f2", "f8"])
@pytest.mark.parametrize("n_classes", [2, 10, 35])
@pytest.mark.parametrize("offset", [0, 30])
def test_vector_scaling_finds_the_minimum_that_scipy_finds(n_classes, dtype, offset):
    logits, labels = simulated_logits(400, n_classes=n_classes)
    rng = np.random.default_rng(1)
    logits = logits * rng.uniform(0.7, 1.4, n_classes) + rng.normal(0, 2, n_classes)
    logits = (logits + rng.normal(0, offset, (400, 1))).astype(dtype)  # an offset makes it hard
    z, targets = logits.astype(float), (400 * np.eye(n_classes)[labels] + 1 / n_classes) / 401

    def loss_and_gradient(line):
        log_p = special.log_softmax(line[:n_classes] * z + line[n_classes:], axis=1)
        errors = np.exp(log_p) - targets
        return -(targets * log_p).sum() / 400, np.c_[errors * z, errors].mean(axis=0)

    best = optimize.minimize(loss_and_gradient, np.zeros(2 * n_classes), jac=True, tol=1e-8)
    fit = uq.VectorScaling().fit(logits, labels)
    assert loss_and_gradient(np.r_[fit.scale_, fit.bias_])[0] == pytest.approx(best.fun, abs=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(1e-25, 0), (1e25, 0), (1, 1e4)])
def test_vector_scaling_of_extreme_float32_logits_is_that_of_their_float64_copy(scale, shift):
    logits, labels = simulated_logits(500, n_classes=4)
    logits = (logits * [1, 2, 0.5, 3] * scale + shift).astype(np.float32)
    given = logits, logits.astype(float)
    fits = [uq.VectorScaling().fit(z, labels).predict_proba(z) for z in given]
    np.testing.assert_allclose(*fits, atol=2e-5)


@pytest.mark.filterwarnings("error")
def test_vector_scaling_is_silent_about_a_constant_class_beside_a_mask():
    logits, labels = simulated_logits(100, n_classes=4)
    logits[:, 0], logits[labels != 3, 3] = 0, -np.inf
    probs = uq.VectorScaling().fit(logits, labels).predict_proba(logits)
    assert not probs[labels != 3, 3].any()


def test_score_is_the_weighted_accuracy():
    logits, labels = simulated_logits(100)
    fitted, is_right = uq.TemperatureScaling().fit(logits, labels), logits.argmax(axis=1) == labels
    weights = np.where(is_right, 1.0, 3.0)
    expected = is_right.sum() / weights.sum()
    assert fitted.score(logits, labels, sample_weight=weights) == pytest.approx(expected)
