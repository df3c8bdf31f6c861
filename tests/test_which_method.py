"""Every call on the page "Which method when" runs as it is printed."""

import re
from pathlib import Path

import numpy as np

import uqcourse as uq

PAGE = (Path(__file__).parents[1] / "docs" / "which-method.md").read_text("utf-8")


def test_the_worked_case_finds_a_threshold(capsys):
    exec(re.search(r"(?s)```python\n(.*?)```", PAGE)[1], {})
    ece, threshold = map(float, capsys.readouterr().out.split())
    assert 0 < ece < 0.1 < threshold < 1


def test_every_call_in_the_tables_runs():
    logits, labels = uq.datasets.simulated_logits(40, 2, 3, 1.5, np.random.default_rng(0))
    probs, y = uq.softmax(logits), logits[:, 0]
    confidence, correct = uq.top_label(probs, labels)
    names = {"uq": uq, "logits": logits, "labels": labels, "y": y, "prior": probs.mean(axis=0)}
    names |= {"confidence": confidence, "correct": correct, "member_probs": [probs, probs]}
    names |= {"rounds": [confidence] * 3, "meanings": [0, 0, 1]}
    names |= dict.fromkeys(["probs", "new_probs", "X", "features", "new_features"], probs)
    names |= {"low": y - 1, "new_low": y - 1, "high": y + 1, "new_high": y + 1}
    exec(re.search(r"`(from uqcourse import .*)`", PAGE)[1], names)
    calls = re.findall(r"(?m)`(\w+\..*\))` \|$", PAGE)
    assert len(calls) > 15
    for call in calls:
        assert eval(call, names) is not None
