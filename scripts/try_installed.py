"""Install uqcourse in a new environment outside the checkout, and use its main commands there.

The argument is whatever pip can install: a wheel, or a git URL.
"""

import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from uqcourse.tasks.engine.catalogue import load_assignment

ROOT = Path(__file__).parents[1]
LECTURE = "03_calibration.ipynb"
SAVE_PREDICTIONS = """
import numpy as np, uqcourse as uq
logits, labels = uq.datasets.convnet_logits()
np.savez("model.npz", logits=logits[0], labels=labels)
"""
SERVE = """
import numpy as np, uqcourse as uq
from uqcourse.report import Repair
logits, labels = uq.datasets.convnet_logits("test")
repair, new = Repair.load("repair.json"), logits[0]
probs = repair.predict_proba(new)
assert uq.compare("nll", probs, uq.softmax(new), labels).high < 0
assert 0.5 < repair.should_answer(new).mean() < 1
assert repair.predict_sets(new, class_conditional=True)[np.arange(len(new)), labels].mean() > 0.85
assert (repair.decide(new, 1 - np.eye(10)) == probs.argmax(axis=1)).all()
for method in (uq.TemperatureScaling, uq.VectorScaling, uq.PlattScaling, uq.IsotonicCalibration):
    assert uq.ece(method().fit(new, labels).predict_proba(new), labels) < 0.03
assert uq.decompose(uq.softmax(logits)).epistemic.max() > 0
assert uq.conformal_sets(probs, labels, probs, method="aps").any(axis=1).all()
"""


def serve_with_only_numpy_and_scipy(requirement: str, work: Path) -> None:
    venv.create(work / "server", with_pip=True)
    python = str(work / "server" / "bin" / "python")
    for words in (["numpy", "scipy"], ["--no-deps", requirement]):
        subprocess.run([python, "-m", "pip", "install", "--quiet", *words], check=True)
    subprocess.run([python, "-c", SERVE], cwd=work, check=True)


def main(requirement: str, work: Path) -> None:
    venv.create(work / "env", with_pip=True)

    def run(program: str, *words: str) -> str:
        command = [str(work / "env" / "bin" / program), *words]
        return subprocess.run(
            command, cwd=work, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        ).stdout

    run("pip", "install", "--quiet", requirement)
    notice = (ROOT / "uqcourse/data/NOTICE").read_bytes()
    installed = [path.read_bytes() for path in (work / "env/lib").glob("**/uqcourse/data/NOTICE")]
    assert installed == [notice, notice]  # beside the data, and among the wheel's licences

    run("uqcourse", "lab", "--copy-only", "--solutions")
    for part in ("notebooks", "exercises", "solutions"):
        laid_out, ours = (
            sorted(path.name for path in (base / part).glob("*.ipynb"))
            for base in (work / "my-uq-course", ROOT)
        )
        assert laid_out == ours, part
    run(
        "jupyter",
        "execute",
        *(f"my-uq-course/notebooks/{n}" for n in ("00_start_here.ipynb", LECTURE)),
    )

    assert {result["score"] for result in json.loads(run("uqcourse", "check", "--json"))} == {0}
    solved = json.loads(run("uqcourse", "check", "--json", "my-uq-course/solutions"))
    with_torch = [name for name in ours if load_assignment(Path(name).stem).needs]
    assert len(solved) == len(ours) - len(with_torch)
    assert all(result["score"] == result["max_score"] > 0 for result in solved)

    (work / "class/student").mkdir(parents=True)
    (work / "class/student" / LECTURE).write_bytes((ROOT / "solutions" / LECTURE).read_bytes())
    run("uqcourse", "grade", "class", "--out", "marks")
    assert "student,03_calibration,graded,11,11" in (work / "marks/grades.csv").read_text("utf-8")

    run("python", "-c", SAVE_PREDICTIONS)
    run("uqcourse", "report", "model.npz", "--repair", "repair.json")
    assert "This model is overconfident" in (work / "model-report.html").read_text("utf-8")
    serve_with_only_numpy_and_scipy(requirement, work)
    print(f"lab, check, grade, report and serving work from {requirement}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
