"""Columns and labels are matched by name, or the call stops."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import uqcourse as uq
from uqcourse import bayes, ood, regression

LOGITS, LABELS = uq.datasets.simulated_logits(240, 2.0, 3)
PROBS, SHUFFLE = uq.softmax(LOGITS), [2, 0, 1]
each_calibrator = pytest.mark.parametrize(
    "calibrator", [uq.TemperatureScaling, uq.VectorScaling, uq.PlattScaling, uq.IsotonicCalibration]
)
each_naming = pytest.mark.parametrize(
    ("columns", "classes"),
    [
        (["cat", "fox", "owl"], ["cat", "fox", "owl"]),
        (["p_big_cat", "p_big_fox", "p_big_owl"], ["big_cat", "big_fox", "big_owl"]),
        ([1, 2, 3], [1, 2, 3]),
        (["-1", "0", "+1"], [-1.0, 0.0, 1.0]),
        (["2", "9", "10"], [2, 9, 10]),
        (["prob_0", "prob_1", "prob_2"], [0, 1, 2]),
    ],
)


@each_calibrator
@each_naming
def test_a_calibrator_gives_one_result_for_any_column_order(calibrator, columns, classes):
    expected = calibrator().fit(LOGITS, LABELS).predict_proba(LOGITS)
    frame, labels = pd.DataFrame(LOGITS, columns=columns), np.array(classes)[LABELS]
    shuffled = frame.iloc[:, SHUFFLE]
    for fitted_on in (frame, shuffled, LOGITS):
        fitted = calibrator().fit(fitted_on, labels)
        assert fitted.classes_.tolist() == classes
        for given in (frame, shuffled, np.asarray(fitted_on)):
            np.testing.assert_allclose(fitted.predict_proba(given), expected, atol=1e-9)


@each_naming
def test_scores_and_sets_are_the_same_for_any_column_order(columns, classes):
    frame, labels = pd.DataFrame(PROBS, columns=columns), np.array(classes)[LABELS]
    shuffled = frame.iloc[:, SHUFFLE]
    assert uq.nll(shuffled, labels) == uq.nll(PROBS, LABELS)
    assert uq.compare("nll", frame, shuffled, labels).value == 0
    expected = uq.conformal_sets(PROBS, LABELS, PROBS, class_conditional=True)
    found = uq.conformal_sets(frame, labels, shuffled, class_conditional=True)
    np.testing.assert_array_equal(found, expected)
    fitted = uq.Conformal(class_conditional=True).fit(frame, labels)
    np.testing.assert_array_equal(fitted.predict_sets(shuffled), expected)
    for i in range(10):
        np.testing.assert_array_equal(fitted.predict_sets(shuffled.iloc[i]), expected[i])


def test_a_named_class_may_be_absent():
    frame, kept = pd.DataFrame(LOGITS, columns=[1, 2, 3]), LABELS < 2
    fitted = uq.TemperatureScaling().fit(frame[kept], LABELS[kept] + 1)
    assert fitted.temperature_ == uq.fit_temperature(LOGITS[kept], LABELS[kept])


@pytest.mark.parametrize("columns", [["a", "b", "c"], [1, 2, 3]])
@pytest.mark.parametrize("fit", [uq.TemperatureScaling().fit, uq.fit_temperature])
def test_a_label_that_names_no_column_is_refused(fit, columns):
    labels = np.array(["b", "c", "d"])[LABELS] if "a" in columns else LABELS
    with pytest.raises(ValueError, match="is not among the classes"):
        fit(pd.DataFrame(LOGITS, columns=columns), labels)


FITTED_ON_A_TABLE = {
    "calibrator": lambda X: uq.VectorScaling("probs").fit(X, LABELS).predict_proba,
    "Conformal": lambda X: uq.Conformal().fit(X, LABELS).predict_sets,
    "Mahalanobis": lambda X: ood.Mahalanobis(X, LABELS).score,
    "Neighbours": lambda X: ood.Neighbours(X).score,
    "network": lambda X: uq.train_ensemble(X, LABELS, epochs=1).predict_proba,
    "dropout": lambda X: (
        uq.train_ensemble(X, LABELS, epochs=1, dropout=0.1).mc_dropout(2).predict_proba
    ),
    "regression": lambda X: regression.fit_gaussian(X, LABELS, epochs=1),
    "bayes": lambda X: lambda new: bayes.Model(X, LABELS, (), 1, 1).outputs([1, 2, 3, 4], new),
    "kernel": lambda X: lambda new: bayes.gaussian_process(X, LABELS, new, 1, 1).mean,
    "compare": lambda X: lambda new: uq.compare("nll", X, new, LABELS),
}


@pytest.mark.parametrize("name", FITTED_ON_A_TABLE)
def test_what_was_fitted_on_a_table_needs_the_same_columns_in_any_order(name):
    frame = pd.DataFrame(PROBS, columns=["a", "b", "c"])
    predict = FITTED_ON_A_TABLE[name](frame)
    np.testing.assert_allclose(predict(frame.iloc[:, SHUFFLE]), predict(frame))
    with pytest.raises(ValueError, match=r"Missing: \[b\]. Not expected: \[B\]"):
        predict(frame.rename(columns={"b": "B"}))


def test_one_column_must_keep_its_name():
    frame = pd.DataFrame({"prob_0": 1 - PROBS[:, 0], "prob_1": PROBS[:, 0]})
    fitted = uq.PlattScaling(kind="probs").fit(frame[["prob_1"]], LABELS == 0)
    with pytest.raises(ValueError, match="prob_0"):
        fitted.predict_proba(frame[["prob_0"]])


def test_a_prior_from_value_counts_is_matched_by_its_index():
    old, new = np.array([0.2, 0.3, 0.5]), np.array([0.6, 0.3, 0.1])
    found = ood.shift_prior(PROBS, pd.Series(old).iloc[SHUFFLE], new)
    np.testing.assert_allclose(found, ood.shift_prior(PROBS, old, new))


@each_calibrator
@pytest.mark.parametrize("classes", [["spam", "ham"], [1, -1], [True, False]])
def test_cross_validation_gives_one_auroc_for_any_column_order(calibrator, classes):
    logits, y = uq.datasets.simulated_logits(200, 2.0, 2)
    frame, labels = pd.DataFrame(logits, columns=classes), np.array(classes)[y]
    one, other = (
        cross_val_score(calibrator(), table, labels, scoring="roc_auc", cv=2)
        for table in (frame, frame.iloc[:, ::-1])
    )
    np.testing.assert_allclose(one, other)
    assert one.mean() == pytest.approx(roc_auc_score(y, logits[:, 1] - logits[:, 0]), abs=0.03)


@each_calibrator
@pytest.mark.parametrize("routing", [False, True])
def test_the_estimator_protocol(calibrator, routing):
    with pytest.raises(NotFittedError):
        calibrator().predict(LOGITS)
    assert clone(calibrator(kind="probs")).get_params() == {"kind": "probs"}
    with sklearn.config_context(enable_metadata_routing=routing):
        pipeline = make_pipeline(FunctionTransformer(), calibrator(kind="probs"))
        assert pipeline.fit(PROBS, LABELS).score(PROBS, LABELS) > 0.6
        assert cross_val_score(pipeline, PROBS, LABELS, cv=2, error_score="raise").min() > 0.6
        search = GridSearchCV(calibrator(), {"kind": ["probs"]}, cv=2, error_score="raise")
        assert search.fit(PROBS, LABELS).best_score_ > 0.6


@each_calibrator
def test_a_calibrator_takes_probabilities_when_told_to(calibrator):
    expected = calibrator().fit(np.log(PROBS), LABELS).predict_proba(np.log(PROBS))
    found = calibrator(kind="probs").fit(PROBS, LABELS).predict_proba(PROBS)
    np.testing.assert_allclose(found, expected, atol=1e-9)

    votes, event = PROBS[:, 0].round(1), LABELS == 0  # as from a forest, with wrong 0s and 1s
    fitted = calibrator(kind="probs").fit(votes, event)
    np.testing.assert_allclose(fitted.predict_proba(votes[:3]), fitted.predict_proba(votes)[:3])
    assert (np.diff(fitted.predict_proba([0, 0.5, 1])[:, 1]) > 0).all()
    with pytest.raises(ValueError, match="must lie in"):
        fitted.predict_proba([-2.0, 3.0])
