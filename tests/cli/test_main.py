"""What all the commands share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import uqcourse
from uqcourse.cli import main

ROOT = Path(__file__).parents[2]


def test_the_command_and_the_citation_give_the_packages_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"{uqcourse.__version__}\n"
    assert f"\nversion: {uqcourse.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_a_pipe_gets_utf_8_whatever_the_systems_code_page(tmp_path):
    as_on_windows = os.environ | {"PYTHONIOENCODING": "cp1252", "JUPYTER_DATA_DIR": str(tmp_path)}
    copy = tmp_path / "Łukasz 李"

    def run(*words):
        command = [sys.executable, "-m", "uqcourse", *words]
        return subprocess.run(command, env=as_on_windows, capture_output=True, encoding="utf-8")

    assert copy.name in run("lab", copy, "--copy-only").stdout
    assert copy.name in run("report", copy / "absent.csv").stderr
