"""A zip that Gradescope builds into an autograder: two scripts, this package and one assignment."""

import re
import secrets
import shlex
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from uqcourse.grading.files import save, zipped
from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.catalogue import is_of_course
from uqcourse.working_copy.editions import CHECKS, COURSE, PACKAGE


def write_autograder(assignment: Assignment, path: Path, seed: int | None, sandbox: bool) -> int:
    """Write the zip. Returns the seed, which is the same for every student."""
    seed = secrets.randbits(63) if seed is None else seed
    AnswerKey(assignment, seed)  # refuses one that could not be marked, and opens all its files
    # The package goes as it is installed here, less the notebooks, which hold the solutions.
    package = [path for path in PACKAGE.rglob("*") if not path.is_relative_to(PACKAGE / "course")]
    files, name = _placed("package/uqcourse", PACKAGE, package), assignment.name
    course = [COURSE.resolve() / "exercises" / f"{name}.ipynb"]
    if assignment.home and not is_of_course(assignment):
        files |= _placed("assignment", assignment.home.folder, assignment.home.used)
        name = f"source/assignment/{assignment.home.file.name}"
    else:
        course += CHECKS.rglob("*.py")
    files |= _placed("package/uqcourse/course", COURSE.resolve(), course)
    version = metadata.version("uqcourse")
    about = f"Metadata-Version: 2.1\nName: uqcourse\nVersion: {version}\n"
    options = ["--assignment", name, "--seed", str(seed), *([] if sandbox else ["--no-sandbox"])]
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    torch = " --torch-backend cpu" if "torch" in assignment.needs else ""
    texts = {
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(assignment)),
        f"package/uqcourse-{version}.dist-info/METADATA": about,
    }
    for script, words in {"setup.sh": torch, "run_autograder": shlex.join(options)}.items():
        text = Path(__file__).with_name(script).read_text("utf-8")
        texts[script] = text.replace("@OPTIONS@", words).replace("@PYTHON@", python)
    save(path, zipped({name: text.encode() for name, text in texts.items()} | files))
    return seed


def _placed(place: str, folder: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    """The contents of a folder's files, by their names in the zip."""
    files = (path for path in sorted(paths) if path.is_file() and path.suffix != ".pyc")
    return {f"{place}/{file.relative_to(folder).as_posix()}": file.read_bytes() for file in files}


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
