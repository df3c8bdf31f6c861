"""Runs the zip's two scripts in a stand-in for Gradescope's /autograder."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from uqcourse.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
# Stands in for pip and uv, which need the network: it notes each call, and lends this Python.
INSTALLER = f"""#!/bin/sh
echo "$@" >> calls
mkdir -p tools/bin env/bin
[ -e tools/bin/uv ] || cp "$0" tools/bin/uv
printf '#!/bin/sh\\nexec "{sys.executable}" "$@"\\n' > env/bin/python
chmod +x env/bin/python
"""
TASKS = """from helpers import ROWS
from uqcourse.tasks import Assignment, Task
TASK = Task(name="pick", title="Pick", points=2, inputs=lambda rng: [(rng.random(),)],
            reference=lambda x: x * ROWS * float(open("factor.txt").read()))
ASSIGNMENT = Assignment(name="week", title="Week", tasks=(TASK,), data=("rows.txt",),
                        needs=("sklearn",))
"""
ANSWER = "def pick(x):\n    return x * 3 * len(open('rows.txt').read())"


def build(kit, tmp_path, assignment):
    """Lays the zip out as Gradescope does, and runs setup.sh."""
    root, path = tmp_path / "autograder", tmp_path / "autograder.zip"
    options = ["--out", str(path), "--seed", "5", *([] if kit.CONFINED else ["--no-sandbox"])]
    assert main(["autograder", assignment, *options]) == 0
    with zipfile.ZipFile(path) as archive:
        archive.extractall(root / "source")
        mode = archive.getinfo("run_autograder").external_attr >> 16
    Path(shutil.copy(root / "source" / "run_autograder", root)).chmod(mode)
    (kit.lay(tmp_path / "bin", {"python3": INSTALLER}) / "python3").chmod(0o755)
    search = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    run(root, "bash", "source/setup.sh", PATH=search)
    return root


def run(root, *command, **variables):
    environment = os.environ | {"AUTOGRADER": str(root)} | variables
    subprocess.run(command, cwd=root, env=environment, check=True)


def result(kit, root, notebook):
    kit.lay(root / "submission", {"work.ipynb": notebook})
    run(root, "./run_autograder")
    return json.loads((root / "results" / "results.json").read_bytes())


def test_an_own_assignment_brings_its_files(kit, tmp_path):
    files = {"my week.py": TASKS, "helpers.py": "ROWS = 2", "rows.txt": "ab", "factor.txt": "3"}
    course = kit.lay(tmp_path / "course", files | {"worked.ipynb": "{}"})
    root = build(kit, tmp_path, str(course / "my week.py"))
    shutil.rmtree(course)
    assert sorted(path.name for path in (root / "source/assignment").iterdir()) == sorted(files)
    wanted = (root / "source" / "requirements.txt").read_text("utf-8")
    assert f"numpy=={np.__version__}\n" in wanted
    assert "scikit-learn==" in wanted
    assert "venv --python {}.{} env".format(*sys.version_info) in (root / "calls").read_text(
        "utf-8"
    )

    assert result(kit, root, kit.notebook(ANSWER))["score"] == 2
    assert (root / "results" / "seed.txt").read_text("utf-8") == "5\n"
    where = "import uqcourse\ndef pick(x):\n    return uqcourse.__file__"
    found = result(kit, root, kit.notebook(where))
    assert found["score"] == 0
    assert "source/package/uqcourse" in found["tests"][0]["output"]


@pytest.mark.slow
def test_a_course_exercise_goes_without_the_solutions(kit, tmp_path):
    root = build(kit, tmp_path, "03_calibration")
    assert not list(root.rglob("solutions/*.ipynb"))
    found = result(kit, root, (kit.ROOT / "solutions" / "03_calibration.ipynb").read_text("utf-8"))
    assert found["score"] == sum(test["max_score"] for test in found["tests"]) > 0
