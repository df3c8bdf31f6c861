import json

import numpy as np
import pandas as pd
import pytest

import uqcourse as uq
from uqcourse.cli import main
from uqcourse.report import audit

LOGITS, LABELS = uq.datasets.simulated_logits(60, 2.0, 3)
PROBS, NAMES = uq.softmax(LOGITS), np.array(["owl", "cat", "fox"])
NLL = pytest.approx(uq.nll(PROBS, LABELS))
TABLES = {
    "a column for each class": pd.DataFrame(PROBS, columns=NAMES).assign(label=NAMES[LABELS]),
    "a list": pd.DataFrame({"logits": LOGITS.tolist(), "label": LABELS, "tokens": [[1, 2]] * 60}),
    "by name": pd.DataFrame(
        {"probs": [dict(zip(NAMES, row, strict=True)) for row in PROBS], "gold": NAMES[LABELS]}
    ),
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("layout", TABLES)
def test_json_lines_and_data_frames(layout):
    TABLES[layout].to_json("a.jsonl", orient="records", lines=True, double_precision=15)
    assert audit("a.jsonl").figures["nll"] == NLL
    assert audit(TABLES[layout][::-1]).figures["nll"] == NLL


@pytest.mark.parametrize("layout", TABLES)
def test_parquet(layout):
    pytest.importorskip("pyarrow")
    TABLES[layout].to_parquet("a.parquet")
    assert audit("a.parquet").figures["nll"] == NLL


def test_parquet_without_its_engine(tmp_path, monkeypatch):
    def no_engine(path):
        raise ImportError("Unable to find a usable engine")

    monkeypatch.setattr(pd, "read_parquet", no_engine)
    (tmp_path / "a.parquet").touch()
    with pytest.raises(ValueError, match="pip install pyarrow"):
        audit("a.parquet")


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ('{"label": 1, "probs": [0.5]}', "Row 2: 'probs' does not hold 2"),
        ('{"label": 1}', "Row 2: 'probs' does not hold 2"),
        ('{"probs": [0.5, 0.5]}', "Row 2 has no label"),
        ('{"label": -100, "probs": [0.5, 0.5]}', "padding"),
        ('{"label": 1, "probs": [0.5, null]}', "Row 2: 'probs_1' is empty"),
        ('{"label": 1, "probs": [0.5', "damaged"),
        ("[" * 100_000, "damaged"),
    ],
    ids=range(7),
)
def test_a_faulty_line_is_named(tmp_path, last_line, cause):
    (tmp_path / "a.jsonl").write_text('{"label": 0, "probs": [0.5, 0.5]}\n' + last_line, "utf-8")
    with pytest.raises(ValueError, match=cause):
        audit("a.jsonl")


def test_a_pair_of_npy_files(capsys):
    for name, array in {"val_logits": LOGITS, "outputs": PROBS, "y": LABELS}.items():
        np.save(name, array)
    assert main(["report", "val_logits.npy", "y.npy", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["nll"] == NLL
    assert audit("outputs.npy", "y.npy").figures["nll"] == NLL
    with pytest.raises(ValueError, match="labels' file too"):
        audit("outputs.npy")
    np.save("y", LABELS.astype(object))
    with pytest.raises(ValueError, match="pickle"):
        audit("outputs.npy", "y.npy")
