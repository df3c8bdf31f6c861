"""How `make lab` gets its environment. The Pythons here are stand-ins that install nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("make"), reason="The Makefile needs a Unix shell."
)

ROOT = Path(__file__).parents[1]
# Like the real `venv`, it leaves a folder's Python in place unless it is told to clear the folder.
PYTHON = """#!/bin/sh
"exec" "{executable}" "-S" "$0" "$@"
import shutil, sys, types
from pathlib import Path
sys.version_info, sys.modules["pip"] = {version}, types.ModuleType("pip")
if sys.argv[1] == "-c":
    exec(sys.argv[2])
elif sys.argv[2] == "venv":
    folder = Path(sys.argv[-1])
    if "--clear" in sys.argv:
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        (folder / "bin").mkdir(parents=True)
        shutil.copy(__file__, folder / "bin/python")
elif sys.version_info < (3, 11):
    sys.exit("pip cannot find py-landlock")
"""


@pytest.fixture
def install_with(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    for name, version in {"old": (3, 9), "new": (3, 13)}.items():
        script = PYTHON.format(executable=sys.executable, version=version)
        (tmp_path / name).write_text(script, "utf-8")
        (tmp_path / name).chmod(0o755)

    def install(python):
        command = ["make", "--always-make", ".venv/installed", f"PYTHON=./{python}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return install


def test_a_python_that_is_too_old_is_refused_with_what_to_do(install_with, tmp_path):
    refusal = install_with("old")
    assert refusal.returncode != 0
    assert "make lab PYTHON=python3.13" in refusal.stderr
    assert not (tmp_path / ".venv").exists()


def test_an_environment_that_an_old_python_left_is_made_again(install_with, tmp_path):
    subprocess.run(["./old", "-m", "venv", ".venv"], cwd=tmp_path, check=True)
    assert install_with("new").returncode == 0


def test_an_upgrade_keeps_a_working_environment_whatever_the_default_python(install_with, tmp_path):
    install_with("new")
    (tmp_path / ".venv/torch").touch()
    assert install_with("old").returncode == 0
    assert (tmp_path / ".venv/torch").exists()
