import sys

import pytest
from tqdm import tqdm

from uqcourse import progress


@pytest.fixture
def delays(monkeypatch):
    """Draws each bar at once, and records the delay that it asked for."""
    asked = []

    def immediate(*args, delay, **options):
        asked.append(delay)
        return tqdm(*args, disable=False, **options)

    monkeypatch.setattr("tqdm.tqdm", immediate)
    return asked


@pytest.mark.parametrize("in_jupyter", [False, True])
def test_the_bar_goes_to_stdout_only_in_jupyter(delays, monkeypatch, capsys, in_jupyter):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    if not in_jupyter:
        monkeypatch.delitem(sys.modules, "ipykernel")
    assert list(progress("abc", "Working")) == ["a", "b", "c"]
    out, err = capsys.readouterr()
    shown, silent = (out, err) if in_jupyter else (err, out)
    assert "Working" in shown and "0/3" in shown and not silent


def test_nested_loops_share_one_delayed_bar(delays):
    assert [a + b for a in progress("ab") for b in progress(iter("xy"))] == ["ax", "ay", "bx", "by"]
    assert delays == [1]


def test_an_interrupted_loop_does_not_silence_the_next(delays):
    with pytest.raises(KeyboardInterrupt):
        for _ in progress(range(3)):
            raise KeyboardInterrupt
    list(progress(range(3)))
    assert len(delays) == 2
