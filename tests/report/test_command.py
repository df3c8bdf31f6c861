import json

import numpy as np
import pytest

import uqcourse as uq
from uqcourse.cli import main
from uqcourse.report import audit


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logits, labels = uq.datasets.simulated_logits(500, 3, 3)
    site = np.where(labels == 0, "\x1b[2Jnorth", "south")
    np.savez("mine.npz", logits=logits, labels=labels, groups=site, age=labels)


def test_the_terminal_says_how_the_file_was_read(capsys, tmp_path):
    assert main(["report", "mine.npz"]) == 0
    printed = capsys.readouterr().out
    for words in ["Verdict: overconfident", "Not used: 'age'", "north", "Wrote mine-report.html"]:
        assert words in printed
    assert "\x1b" not in printed
    assert (tmp_path / "mine-report.html").exists()


def test_json_writes_a_page_only_with_out(capsys, tmp_path):
    assert main(["report", "mine.npz", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == 500
    assert not list(tmp_path.glob("*.html"))
    options = ["--json", "--out", "pages/a.html", "--lectures", "https://example.org/course/"]
    assert main(["report", "mine.npz", *options]) == 0
    page = (tmp_path / "pages" / "a.html").read_text("utf-8")
    assert 'href="https://example.org/course/03_calibration.ipynb"' in page


def test_audit_takes_a_path_and_the_commands_options(capsys):
    main(["report", "mine.npz", "--json", "--group", "age", "--classes", "0,1,2"])
    expected = json.loads(capsys.readouterr().out)
    assert audit("mine.npz", group="age", class_names=range(3)).figures == expected
    for options, cause in [({"lable": "y"}, "no option 'lable'"), ({"labels": [0]}, "own labels")]:
        with pytest.raises(ValueError, match=cause):
            audit("mine.npz", **options)
    with pytest.raises(ValueError, match="There is no file"):
        audit("other.npz")


@pytest.mark.parametrize(
    ("n", "temperature", "bad_group", "code"),
    [(4000, 1, False, 0), (4000, 2, False, 1), (30, 1, False, 1), (4000, 1, True, 1)],
)
def test_require_pass_fails_a_fault_a_bad_group_and_too_few_data(n, temperature, bad_group, code):
    logits, labels = uq.datasets.simulated_logits(n, temperature, 3)
    logits[:80] *= 3 if bad_group else 1
    np.savez("new.npz", logits=logits, labels=labels, groups=np.arange(n) < 80)
    assert main(["report", "new.npz"]) == 0
    assert main(["report", "new.npz", "--require-pass"]) == code
