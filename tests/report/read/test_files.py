import numpy as np
import pandas as pd
import pytest

import uqcourse as uq
from uqcourse.cli import main
from uqcourse.report.read import arrays, tables

LOGITS, LABELS = uq.datasets.simulated_logits(30, 2.0, 3)
PROBS, NAMES = uq.softmax(LOGITS), np.array(["cat", "NA", "sea lion"])
EXPECTED = {"n": 30, "accuracy": uq.accuracy(PROBS, LABELS), "ece": uq.ece(PROBS, LABELS)}


def frame(values=PROBS, headers=("p0", "p1", "p2"), **others):
    return pd.DataFrame(dict(zip(headers, values.T, strict=True)) | (others or {"label": LABELS}))


CLEAN = frame().to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines()


def assert_as_expected(found, expected=EXPECTED):
    assert isinstance(found, dict), found
    assert {key: found[key] for key in expected} == pytest.approx(expected)


SAME_FILE = {
    "clean": CLEAN,
    "index": frame().to_csv(),
    "tabs": frame().to_csv(sep="\t"),
    "decimal commas": frame().to_csv(sep=";", decimal=","),
    "quoted decimal commas": frame().to_csv(decimal=","),
    "BOM and CRLF": "\ufeff"
    + frame()[["label", "p0", "p1", "p2"]].to_csv(index=False, lineterminator="\r\n"),
    "header case": CLEAN.replace("p0,p1,p2,label", "P0, P1, P2, True Label"),
    "blank rows": "\n".join([*LINES[:5], "", ",,,", "  ", *LINES[5:], "", ""]),
    "title": "Predictions, March\n\n" + CLEAN,
    "padded title": "Label;;;\n" + frame().to_csv(sep=";", index=False),
    "class names": frame(headers=NAMES, label=NAMES[LABELS]),
    "prefixed names": frame(headers=[f"prob_{name}" for name in NAMES], y=NAMES[LABELS]),
    "classes from 1": frame(headers=["p1", "p2", "p3"], label=LABELS + 1),
    "columns out of order": frame(PROBS[:, ::-1], ["2", "1", "0"]),
    "float labels": frame(label=LABELS.astype(float)),
    "logits": frame(LOGITS, ["logit_0", "logit_1", "logit_2"]),
    "other columns": frame(label=LABELS, id=range(30), age=40, file="a.png", pred=PROBS.argmax(1)),
    "top label": pd.DataFrame(
        {"true_label": LABELS, "pred_label": PROBS.argmax(1), "confidence": PROBS.max(1)}
    ),
    "score": pd.DataFrame({"y": LABELS, "pred": PROBS.argmax(1), "score": PROBS.max(1)}),
    "correct": pd.DataFrame({"confidence": PROBS.max(1), "correct": PROBS.argmax(1) == LABELS}),
    "log-probabilities": frame(np.log(PROBS), ["log_prob_0", "log_prob_1", "log_prob_2"]),
    "log-probability of the answer": pd.DataFrame(
        {"correct": PROBS.argmax(1) == LABELS, "logprob": np.log(PROBS.max(1))}
    ),
    "label is the prediction": frame(label=PROBS.argmax(1), gold=LABELS),
    "label, and the same by name": frame(label=LABELS, target=NAMES[LABELS]),
    "equal weights": frame(label=LABELS, sample_weight=1, model="mine", split="test"),
    "npz one-hot": {"probs": PROBS, "labels": np.eye(3)[LABELS]},
    "npz logprobs": {"log_probs": np.log(PROBS), "labels": LABELS},
    "npz logits": {"logits": LOGITS, "labels": LABELS},
    "npz probs": {"Probs": PROBS, "labels": LABELS[:, None]},
    "npz names": {"probs": PROBS, "labels": NAMES[LABELS], "class_names": NAMES},
    "npz members": {"probs": np.stack([PROBS, PROBS]), "labels": LABELS},
}


@pytest.mark.parametrize("form", SAME_FILE)
def test_every_form_gives_the_clean_files_result(run, form):
    assert_as_expected(run(SAME_FILE[form]))


@pytest.mark.parametrize(
    ("header", "labels", "options"),
    [
        ("score", ("0", "1"), ()),
        ("p_yes", ("No", "Yes"), ()),
        ("prob_malignant", ("benign", "malignant"), ()),
        ("prob_0", ("1", "0"), ()),
        ("score", ("dog", "cat"), ("--classes", "dog,cat")),
    ],
)
def test_one_column_is_about_the_right_class(run, header, labels, options):
    stated, happened = PROBS[:, 0], (LABELS == 0).astype(int)
    found = run(pd.DataFrame({"label": np.array(labels)[happened], header: stated}), *options)
    assert_as_expected(
        found, {"accuracy": uq.accuracy(stated, happened), "ece": uq.ece(stated, happened)}
    )


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (frame(LOGITS, "012"), ("--values", "logits")),
        (frame(label=LABELS, weight=range(30)), ("--ignore", "weight")),
        (frame(animal=LABELS), ("--label", "animal")),
        (frame(y=LABELS, target=0), ("--label", "y")),
        (frame(headers="012", label=LABELS, age=40), ("--columns", "0,1,2")),
        (frame(headers=NAMES), ("--classes", "0,1,2")),
        (frame(headers=NAMES), ("--classes", ",".join(NAMES))),
        (frame(headers=["p1", "p2", "p3"]), ("--classes", "0,1,2")),
        (frame(headers="abc", label=LABELS + 1), ("--classes", "1,2,3")),
        (frame(label=LABELS, logit_0=0.0, logit_1=1.0), ("--values", "probs")),
        ({"logits": -LOGITS, "probs": PROBS, "labels": LABELS}, ("--values", "probs")),
        ({"probs": PROBS, "labels": NAMES[LABELS]}, ("--classes", ",".join(NAMES))),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(run, content, option):
    assert option[0] in run(content).splitlines()[0]
    assert_as_expected(run(content, *option))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("\n".join(LINES[1:]), "no header"),
        (LINES[0], "no rows"),
        (CLEAN + "0.2,,0.8,1\n", "Line 32: 'p1' is empty"),
        (CLEAN + "0.2,n/a,0.8,1\n", "Line 32: 'p1' holds 'n/a'"),
        (CLEAN + "0.2,0,0.8,\n", "Line 32 has no label"),
        (CLEAN + "0.2,0,0.8,1,1\n", "Line 32 has more cells"),
        (CLEAN + "0.2,0,0.8,7\n", "'7'"),
        (CLEAN + "0.2,0.7,0.8,1\n", "Row 31"),
        (CLEAN.replace("p1", "p0"), "More than one column"),
        ("caf\udce9\n" + CLEAN, "UTF-8"),
        ({"probs": PROBS, "labels": LABELS.astype(object)}, "pickle"),
        ({"scores": PROBS, "labels": LABELS}, "no probabilities or logits"),
    ],
    ids=range(13),
)
def test_a_faulty_file_is_refused_with_its_cause(run, content, cause):
    assert cause in run(content)


def test_rows_are_read_whole_across_chunks(run, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_VALUES", 1)
    assert_as_expected(run("\n".join(LINES + LINES[1:] * 69)), EXPECTED | {"n": 2100})


@pytest.mark.parametrize("form", ["clean", "npz logits"])
def test_the_size_limit(run, monkeypatch, form):
    monkeypatch.setattr(arrays, "MAX_VALUES", 50)
    assert "over the limit" in run(SAME_FILE[form])


def test_the_page_says_how_the_file_was_read_and_cannot_replace_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(label=LABELS, site=NAMES[LABELS], age=3).to_csv("mine.csv", sep=";", decimal=",")
    assert main(["report", "mine.csv", "--group", "site"]) == 0
    page = (tmp_path / "mine-report.html").read_text("utf-8")
    for phrase in ["semicolons, with decimal commas", "Not used: &#39;age", ">sea lion</td>"]:
        assert phrase in page
    assert main(["report", "mine.csv", "--out", "mine.csv"]) == 2
    (tmp_path / "fake.npz").write_text(CLEAN, "utf-8")
    assert main(["report", "fake.npz"]) == 2
