"""Whose file is it? What the learning platforms, and plain folders, put in a name."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple

from uqcourse.grading.read.downloads import File
from uqcourse.grading.work import Student

CANVAS = re.compile(
    r"""(?:(?P<name>.*?)_)??(?P<late>LATE_)?(?P<anon>anon_)?
    (?P<id>(?(anon)[^\W_]+|[1-9]\d*))_(?P<upload>[1-9]\d{0,20})_(?=.)""",
    re.VERBOSE,
)
# `team_1_13_502_x.ipynb` is a group's, but `lee_1234_502_3_x.ipynb` is Lee's `3_x.ipynb`. The first
# number is part of the name after "team" or "group", or if it is short or alone and the third long.
NUMBERED_GROUP = re.compile(
    r"(?:.*?(?:team|group)_\d+|(?:\D+_\d\d?|\d+)(?=_\d+_\d{3}))(?=_[1-9]\d*_[1-9]\d*_.)"
)
MOODLE = re.compile(r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_(?:[a-z]+_?)?")
BLACKBOARD = re.compile(r"(?P<name>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})_?")
BRIGHTSPACE = re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<date>[^/]*?\d{4}[^/]*?)(?: - |$)")
BRIGHTSPACE_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")
PLATFORMS = (MOODLE, BLACKBOARD, BRIGHTSPACE, CANVAS)
RECEIPT = re.compile(r"[^:\n]+: .* \((.+)\)\s*\n")  # "Name: Student A (username)"


class Owner(NamedTuple):
    """Whose upload a name says it is."""

    student: Student
    late: bool = False
    attempt: int = 0


def own_name(file: File) -> PurePosixPath:
    """The file's name as the student gave it. Blackboard's receipts have only a suffix."""
    return PurePosixPath(file.parts[-1].removeprefix(_platform_prefix(file.parts[-1])))


def by_student(
    files: Sequence[File], flatten_one_folder: bool
) -> tuple[dict[Student, list[File]], list[File]]:
    """Each student's uploads, and the refused files that are nobody's."""
    uploads = [(file, upload) for file in files for upload in file.unpacked()]
    notebooks = [file.parts for file, upload in uploads if upload.is_notebook and not file.refusal]
    wrapper, usernames = _wrapper(notebooks, flatten_one_folder), _blackboard_usernames(files)
    stems = {PurePosixPath(parts[-1]).stem for parts in notebooks}
    is_alone = len(notebooks) == 1 and not _platform_prefix(notebooks[0][-1])
    students, refused = defaultdict(list), []
    for file, upload in uploads:
        parts = file.parts
        if parts[:-1][: len(wrapper)] == wrapper:
            parts = parts[len(wrapper) :]
        top, *below = [part for part in parts if part != ".."] or [".."]
        stem = PurePosixPath(top).stem
        if owner := by_platform(top, bool(below), usernames):
            students[owner.student].append(upload._replace(late=owner.late, attempt=owner.attempt))
        elif file.refusal and (not upload.is_notebook or parts[0] == ".."):
            refused.append(file)
        elif below:
            students[Student(top)].append(upload)
        elif upload.is_notebook or stem in stems or (file.suffix == ".py" and not notebooks):
            students[Student(stem)].append(upload)
        elif is_alone and notebooks[0][:-1] == file.parts[:-1]:
            students[Student(PurePosixPath(notebooks[0][-1]).stem)].append(upload)
        elif file.suffix == ".py":
            refused.append(file._replace(refusal="is not a notebook, nor named like one"))
    return students, refused


def by_platform(
    name: str, is_folder: bool = False, usernames: Mapping[str, str] = {}
) -> Owner | None:
    """What a platform says in the name of a file or a folder."""
    if match := MOODLE.match(name):
        if match["id"] is None:  # those who are in no group
            return Owner(Student(match["name"], "moodle-group"))
        return Owner(Student(f"{match['name']}_{match['id']}", "moodle", match["id"]))
    if match := BLACKBOARD.match(name):
        username = usernames.get(match["name"], match["name"])
        return Owner(Student(username), attempt=int(match["time"].replace("-", "")))
    if match := BRIGHTSPACE.match(name):
        student = Student(f"{match['name']}_{match['id']}", "brightspace", match["id"])
        return Owner(student, attempt=_brightspace_minute(match["date"]))
    group = NUMBERED_GROUP.match(name)
    match = CANVAS.match(name, group.end() if group else 0)
    if not match or is_folder or not (group or match["name"] is not None or match["anon"]):
        return None
    who = group[0] if group else "anon" if match["name"] is None else match["name"]
    student = Student(f"{who}_{match['id']}", "canvas", match["id"])
    return Owner(student, late=bool(match["late"]), attempt=int(match["upload"]))


def _platform_prefix(name: str) -> str:
    return next((match[0] for pattern in PLATFORMS if (match := pattern.match(name))), "")


def _brightspace_minute(date: str) -> int:
    """From "Oct 9, 2025 922 PM"; 0 if the date is in another language."""
    text = re.sub(r"\d+(?=( [AP]M)?$)", lambda time: time[0].zfill(4), date.replace(",", ""))
    for day, clock in product(BRIGHTSPACE_DAYS, ("%I%M %p", "%H%M")):
        with suppress(ValueError):
            return int(datetime.strptime(text, f"{day} {clock}").strftime("%Y%m%d%H%M"))
    return 0


def _wrapper(notebooks: Sequence[tuple[str, ...]], flatten: bool) -> tuple[str, ...]:
    """The folders around the whole class. A lone folder of notebooks may be one student's."""
    shared = tuple(os.path.commonprefix([parts[:-1] for parts in notebooks]))  # noqa: RUF071
    for depth, name in enumerate(shared):
        if MOODLE.match(name) or BRIGHTSPACE.match(name):
            return shared[:depth]
    below = {parts[len(shared) :][:2] for parts in notebooks}
    folders = {parts[0] for parts in below if len(parts) > 1}
    named = all(_platform_prefix(parts[0]) for parts in below)
    return shared if named or len(folders) > 1 or (flatten and len(below) > 1) else ()


def _blackboard_usernames(files: Sequence[File]) -> dict[str, str]:
    """Splits `assignment_username`, where both may hold underscores."""
    matches = [(m, file) for file in files for part in file.parts if (m := BLACKBOARD.match(part))]
    names = sorted({match["name"] for match, _ in matches})
    title = os.path.commonprefix(names).rfind("_") + 1  # noqa: RUF071
    usernames = {name: name[title:] for name in names}
    for match, file in matches:
        if file.parts[-1] == f"{match[0]}.txt":
            receipt = RECEIPT.match(file.head().decode(errors="replace"))
            if receipt and match["name"].endswith(f"_{receipt[1]}"):
                usernames[match["name"]] = receipt[1]
    return usernames
