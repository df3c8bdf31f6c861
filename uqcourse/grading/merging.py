"""Add the markers' marks to a graded folder, and write it again. No student's code runs."""

from collections.abc import Sequence
from pathlib import Path

from uqcourse.grading.files import checksums, locked
from uqcourse.grading.read.tables import number
from uqcourse.grading.store import Store
from uqcourse.grading.store.migration import open_store
from uqcourse.grading.store.sheets import TO_BE_CHECKED, Sheets
from uqcourse.grading.work import Typed, Work
from uqcourse.grading.write import GRADES, Graded, write_folder, write_results
from uqcourse.grading.write.uploads import Uploads
from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.working_copy.editions import CHECKS


def merge(
    out: Path,
    copies: Sequence[Path] = (),
    assignment: str | None = None,
    uploads: Uploads = Uploads(),  # noqa: B008
    withdraw: Sequence[str] = (),
) -> Graded:
    """Takes in the sheets, and those of other markers' `copies`, and writes what was asked for."""
    for folder in (out, *copies):
        require_graded(folder)
    gradebook = uploads.read_gradebook(out)
    tasks_file = Path(assignment) if assignment and assignment.endswith(".py") else None
    named = [load_assignment(str(tasks_file))] if tasks_file else []
    with locked(out):
        store = open_store(out, named)
        held = store.assignments()
        names = [name for name in held if (named[0].name if named else assignment) in (None, name)]
        if len(names) != 1 and (assignment or gradebook or uploads.feedback):
            raise ValueError(f"Say with --assignment which one you mean: {', '.join(held)}.")
        leaving = [_work_of(label, names if assignment else None, store) for label in withdraw]
        messages = [message for copy in copies for message in _take_in(copy, store)]
        store.withdraw(leaving)
        messages += [f"Withdrawn to backups: {label}." for label in dict.fromkeys(withdraw)]
        set_work = names if gradebook or uploads.feedback else []
        for name in names:
            if problem := _change_of_key(store, name, tasks_file, must_be_found=bool(set_work)):
                store.answer_keys[name] = {}  # for this command, none of its marks is current
                messages.append(f"The marks of {name} are unfinished: {problem}.")
        graded = write_folder(store, set_work, gradebook, uploads)
        write_results(out, graded.marks, add_up=True)
    return graded._replace(messages=messages + graded.messages)


def require_graded(folder: Path) -> None:
    """Raises ValueError unless `uqcourse grade` has written this folder."""
    if not (folder / GRADES).is_file():
        raise ValueError(f"{folder.resolve()} is not a folder that `uqcourse grade` has written.")


def _change_of_key(store: Store, name: str, tasks_file: Path | None, must_be_found: bool) -> str:
    """Why the last run's answer key may no longer be the assignment's; empty if it is."""
    recorded = store.answer_keys.get(name, {})
    if "files" not in recorded:  # an earlier release graded it
        return ""
    places = [tasks_file] if tasks_file else [store.out / place for place in recorded["places"]]
    found = [place.resolve() for place in places if place.is_file()]
    if places and not found:
        problem = f"{places[-1]} is not there to be checked, so give it with --assignment FILE.py"
        return problem if must_be_found else ""  # a marker need not have it
    folder = found[0].parent if found else CHECKS
    paths = {folder / path for path in recorded["files"]} | set(found[:1])
    if checksums(folder, paths) != recorded["files"]:
        return "the answer key has changed, so run `uqcourse grade` again"
    return ""


def _work_of(label: str, names: Sequence[str] | None, store: Store) -> Work:
    found = [work for work in store.works.values() if work.student.label == label]
    found = [work for work in found if names is None or work.assignment.name in names]
    if len(found) != 1:
        advice = "Name the --assignment." if found else f"Spell the student as {GRADES} does."
        raise ValueError(f"Nothing was withdrawn: {len(found)} works are {label}'s. {advice}")
    return found[0]


def _take_in(copy: Path, store: Store) -> list[str]:
    """Fills this folder's empty cells from a copy, and says what it took and what differs."""
    other = Store(copy)
    other.works = store.works | other.works
    ours, theirs = Sheets(store), Sheets(other)
    here = {mark.work.key: mark for mark in ours.marks()}
    said, n_taken = [], 0
    for there in theirs.marks():
        for item, new in there.by_hand.items():
            whose, mark = f"{there.work.student.label}, {item}", here.get(there.work.key)
            if mark is None or item not in mark.work.assignment.items:
                said.append(f"{whose}: {_said(new)} was not taken, since that work is not here.")
                continue
            old, version = mark.typed(item), ours.version_of(mark.work, item)
            typed = old if old.points is not None else new._replace(comment=old.comment)
            if new.points in (None, typed.points):  # or the comment explains another mark
                typed = typed._replace(comment=old.comment or new.comment)
            if typed.points != old.points:
                # An override of a mark that waits for nobody may be one that was removed here.
                is_open = item in mark.work.answers or mark.status in ("needs_review", "unreadable")
                is_asked_for = is_open or new.points == mark.earned(item)
                version = theirs.version_of(there.work, item) if is_asked_for else TO_BE_CHECKED
            if typed != old:
                ours.enter(mark.work, item, typed, version)
                n_taken += 1
                check = " It needs your review." if version == TO_BE_CHECKED else ""
                said.append(f"{whose}: took {_said(typed)}.{check}")
            if new.points not in (None, typed.points) or new.comment not in ("", typed.comment):
                said.append(f"{whose}: kept your {_said(typed)}; the copy has {_said(new)}.")
    ours.save()
    return [f"Taken from {copy}: {n_taken}.", *theirs.warnings, *(f"  {line}" for line in said)]


def _said(typed: Typed) -> str:
    points = number(typed.points) or "no mark"
    return f'{points} with "{typed.comment}"' if typed.comment else points
