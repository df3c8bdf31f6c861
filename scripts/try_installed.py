"""Follow a learner's path and a marker's, in an empty folder, with an installed uqcourse.

Run this with the Python in which uqcourse is installed. It works on every system.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.metadata import files, version
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from jupyter_client import BlockingKernelClient

import uqcourse

ROOT = Path(__file__).resolve().parents[1]
UQCOURSE = Path(sysconfig.get_path("scripts"), "uqcourse")
COPY = Path("my-uq-course")
LECTURE = "03_calibration.ipynb"
STUDENT = "Łukasz 李"  # no code page of Windows has all these letters
PATIENCE_SECONDS = 300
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


def run(*command: str | Path) -> str:
    """Run a command that must succeed, and return what it printed into a pipe."""
    return subprocess.check_output(command, encoding="utf-8")


def expect(words: str, text: str) -> None:
    """Fail unless the text holds these words."""
    assert words in text, f"Expected {words!a} in:\n{text[-3000:]!a}"


def notebooks_in(folder: Path) -> list[str]:
    """The names of a folder's notebooks."""
    return sorted(path.name for path in folder.glob("*.ipynb"))


def copy_the_course() -> None:
    """The installed package is complete, and lays out every notebook."""
    assert not Path(uqcourse.__file__).is_relative_to(ROOT / "uqcourse"), "This is the checkout."
    assert run(UQCOURSE, "--version").strip() == version("uqcourse")
    notices = [path.read_binary() for path in files("uqcourse") if path.name == "NOTICE"]
    # One is beside the data, and one is among the wheel's licences.
    assert notices == 2 * [(ROOT / "uqcourse/data/NOTICE").read_bytes()]
    expect(str(COPY.resolve()), run(UQCOURSE, "lab", "--copy-only", "--solutions"))
    for part in ("notebooks", "exercises", "solutions"):
        assert notebooks_in(COPY / part) == notebooks_in(ROOT / part), part


def check(*paths: Path) -> list[dict]:
    """The scores that `uqcourse check` gives."""
    return json.loads(run(UQCOURSE, "check", "--json", *paths))


@contextmanager
def jupyterlab() -> Iterator[None]:
    """Start `uqcourse lab`, and stop it afterwards."""
    command, log = [UQCOURSE, "lab", "--no-browser", "--port=0"], Path("lab.log")
    with log.open("wb") as stream:
        process = subprocess.Popen(command, stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_serving():
            assert process.poll() is None and time.monotonic() < deadline, log.read_bytes()
            time.sleep(0.2)
        yield
    finally:
        if is_serving():
            request("api/shutdown", b"")
        else:
            process.kill()
        process.wait(PATIENCE_SECONDS)


def request(path: str, body: bytes | None = None) -> bytes:
    """Send a request to the JupyterLab that `jupyterlab` started, and return its reply."""
    (record,) = Path("jupyter").glob("jpserver-*.json")
    server = json.loads(record.read_bytes())
    message = Request(server["url"] + path, body, {"Authorization": f"token {server['token']}"})
    with build_opener(ProxyHandler({})).open(message, timeout=PATIENCE_SECONDS) as reply:
        return reply.read()


def is_serving() -> bool:
    """Whether JupyterLab answers. It writes its record a little before it starts to listen."""
    try:
        return bool(request("api/status"))
    except (OSError, ValueError):
        return False


def run_in_new_kernel(sources: list[str]) -> str:
    """Run cells in a kernel of that JupyterLab, and return their outputs as text."""
    kernel = json.loads(request("api/kernels", b"{}"))["id"]
    client = BlockingKernelClient(connection_file=f"jupyter/kernel-{kernel}.json")
    client.load_connection_file()
    client.start_channels(hb=False)  # a kernel that is slow to start misses its first heartbeats
    client.wait_for_ready(PATIENCE_SECONDS)
    outputs: list[dict] = []
    for source in sources:
        reply = client.execute_interactive(
            source, timeout=PATIENCE_SECONDS, output_hook=outputs.append
        )["content"]
        assert reply["status"] == "ok", ascii("\n".join(reply["traceback"]))
    client.stop_channels()
    contents = [output["content"] for output in outputs]
    return "".join(c.get("text") or c.get("data", {}).get("text/plain", "") for c in contents)


def code_of(notebook: Path) -> list[str]:
    """The sources of a notebook's code cells."""
    cells = json.loads(notebook.read_bytes())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def study_in_jupyterlab() -> None:
    """The start page, a lecture and its solved exercise run, and a cell can use the command."""
    exercise = COPY / "exercises" / LECTURE
    shutil.copy(COPY / "solutions" / LECTURE, exercise)
    with jupyterlab():
        expect("anywidget", request("lab").decode())
        for name in ("00_start_here.ipynb", LECTURE):
            expect("Demo: ", run_in_new_kernel(code_of(COPY / "notebooks" / name)))
        expect("11 of 11", run_in_new_kernel(code_of(exercise)))
        said = run_in_new_kernel([f'!uqcourse check "{exercise.resolve()}"'])
    for words in ("11 of 11", "✓", STUDENT):
        expect(words, said)


def see_progress() -> None:
    """`progress` finds the solved exercise."""
    expect("█ 11/11", " ".join(run(UQCOURSE, "progress").split()))


def report_on_a_model() -> None:
    """`report` writes a page and a repair."""
    run(sys.executable, "-c", SAVE_PREDICTIONS)
    run(UQCOURSE, "report", "model.npz", "--repair", "repair.json")
    expect("This model is overconfident", Path("model-report.html").read_text("utf-8"))


def grade_and_merge() -> None:
    """A notebook is graded, and a mark typed into the sheet reaches the student's page."""
    Path("class", STUDENT).mkdir(parents=True)
    shutil.copy(COPY / "solutions" / LECTURE, Path("class", STUDENT))
    confinement = [] if sys.platform == "linux" else ["--no-sandbox"]
    run(UQCOURSE, "grade", "class", "--out", "marks", *confinement)
    sheet = Path("marks/marking.csv")
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([row, {**row, "mark": 2, "comment": "Très bien"}.values()])
    run(UQCOURSE, "merge", "marks")
    grades = Path("marks/grades.csv").read_text("utf-8")
    expect(f"{STUDENT},03_calibration,graded,11,11", grades)
    pages = [page.read_text("utf-8") for page in Path("marks/feedback").rglob("*.html")]
    expect("Très bien", "".join(pages))


def score_every_solution() -> None:
    """The package holds the checks and the data of every exercise that needs no PyTorch."""
    from uqcourse.tasks.engine.catalogue import load_assignment

    names = [Path(name).stem for name in notebooks_in(ROOT / "solutions")]
    solved = check(COPY / "solutions")
    assert len(solved) == sum(not load_assignment(name).needs for name in names)
    assert all(result["score"] == result["max_score"] > 0 for result in solved)
    scores = sorted(result["score"] for result in check())  # one exercise has been solved
    assert scores == [0] * (len(solved) - 1) + [11]


def main() -> None:
    """Take each step in turn, and say how long it took."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all-solutions", action="store_true", help="score every solution too")
    parser.add_argument("--serve-with", metavar="PYTHON", help="use the repair in this Python too")
    arguments = parser.parse_args()
    steps = [copy_the_course, study_in_jupyterlab, see_progress, report_on_a_model, grade_and_merge]
    if arguments.all_solutions:
        steps.append(score_every_solution)

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pandas", "jupyterlab"))
    print(f"Python {sys.version.split()[0]} on {sys.platform}, with {libraries}", flush=True)
    with tempfile.TemporaryDirectory(prefix=f"{STUDENT} ") as folder, chdir(folder):
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
            os.environ[name] = str(Path(folder, "jupyter"))
        os.environ.update(UQCOURSE_STRICT="1", OMP_NUM_THREADS="1")
        for step in steps:
            start = time.perf_counter()
            step()
            print(f"  {step.__name__}: passed in {time.perf_counter() - start:.0f} s", flush=True)
        if arguments.serve_with:
            run(arguments.serve_with, "-c", SERVE)
            print("  serving the repair: passed")


if __name__ == "__main__":
    main()
