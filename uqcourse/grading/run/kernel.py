"""Stand-ins for what a Jupyter kernel does with a cell, and for what the cell finds in it."""

import ast
import builtins
import ctypes
import linecache
import mmap
import os
import pickle
import random
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import uqcourse.tasks.engine.catalogue
import uqcourse.tasks.engine.exercise

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
WRAPPER = re.compile(r"\A(?:\s*%%(?:time|capture|prun)\b.*)+")  # these run their cell as it is
BLOCK_START = re.compile(r"(?<=\n)(?!(?:else|elif|except|finally)\b)(?=[^\s#)\]}])")
N_CORES = 2  # what a pool of processes takes for its size
SEMAPHORE_BYTES = 64
SEED_GENERATOR = random.Random.seed
PYLAB = """import matplotlib, numpy, numpy as np
from matplotlib import mlab, pylab, pyplot, pyplot as plt
from matplotlib.pylab import *
from numpy import *"""


def parse(source: str, filename: str) -> tuple[list[ast.stmt], str]:
    """A cell's statements, and its syntax error if it has one. That spoils only its own block."""
    with suppress(*UNPARSABLE):
        return _parsed(source, filename), ""
    from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

    try:
        source = TransformerManager().transform_cell(WRAPPER.sub("", source))
        return _parsed(source, filename), ""
    except UNPARSABLE as error:
        statements, above = [], 0
        for block in BLOCK_START.split(source):
            with suppress(*UNPARSABLE):
                statements += ast.increment_lineno(ast.parse(block), above).body
            above += block.count("\n")
        return statements, f"{type(error).__name__}: {error}"


def _parsed(source: str, filename: str) -> list[ast.stmt]:
    # So that feedback can quote the line that raised.
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    return ast.parse(source, filename).body


def start(code: list[str], confined: bool, examples: bytes) -> dict[str, Any]:
    """The namespace that the cells run in."""
    for module in (uqcourse.tasks, uqcourse.tasks.engine.exercise):
        vars(module)["Exercise"] = IdleExercise
    vars(uqcourse.tasks.engine.catalogue)["examples_of"] = lambda name: pickle.loads(examples)[name]
    sys.modules["__main__"] = ModuleType("__main__")  # dataclasses and pickle look here
    namespace = vars(sys.modules["__main__"])
    namespace.update(np=np, uq=uqcourse, exercise=IdleExercise())  # if the first cell is lost
    shell = Shell(namespace)

    def get_ipython() -> Shell | None:
        # Libraries ask too, and would expect far more of a shell.
        return shell if sys._getframe(1).f_globals is namespace else None

    vars(builtins).update(get_ipython=get_ipython, display=lambda *values, **_: print(*values))
    text = "\n".join(code)
    if "IPython" in text:
        import IPython.core.getipython

        for module in (IPython, IPython.core.getipython):
            vars(module)["get_ipython"] = get_ipython
    if confined and ("multiprocessing" in text or "concurrent" in text):
        _allow_pools()
    reseed()
    return namespace


def reseed() -> None:
    """Makes random draws repeat, even unseeded ones. The inputs come from another seed."""
    entropy = random.Random(0)
    vars(np.random.bit_generator)["randbits"] = entropy.getrandbits  # for `default_rng()`

    def seed(generator: Any, a: Any = None, version: int = 2) -> None:  # for `random.Random()`
        SEED_GENERATOR(generator, entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign, assignment]
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(0)


class IdleExercise:
    """Stands in for Exercise, so that each task is marked once, and by the judge."""

    def __init__(self, *arguments: object, **options: object) -> None:
        pass

    check = hint = progress = review = solved = __init__


class Shell:
    """What `get_ipython()` gives. Marking installs nothing and runs no shell command."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.user_ns = namespace

    def run_line_magic(self, name: str, line: str) -> Any:
        """Runs the code in `%time`, `%pylab` and `%run`. Other line magics do nothing."""
        if name == "time":
            # Inside a function, the line also sees that function's variables.
            caller = sys._getframe(1).f_locals
            scope = self.user_ns if caller is self.user_ns else self.user_ns | dict(caller)
            mode = "eval" if isinstance(ast.parse(line).body[0], ast.Expr) else "exec"
            return eval(compile(line, "<%time>", mode), scope)
        if name == "timeit":
            return SimpleNamespace(best=1.0, worst=1.0, average=1.0, stdev=0.0)
        if name == "pylab":
            exec(PYLAB, self.user_ns)
        elif name == "run":  # a file that %%writefile made
            exec(Path(line.split()[-1]).read_text("utf-8"), self.user_ns)
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        """Writes the file of `%%writefile`. Other cell magics do nothing."""
        if name in ("writefile", "file"):  # a module that a later cell imports
            path, mode = Path(Path(line.split()[-1]).name), "a" if "-a " in line else "w"
            with path.open(mode, encoding="utf-8") as file:
                file.write(body)

    def __getattr__(self, name: str) -> Callable[..., list[str]]:
        return lambda *arguments, **options: []  # as for `lines = !command`


def _allow_pools() -> None:
    """Lets multiprocessing work under confinement.

    Its locks move from /dev/shm, which all notebooks would share, to anonymous memory. It ends
    workers by signals, which are refused, so each worker leaves when it is told to.
    """
    import _multiprocessing  # type: ignore[import-not-found]
    import multiprocessing.heap
    import multiprocessing.synchronize

    named: Any = _multiprocessing.SemLock
    process_class: Any = multiprocessing.process.BaseProcess
    start, pages = process_class.start, []  # the pages are kept, or they would be unmapped

    def unnamed(kind: int, value: int, max_value: int, name: str, unlink: bool) -> Any:
        pages.append(mmap.mmap(-1, SEMAPHORE_BYTES))
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)  # 1: between processes
        return named._rebuild(address, kind, max_value, None)

    def start_listening(process: Any) -> None:
        run, told = process.run, multiprocessing.Semaphore(0)

        def leave_when_told() -> None:
            told.acquire()
            os._exit(1)

        def listen_and_run() -> None:
            threading.Thread(target=leave_when_told, daemon=True).start()
            run()

        process.run, process.terminate, process.kill = listen_and_run, told.release, told.release
        start(process)

    vars(_multiprocessing)["SemLock"], process_class.start = unnamed, start_listening
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    multiprocessing.set_start_method("fork", force=True)
    vars(os).update(cpu_count=lambda: N_CORES, process_cpu_count=lambda: N_CORES)
