"""A file is read rightly, or the reader asks."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import uqcourse as uq
from uqcourse.report import audit

RNG = np.random.default_rng(0)
LOG_ODDS = RNG.normal(0, 2, 600)
P = expit(LOG_ODDS)
Y = (RNG.random(600) < P).astype(int)
SAID, TOP = (P > 0.5).astype(int), np.maximum(P, 1 - P)
WORDS = np.array(["NEGATIVE", "POSITIVE"])
CALIBRATED = "not distinguishable from calibrated"


def table(**columns):
    return pd.DataFrame(columns)


SAME_MODEL = {
    "a pipeline's label and score": table(label=WORDS[SAID], score=TOP, gold=WORDS[Y]),
    "the label, and class 1's score": table(label=SAID, score=P, y_true=Y),
    "confidence in the prediction": table(label=Y, prediction=SAID, confidence=TOP),
    "confidence is class 1's": table(label=Y, prediction=SAID, confidence=P),
    "confidence is class 0's": table(label=Y, prediction=SAID, confidence=1 - P),
    "a tuned threshold": table(label=Y, pred=(P > 0.2).astype(int), confidence=P),
    "a log-probability": table(label=Y, logprob=np.log(P)),
    "the prediction's log-probability": table(label=Y, pred=SAID, logprob=np.log(TOP)),
    "numpy.savetxt's labels": table(label=[f"{y:.18e}" for y in Y], prob=P),
    "classes called False and True": table(label=Y == 1, **{"False": 1 - P, "True": P}),
    "a prediction that is a probability": table(target=Y, prediction=P),
    "log-odds": table(label=Y, logit=LOG_ODDS),
    "the other class": table(label=Y, prob_0=1 - P),
    "two columns, reversed": table(p1=P, p0=1 - P, label=Y),
    "a redundant correct": table(label=Y, prob=P, correct=SAID == Y),
    "pandas' index, and True or False": table(label=Y == 1, prob=P).to_csv(),
    "pandas' index, and Y or N": table(label=np.where(Y, "Y", "N"), prob=P).to_csv(),
    "pandas' index, and a flag": table(label=Y, prob=P, seen=SAID == 1).to_csv(),
    "R's write.csv": table(label=np.where(Y, "TRUE", "FALSE"), prob=P).to_csv(quoting=2),
    "minus and plus one": table(label=2 * Y - 1, prob=P),
    "PyCaret": table(age=40, target=Y, prediction_label=SAID, prediction_score=TOP),
    "Weka": table(
        **{"inst#": range(600)},
        actual=np.where(Y, "2:yes", "1:no"),
        predicted=np.where(SAID, "2:yes", "1:no"),
        error=np.where(SAID == Y, "", "+"),
        prediction=TOP,
    ),
    "npz": {"logits": LOG_ODDS[:, None], "label": SAID, "gold": Y},
}


@pytest.mark.parametrize("form", SAME_MODEL)
def test_a_binary_model_is_the_same_however_it_is_stored(run, form):
    found = run(SAME_MODEL[form])
    assert isinstance(found, dict), found
    assert found["accuracy"] == pytest.approx(np.mean(SAID == Y))
    assert found["nll"] == pytest.approx(uq.nll(P, Y))
    assert found["counts"][0]["expected"] == pytest.approx(P.sum())
    assert found["counts"][0]["observed"] == Y.sum()
    assert found["verdict"] == CALIBRATED


@pytest.mark.parametrize(
    ("content", "words", "option"),
    [
        (table(label=SAID, score=TOP, target=Y), "'label', 'target'", ("--label", "target")),
        (table(label=SAID, score=TOP, sentiment=Y), "never under 0.5", ("--label", "sentiment")),
        (table(label=SAID, score=TOP, correct=SAID == Y), "'score'", ("--label", "correct")),
        (table(label=Y, guess=SAID, confidence=TOP), "'confidence'", ("--predicted", "guess")),
        (table(label=Y, score=np.log(P)), "log(p)", ("--values", "logprobs")),
        (table(label=Y, prob=P, patient=np.arange(600) % 9), "only 9", ("--group", "patient")),
        (table(label=Y, prob=P, patient=np.arange(600) % 9), "only 9", ("--cluster", "patient")),
    ],
)
def test_a_doubt_is_a_question_whose_answer_gives_the_right_audit(run, content, words, option):
    question = run(content)
    assert words in question
    assert option[0] in question.splitlines()[0]
    assert run(content, *option)["accuracy"] == pytest.approx(np.mean(SAID == Y))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("weight", 1 + 9 * (1 - Y)),
        ("Count", 1 + Y),
        ("ipw", 1 + Y),
        ("split", np.where(np.arange(600) < 400, "Train", "test")),
        ("is_train", np.arange(600) < 400),
        ("model", np.where(np.arange(600) < 300, "a", "b")),
        ("attention_mask", np.arange(600) % 2),
    ],
)
@pytest.mark.parametrize("container", [pd.DataFrame, dict])
def test_a_column_that_changes_the_meaning_is_not_passed_over(run, container, name, values):
    content = container({"labels": Y, "probs": P, name: values})
    assert f"--ignore {name}" in run(content)
    assert run(content, "--ignore", name)["n"] == 600


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(label=Y, prob=100 * P), "percentages"),
        (table(label=Y, p0=100 - 100 * P, p1=100 * P), "percentages"),
        (table(label=Y, prob=np.r_[P[1:], -999]), "Fix or delete"),
        (table(label=Y, **{"0": 1 - P, "1": P}, age=40 + Y), "List the columns"),
        (table(label=Y, prob_0=P, prob_1=TOP), "multi-label"),
        (table(label_a=Y, label_b=SAID, logit_a=LOG_ODDS, logit_b=LOG_ODDS), "multi-label"),
        (table(label=np.where(Y, "a;b", "a"), logit_a=LOG_ODDS, logit_b=0.0), "multi-label"),
        (table(label=Y + 2, prediction=SAID, score=P), "No predicted class"),
        (table(label=np.r_[Y[1:], -100], pred=SAID, confidence=TOP), "label is missing"),
        (table(label=np.r_[Y[1:], 7], pred=SAID, confidence=P), "top one of 3"),
        (table(target=LOG_ODDS, prediction=P), "regression"),
        (table(correct=Y, nll=-np.log(TOP)), "no probabilities"),
        (table(label=Y, mean_entropy=1 - TOP), "no probabilities"),
        (table(correct=Y, confidence=np.log(TOP)), "log-probabilities"),
    ],
)
def test_no_message_advises_calling_them_logits_when_they_are_not(run, content, cause):
    message = run(content)
    assert cause in message
    assert "--values logits" not in message


def test_a_stray_column_is_not_taken_for_a_logit(run):
    content = table(label=Y, **{"0": 0.0, "1": LOG_ODDS}, age=40)
    assert "label of 'age'" in run(content, "--values", "logits")
    assert run(content, "--values", "logits", "--columns", "0,1")["n_classes"] == 2


@pytest.mark.parametrize("name", ["patient_id", "Subject", "member_id", "hospital"])
def test_repeated_subjects_are_clusters(run, name):
    each = np.repeat(np.arange(100), 20)
    content = table(label=Y[each], prob=P[each], **{name: each})
    found, alone = run(content), run(table(label=Y[:100], prob=P[:100]))
    assert found["n_clusters"] == 100
    assert found["verdict"] == alone["verdict"]
    assert found["intervals"]["accuracy"] == pytest.approx(alone["intervals"]["accuracy"])
    assert found["intervals"]["nll"] == pytest.approx(alone["intervals"]["nll"], abs=0.04)
    assert found["noise_floor"] == pytest.approx(alone["noise_floor"], rel=0.1)
    assert run(content, "--ignore", name)["verdict"] not in (CALIBRATED, "cannot tell")


def test_a_few_sites_or_unique_ids_are_no_clusters(run):
    found = run(table(label=Y, prob=P, site_id=np.arange(600) % 3, patient_id=range(600)))
    assert found["n_clusters"] is None


def test_one_group_spelt_twice_is_one_group(run):
    spellings = ["North", "North", " north", "Cr\u00e9teil", "Cre\u0301teil", "CR\u00c9TEIL"]
    found = run(table(label=Y, prob=P, group=spellings * 100))
    assert sorted(group["n"] for group in found["groups"]) == [300, 300]
    assert "North" in [group["name"] for group in found["groups"]]


def test_classes_that_differ_only_in_case_stay_apart(run):
    letters, truth = np.array(["a", "A", "b"]), np.arange(600) % 3
    said = np.where(np.arange(600) < 60, 1, truth)
    found = run(table(true_label=letters[truth], pred_label=letters[said], confidence=0.9))
    assert found["accuracy"] == pytest.approx(np.mean(said == truth))


def test_a_flag_names_no_subject_and_a_timestamp_no_model(run):
    content = table(label=Y, prob=P, student=np.where(SAID, "Yes", "No"), epoch=range(600))
    assert run(content)["n"] == 600


def test_a_pipelines_score_is_its_confidence_with_many_classes_too(run):
    logits, truth = uq.datasets.simulated_logits(600, 1, 3)
    probs = uq.softmax(logits)
    found = run(table(label=probs.argmax(axis=1), score=probs.max(axis=1), gold=truth))
    assert found["ece"] == pytest.approx(uq.ece(probs, truth))


@pytest.mark.parametrize("orient", ["records", "columns"])
def test_json_that_is_not_in_lines_is_named_as_such(tmp_path, orient):
    table(label=Y, prob=P).to_json(tmp_path / "model.json", orient=orient)
    with pytest.raises(ValueError, match="lines=True"):
        audit(tmp_path / "model.json")


def test_one_message_lists_each_columns_role_and_how_to_name_it(run):
    content = table(outcome=Y, guess=SAID, certainty=[f"{p:.9f}" for p in TOP], note="x")
    message = run(content)
    for line in [
        "true labels (--label): 'outcome'",
        "predicted labels (--predicted): none",
        "predictions (--columns): 'guess', 'certainty'",
        "not used: 'note'",
    ]:
        assert line in message
    assert run(content, "--predicted", "guess")["accuracy"] == np.mean(SAID == Y)
    # Calling a confidence "probs" does not make it the probability of class 1.
    found = run(content, "--predicted", "guess", "--values", "probs")
    assert found["accuracy"] == np.mean(SAID == Y)


def test_two_named_classes_are_judged_on_the_rarer_one_in_either_order(run):
    dies = RNG.random(600) < P / 10
    content = table(death=P, survived=1 - P, label=np.where(dies, "death", "survived"))
    for order in (content, content.iloc[:, ::-1]):
        assert run(order)["verdict"] == "overstates class death"
