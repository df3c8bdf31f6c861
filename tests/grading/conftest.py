import csv
import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from uqcourse.cli import main
from uqcourse.cli._marks import summary
from uqcourse.grading import classroom
from uqcourse.grading.classroom import Options, grade
from uqcourse.grading.run import confinement
from uqcourse.grading.run.protocol import Run, Settings, Step, StepReport
from uqcourse.grading.run.runner import Runner
from uqcourse.grading.write.uploads import Uploads
from uqcourse.tasks.engine.calling import Outcome, call_all


class Kit:
    """Makes submissions for the quick assignment, and grades them."""

    ROOT = Path(__file__).parents[2]
    QUICK = str(Path(__file__).with_name("quick_assignment.py"))
    MIDDLE = "def middle(x):\n    return x.mean()"
    LARGEST = "def largest(x):\n    return x.max()"
    MARKUP = "=1+1 <script>alert(1)</script>"
    CONFINED = confinement.obstacle() is None
    IS_LINUX = sys.platform == "linux"
    # Elsewhere nothing is forked, so each notebook has to import its libraries itself.
    SETTINGS = Settings(statement_seconds=1 if IS_LINUX else 10, megabytes=1000, jobs=2)

    def notebook(self, *code, answer="Because."):
        cells = [{"cell_type": "code", "source": c} for c in code or (self.MIDDLE, self.LARGEST)]
        cells.append({"cell_type": "markdown", "id": "why", "source": answer})
        return json.dumps({"cells": cells, "nbformat": 4})

    def lay(self, folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8", newline="")
        return folder

    def grade(self, source, out, gradebook=None, **options):
        """The rows of grades.csv by student, and the summary."""
        usual = {"assignments": [self.QUICK], "settings": self.SETTINGS, "sandbox": self.CONFINED}
        usual["uploads"] = Uploads(gradebook)
        graded = grade(Options(source, out, **usual | options))
        said = "\n".join([*summary(graded, out), graded.refusal])
        return {row["student"]: row for row in self.rows(out / "grades.csv")}, said

    def rows(self, path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def type_in(self, path, student, encoding="utf-8-sig", delimiter=",", **cells):
        """Edits a student's rows, and saves as a spreadsheet would: sorted, and 007 as 7."""
        rows = [row | cells if row["student"] == student else row for row in self.rows(path)]
        with path.open("w", encoding=encoding, newline="") as file:
            sheet = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
            sheet.writeheader()
            for row in reversed(rows):
                sheet.writerow(row | {"student": row["student"].replace("007", "7")})

    def export(self, folder, *rows, most=10):
        """A Canvas gradebook with a column for the quick assignment. A row is "name,id,login"."""
        lines = ["Student,ID,SIS Login ID,Quick (1)", f"Points Possible,,,{most}"]
        text = "\n".join([*lines, *(f"{row}," for row in rows)])
        return self.lay(folder, {"export.csv": text}) / "export.csv"

    def uploaded(self, out):
        return [row["Quick (1)"] for row in self.rows(out / "gradebook.csv")[1:]]

    def tasks_file(self, folder, *replacements, name="quick.py"):
        """A copy of the quick assignment, with each pair of texts replaced."""
        text = Path(self.QUICK).read_text(encoding="utf-8")
        for old, new in replacements:
            text = text.replace(old, new)
        return str(self.lay(folder, {name: text}) / name)

    def link(self, path, target):
        try:
            path.symlink_to(target)
        except OSError:
            pytest.skip("this user may not make symbolic links")
        if not path.is_symlink():
            pytest.skip("Wine makes no link, and reports no error")

    def page(self, out, student=None):
        path = out / (f"feedback/{student}.html" if student else "class.html")
        return path.read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def kit():
    return Kit()


@pytest.fixture(scope="session")
def idle_runners():
    runners = []
    yield runners
    for runner in runners:
        Runner.close(runner)


@pytest.fixture(scope="module", autouse=True)
def shared_servers(idle_runners):
    """Keeps the servers from one grading to the next, since starting one takes most of the time."""

    def borrow(settings):
        runner = idle_runners.pop(0) if idle_runners else Runner(settings)
        runner._settings, runner.close = settings, lambda: idle_runners.append(runner)
        return runner

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("uqcourse.grading.run.Runner", borrow)
        yield


@pytest.fixture(scope="session")
def first_run(kit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_run")
    files = {
        "007.ipynb": kit.notebook(),
        "b.ipynb": kit.notebook("middle = np.sum", kit.LARGEST, answer="Café, déjà vu."),
        "=c.ipynb": kit.notebook(f"def middle(x): return {kit.MARKUP!r}", answer=kit.MARKUP),
        "d.ipynb": "{",
    }
    kit.grade(kit.lay(folder / "in", files), folder / "out")
    return folder


@pytest.fixture
def out(first_run, tmp_path):
    """The output folder of a class that was graded once. Its submissions are in `inbox`."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out"


@pytest.fixture
def inbox(out):
    return out.with_name("in")


@pytest.fixture
def again(kit, inbox, out):
    return lambda **options: kit.grade(inbox, out, **options)


@pytest.fixture
def runs(monkeypatch):
    """The code of each notebook that is run."""
    seen, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda *a, **k: seen.append(a[1]) or run(*a, **k))
    return seen


@pytest.fixture
def merge(kit, capsys, monkeypatch, runs):
    """On a system that cannot confine. Gives the totals, and what was said."""

    def run(out, *options, code=0):
        before = len(runs)
        with monkeypatch.context() as patch:
            patch.setattr(confinement, "obstacle", lambda: "only Linux has Landlock")
            assert main(["merge", *map(str, (out, *options))]) == code
        assert len(runs) == before
        rows = kit.rows(out / "grades.csv")
        return {row["student"]: row["total"] for row in rows}, "".join(capsys.readouterr())

    return run


@pytest.fixture
def pretend_to_run(monkeypatch):
    """Calls the answers in this process, which is a hundred times as fast as a confined run."""

    def run(runner, code, calls, *_):
        names, reports = {"np": np}, []
        exec("\n".join(code), names)
        for number, call in enumerate(calls):
            outcomes = [Outcome("blank", call.name)]
            if call.name in names:
                outcomes = call_all(names[call.name], pickle.loads(call.cases), None)
            reports.append(StepReport(Step("answer", number), [(outcomes, "")]))
            reports.append(StepReport(Step("versions", number), []))
        return Run({report.step: report for report in reports}, {}, [])

    monkeypatch.setattr(Runner, "run", run)
    monkeypatch.setattr(confinement, "access", lambda private: None)
    monkeypatch.setattr(classroom, "PACKAGE", Path(__file__).with_name("stored"))  # less to hash
