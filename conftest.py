import os
import sysconfig

# Kernels and subprocesses inherit these. Workers run side by side, so each gets one thread.
os.environ["UQCOURSE_STRICT"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
# nbgrader runs `alembic` by name, and the environment may not be activated.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

import pytest

from uqcourse.tasks.engine.catalogue import load_assignments

WITH_TORCH = [each for each in load_assignments() if "torch" in each.needs]
# `make test` runs one exercise and its solution in a kernel. tests/tasks checks every task.
QUICK = "03_calibration.ipynb"
# A stored sample is opened only in a copy. Run in place, its notebook would migrate it.
collect_ignore_glob = ["tests/*.ipynb"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the notebooks that are slow, and the tests that need PyTorch.

    A test needs PyTorch if its id names a lecture that does, or one of that lecture's tasks.
    """
    names = [each.name for each in WITH_TORCH]
    names += [f"[{task.name}]" for each in WITH_TORCH for task in each.tasks]
    for item in items:
        if any(name in item.nodeid for name in names):
            item.add_marker("torch")
        if item.nodeid.startswith(("exercises/", "solutions/")) and QUICK not in item.nodeid:
            item.add_marker("slow")


def pytest_terminal_summary(terminalreporter, config):
    if "not torch" in config.option.markexpr:
        names = "".join(f", {each.name}" for each in WITH_TORCH)
        terminalreporter.line(f"Left out: what needs PyTorch{names}. Run `make test-torch`.")
    if "not play" in config.option.markexpr:
        terminalreporter.line("Left out: playing with the lectures. Run `make test-play`.")
    if "not browsers" in config.option.markexpr:
        terminalreporter.line("Left out: Firefox and WebKit. Run `make test-browsers`.")
    if "not slow" in config.option.markexpr:
        terminalreporter.line("Left out: the slow tests. Run `make test-slow`.")
