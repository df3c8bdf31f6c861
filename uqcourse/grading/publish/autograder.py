"""A zip that Gradescope builds into an autograder: two scripts, this package and one assignment."""

import re
import secrets
import shlex
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from uqcourse.grading.files import PACKAGE, save, zipped
from uqcourse.grading.read.handouts import course_exercise
from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.catalogue import is_of_course
from uqcourse.working_copy.editions import CHECKS


def write_autograder(assignment: Assignment, path: Path, seed: int | None, sandbox: bool) -> int:
    """Write the zip. Returns the seed, which is the same for every student."""
    seed = secrets.randbits(63) if seed is None else seed
    files, name = dict(_package()), assignment.name
    AnswerKey(assignment, seed)  # refuses one that could not be marked, and opens all its files
    if assignment.home and not is_of_course(assignment):
        for file in sorted(assignment.home.used):
            place = file.relative_to(assignment.home.folder).as_posix()
            files[f"assignment/{place}"] = file.read_bytes()
        name = f"source/assignment/{assignment.home.file.name}"
    else:
        for file in sorted(CHECKS.rglob("*.py")):
            place = file.relative_to(CHECKS).as_posix()
            files[f"package/uqcourse/course/solutions/checks/{place}"] = file.read_bytes()
    if exercise := course_exercise(assignment.name):
        files[f"package/uqcourse/course/exercises/{exercise.name}"] = exercise.read_bytes()
    options = ["--assignment", name, "--seed", str(seed), *([] if sandbox else ["--no-sandbox"])]
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    torch = " --torch-backend cpu" if "torch" in assignment.needs else ""
    texts = {
        "setup.sh": _script("setup.sh", torch).replace("@PYTHON@", python),
        "run_autograder": _script("run_autograder", shlex.join(options)),
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(assignment)),
    }
    save(path, zipped({name: text.encode() for name, text in texts.items()} | files))
    return seed


def _script(name: str, options: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8").replace("@OPTIONS@", options)


def _package() -> Iterator[tuple[str, bytes]]:
    """As it is installed here, less the course's notebooks, which hold the solutions."""
    for path in sorted(PACKAGE.rglob("*")):
        parts = path.relative_to(PACKAGE).parts
        if path.is_file() and parts[0] != "course" and "__pycache__" not in parts:
            yield "/".join(["package", "uqcourse", *parts]), path.read_bytes()
    version = metadata.version("uqcourse")
    about = f"Metadata-Version: 2.1\nName: uqcourse\nVersion: {version}\n"
    yield f"package/uqcourse-{version}.dist-info/METADATA", about.encode()


def _requirements(assignment: Assignment) -> Iterator[str]:
    """The versions that are installed here, so that a mark is the same in both places."""
    ours = [line for line in metadata.requires("uqcourse") or () if "extra ==" not in line]
    providers = metadata.packages_distributions() if assignment.needs else {}
    needed = [name for module in assignment.needs for name in providers.get(module, ())]
    for line in dict.fromkeys(ours + needed):
        name = re.split(r"[^\w.-]", line)[0]
        if name == "jupyterlab":  # large, and no notebook runs in it
            continue
        try:
            yield f"{name}=={metadata.version(name).partition('+')[0]}"
        except metadata.PackageNotFoundError:  # it is only for Linux
            yield line
