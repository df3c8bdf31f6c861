import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import uqcourse as uq
from uqcourse.cli import main
from uqcourse.report import Repair, audit

STORED = Path(__file__).with_name("repair_format_1.json")  # never regenerate it
LOGITS, LABELS = uq.datasets.simulated_logits(2000, 2.6, 4, spread=3)
PROBS, LOG_ODDS = uq.softmax(LOGITS), LOGITS[:, 1] - LOGITS[:, 0] + 2
IS_ONE = np.random.default_rng(0).random(2000) < expit((LOG_ODDS - 2) / 2.6)
FORMS = {
    "logits": (LOGITS, LABELS, "logits"),
    "rounded": (PROBS.round(2), LABELS, "probs"),
    "logprobs": (np.log(PROBS), LABELS, "logprobs"),
    "members": (np.stack([LOGITS, 1.1 * LOGITS]), LABELS, "logits"),
    "log-odds": (LOG_ODDS, IS_ONE, "logits"),
    "a column": (expit(LOG_ODDS)[:, None], IS_ONE, "probs"),
    "confidence": (*uq.top_label(PROBS, LABELS), "confidence"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_repair_takes_what_the_audit_took_and_fixes_it(form, tmp_path):
    values, labels, kind = FORMS[form]
    report = audit(values, labels, kind)
    report.repair.save(tmp_path / "repair.json")
    repair = Repair.load(tmp_path / "repair.json")
    assert repair == report.repair
    probs = repair.predict_proba(values)
    assert uq.ece(probs, labels) < min(0.05, report.figures["ece"] / 2)
    for row in range(20):
        one = values[:, row : row + 1] if form == "members" else values[row : row + 1]
        assert repair.predict_proba(one) == pytest.approx(probs[row : row + 1])
    assert repair.should_answer(values, 0.1).mean() > 0.2


@pytest.mark.slow
def test_its_promises_hold_on_new_rows():
    """The world is 100,000 rows, so each repair's true risk and coverage are known."""
    logits, labels = uq.datasets.simulated_logits(100_000, 2.6, 4, spread=3, seed=1)
    logits[:, 0] += 3
    rng, risks, answered, coverages = np.random.default_rng(0), [], [], []
    for _ in range(40):
        rows = rng.choice(100_000, 800)
        repair = audit(logits[rows], labels[rows], "logits").repair
        is_wrong = repair.predict_proba(logits).argmax(axis=1) != labels
        answers = repair.should_answer(logits, 0.1)
        risks.append((is_wrong & answers).sum() / max(answers.sum(), 1))
        answered.append(answers.mean())
        coverages.append(repair.predict_sets(logits, 0.1)[np.arange(100_000), labels].mean())
    assert np.sum(np.array(risks) > 0.1) <= 4  # 5% of 40 is 2
    assert np.mean(answered) > 0.2
    assert 0.895 < np.mean(coverages) < 0.91


def test_the_command_saves_it_and_the_page_loads_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", logits=LOGITS, labels=LABELS)
    assert main(["report", "a.npz", "--repair", "repair.json"]) == 0
    lines = Path("a-report.html").read_text("utf-8").split("<pre>")[1].split("</pre>")[0]
    exec(lines, namespace := {"logits": LOGITS})
    assert uq.ece(namespace["calibrated"], LABELS) < 0.04
    assert main(["report", "a.npz", "--repair", "a.npz"]) == 2


def test_format_one_still_opens():
    repair = Repair.load(STORED)
    logits = [[4.0, 0, 0, 0], [12, 0, 0, 0]]
    assert repair.predict_proba(logits) == pytest.approx(uq.softmax(logits, 2.5))
    assert repair.should_answer(logits).tolist() == [False, True]
    assert not repair.should_answer(logits, 0.01).any()
    assert repair.predict_sets(logits).sum(axis=1).tolist() == [4, 1]
    shuffled = pd.DataFrame(logits, columns=list("abcd"))[list("dcba")]
    assert repair.predict_proba(shuffled) == pytest.approx(repair.predict_proba(logits))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "not a repair"),
        (lambda text: "[" * 100_000, "not a repair"),
        (lambda text: json.dumps({"n": 3}), "not a repair"),
        (lambda text: text.replace('repair": 1', 'repair": 3'), "newer uqcourse"),
        (lambda text: text.replace("2.5", "-2.5"), "temperature"),
        (lambda text: text.replace("2.5", "NaN"), "NaN"),
        (lambda text: text.replace('"temperature": 2.5', ""), "no parameters"),
        (lambda text: text.replace("0.9", '"high"'), "threshold"),
        (lambda text: text.replace("temperature scaling", "vector scaling"), "damaged"),
    ],
)
def test_a_damaged_file_is_refused_at_loading(change, cause, tmp_path):
    (tmp_path / "repair.json").write_text(change(STORED.read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=cause):
        Repair.load(tmp_path / "repair.json")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda repair: repair.predict_proba(LOGITS[:, :3]), r"\(N, 4\); got \(2000, 3\)"),
        (lambda repair: repair.predict_proba(np.stack([LOGITS] * 2)), "shape"),
        (lambda repair: repair.predict_proba(PROBS), "These are probabilities"),
        (lambda repair: repair.predict_proba(0.3), "shape"),
        (lambda repair: repair.predict_sets(LOGITS, None), "alpha must be one of"),
        (lambda repair: repair.should_answer(LOGITS, 0.07), "one of 0.01, 0.05"),
    ],
)
def test_other_input_gets_a_clear_error(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(Repair.load(STORED))


@pytest.mark.parametrize("labels_apart", [False, True])
def test_named_columns_are_found_in_any_order(labels_apart):
    frame = pd.DataFrame(PROBS, columns=["prob_a", "prob_b", "prob_c", "prob_d"])
    whole = frame.assign(label=np.take(list("abcd"), LABELS))
    report = audit(frame, whole.label) if labels_apart else audit(whole)
    repair = Repair.from_json(report.repair.to_json())
    expected, backwards = repair.predict_proba(PROBS), whole.iloc[:, ::-1]
    assert repair.predict_proba(frame.iloc[:, ::-1]) == pytest.approx(expected)
    assert repair.predict_proba(backwards) == pytest.approx(expected)
    assert repair.predict_proba(backwards.iloc[0]) == pytest.approx(expected[:1])
    assert repair.predict_proba(backwards.iloc[0].to_dict()) == pytest.approx(expected[:1])


@pytest.mark.parametrize("form", ["logits", "members"])
def test_rows_tied_at_a_cutoff_fare_the_same_in_either_precision(form):
    values, labels, kind = FORMS[form]
    coarse = (values / 5).round().astype(np.float32) * 5
    repair = audit(coarse, labels, kind).repair
    for serve in (repair.predict_proba, repair.predict_sets, repair.should_answer):
        np.testing.assert_array_equal(serve(coarse), serve(coarse.astype(float)))


@pytest.mark.parametrize("seed", range(3))
def test_votes_that_were_audited_as_float64_can_be_served_as_float32(seed):
    logits, labels = uq.datasets.simulated_logits(6000, 2.0, 3, spread=4, seed=seed)
    votes = np.random.default_rng(seed).multinomial(10, uq.softmax(logits / 2)) / 10
    repair = audit(votes, labels).repair
    for serve in (repair.predict_sets, lambda probs: repair.should_answer(probs, 0.1)):
        assert serve(votes).any()
        np.testing.assert_array_equal(serve(votes.astype(np.float32)), serve(votes))


@pytest.mark.parametrize("line", range(3))
def test_repairs_of_format_one_answer_as_they_did(line):
    lines = STORED.with_name("served_by_format_1.jsonl").read_text("utf-8").splitlines()
    then = json.loads(lines[line])  # written by the release of that format; never regenerate it
    repair, new = Repair.from_json(json.dumps(then["repair"])), then["input"]
    for each in (repair, Repair.from_json(repair.to_json())):
        assert each.predict_proba(new) == pytest.approx(np.array(then["probs"]), rel=1e-9)
        assert each.should_answer(new, 0.1).tolist() == then["answers"]
        assert each.predict_sets(new, 0.01).tolist() == then["lac"]
        assert each.predict_sets(new, 0.05, "aps", 0).tolist() == then["aps"]
    with pytest.raises(ValueError, match="Audit again"):
        repair.predict_sets(new, class_conditional=True)


@pytest.mark.parametrize("certainty", [0.0, 1.0])
@pytest.mark.parametrize("two_columns", [False, True])
def test_one_certainty_changes_no_other_probability(certainty, two_columns):
    rng, new = np.random.default_rng(0), np.array([1e-9, 1e-5, 1e-4, 1e-3])
    z = rng.normal(-7, 1.5, 20_000)
    labels = np.r_[certainty, rng.random(19_999) < expit(z[1:])]

    def served(shift):
        p = np.r_[certainty, expit(z[1:] + shift)]
        if two_columns:
            return audit(np.c_[1 - p, p], labels).repair.predict_proba(np.c_[1 - new, new])[:, 1]
        return audit(p, labels).repair.predict_proba(new)[:, 1]

    assert np.array_equal(served(0), new)
    assert (np.diff(np.log10(served(2))) > 0.5).all()  # Platt scaling keeps them apart too


def test_a_column_with_another_name_is_never_taken_by_position():
    frame = pd.DataFrame(PROBS, columns=["prob_0", "prob_1", "prob_2", "prob_3"])
    for repair in (audit(frame, LABELS).repair, audit(PROBS, LABELS).repair):
        assert repair.predict_proba(frame.iloc[:, ::-1]) == pytest.approx(
            repair.predict_proba(PROBS)
        )
        with pytest.raises(ValueError, match=r"needs the columns .* but got .*'other'"):
            repair.predict_proba(frame.rename(columns={"prob_2": "other"}))
    p = expit(LOG_ODDS)
    both = pd.DataFrame({"prob_0": 1 - p, "prob_1": p})
    for repair in (audit(both[["prob_1"]].assign(label=IS_ONE)).repair, audit(p, IS_ONE).repair):
        for right in (both[["prob_1"]], both.prob_1, pd.Series(p), {"prob_1": p}):
            assert repair.predict_proba(right) == pytest.approx(repair.predict_proba(p))
        for wrong in (both[["prob_0"]], both.prob_0, {"prob_0": 0.3}):
            with pytest.raises(ValueError, match="needs the columns"):
                repair.predict_proba(wrong)


def test_a_decision_has_the_lowest_expected_cost():
    repair = audit(LOG_ODDS, IS_ONE, "logits", class_names=["well", "ill"]).repair
    risk = repair.predict_proba(LOG_ODDS)[:, 1]
    expected = np.select([risk < 0.1, risk < 0.8], ["wait", "test"], "treat")
    costs = {
        "wait": {"ill": 20, "well": 0},
        "test": {"well": 2, "ill": 2},
        "treat": {"well": 10, "ill": 0},
    }
    assert len(set(expected)) == 3
    assert repair.decide(LOG_ODDS, costs).tolist() == expected.tolist()
    assert repair.decide(LOG_ODDS, pd.DataFrame(costs)).tolist() == expected.tolist()
    numbered = repair.decide(LOG_ODDS, [[0, 2, 10], [20, 2, 0]])
    assert np.take(list(costs), numbered).tolist() == expected.tolist()
    for bad, cause in [
        ([[0, 1]] * 3, "a row for each class"),
        ([[0, np.nan]] * 2, "NaN"),
        ({"wait": {"sick": 1, "well": 0}}, "'wait' needs the costs of 'well', 'ill'"),
        ({"wait": [0, 1]}, "'wait' needs"),
    ]:
        with pytest.raises(ValueError, match=cause):
            repair.decide(LOG_ODDS, bad)


def test_serving_loads_only_numpy_and_scipy():
    """`make check-wheel` also serves one in an environment that has nothing else."""
    program = (
        "import sys; from uqcourse.report import Repair\n"
        "Repair.load(sys.argv[1]).predict_sets([[4.0, 0, 0, 0]])\n"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, STORED], encoding="utf-8"
    ).split()
    assert "numpy" in loaded
    assert not [
        n for n in loaded if n.startswith(("jinja", "jupyter", "pandas", "IPython", "matpl"))
    ]
