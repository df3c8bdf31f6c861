"""Add the markers' marks to a graded folder, and write it again. No student's code runs."""

from collections.abc import Sequence
from pathlib import Path

from uqcourse.grading.files import locked
from uqcourse.grading.mark.edits import Edits
from uqcourse.grading.mark.gather import gather_marks, standing_marks
from uqcourse.grading.mark.hand_ins import TOTAL, Batch, HandIn, Outline
from uqcourse.grading.mark.kept import load_kept
from uqcourse.grading.mark.marks import Mark, Typed
from uqcourse.grading.read.tables import number
from uqcourse.grading.write.folder import Graded, write_folder
from uqcourse.grading.write.gradebook import Export, fill_gradebook
from uqcourse.grading.write.returns import stale_returns, write_returns
from uqcourse.grading.write.sheets import Entry, enter


def merge(
    out: Path,
    copies: Sequence[Path] = (),
    assignment: str | None = None,
    export: Export | None = None,
    feedback: bool = False,
) -> Graded:
    """`copies` are other markers' copies of the folder."""
    for folder in (out, *copies):
        require_graded(folder)
    gradebook = export.read(out) if export else None
    with locked(out):
        works = load_kept(out, [])
        chosen = [_chosen(works, assignment)] if export or feedback else []
        warnings = [warning for copy in copies for warning in _take_in(copy, out, works)]
        marks = gather_marks(Batch([], chosen if export else [], "", ""), works, gradebook, out)
        warnings += marks.warnings + write_folder(out, marks, add_up=True)
        about_gradebook, refusal = fill_gradebook(out, marks, export)
        if feedback:
            theirs = [mark for mark in marks.all if mark.work.assignment.name == chosen[0].name]
            warnings += write_returns(out, theirs)
        else:
            warnings += stale_returns(out)
    return Graded(marks.all, warnings + about_gradebook, refusal)


def require_graded(folder: Path) -> None:
    if not (folder / "grades.csv").is_file():
        raise ValueError(f"{folder.resolve()} is not a folder that `uqcourse grade` has written.")


def _chosen(works: Sequence[HandIn], name: str | None) -> Outline:
    outlines = {work.assignment.name: work.assignment for work in works if work.assignment.name}
    fitting = [outline for outline in outlines.values() if name in (None, outline.name)]
    if len(fitting) != 1:
        raise ValueError(f"Say with --assignment which to hand back: {', '.join(outlines)}.")
    return fitting[0]


def _take_in(copy: Path, out: Path, works: Sequence[HandIn]) -> list[str]:
    """Takes what was changed there alone. Where both folders changed it, this one stands."""
    ours, theirs = standing_marks(works, out), standing_marks(works, copy)
    our_edits, their_edits = Edits(out, ours.all), Edits(copy, theirs.all)
    here, there = (
        {(m.work.key, item): typed for m in marks.all for item, typed in m.by_hand.items()}
        for marks in (ours, theirs)
    )
    our_marks, their_marks = ({m.work.key: m for m in marks.all} for marks in (ours, theirs))
    entries, remarks = [], []
    # A row that the copy lacks says nothing: a marker may delete all but their own share.
    for cell, work in {(row.work.key, row.item): row.work for row in theirs.placed}.items():
        old, new, item = here.get(cell, Typed()), there.get(cell, Typed()), cell[1]
        (we_marked, we_wrote), (they_marked, they_wrote) = our_edits.changes(their_edits, cell)
        whose = f"{work.student.label}, {item}"
        they_kept = _was_kept(our_marks.get(work.key, Mark(work)), their_marks[work.key], item)
        if they_kept and not theirs.version_of(work, item):
            they_kept = False  # their row does not say which work they looked at
        marks_clash = we_marked and they_marked and old.points != new.points
        if marks_clash or (we_wrote and they_wrote and old.comment != new.comment):
            remarks.append(f"{whose}: kept {_said(old)}; {copy} has {_said(new)}.")
        elif they_kept or they_marked or they_wrote:
            typed, source = (new, theirs) if they_marked and not we_marked else (old, ours)
            typed = typed._replace(comment=new.comment if they_wrote else old.comment)
            our_edits.take(their_edits, cell, typed)
            if typed != old or they_kept:
                version = (theirs if they_kept else source).version_of(work, item)
                entries.append(Entry(work, item, typed, version))
            if old.points not in (None, typed.points) or old.comment not in typed.comment:
                remarks.append(f"{whose}: {copy} changed {_said(old)} to {_said(typed)}.")
    enter(ours, entries)
    our_edits.save()
    return [f"Marks taken in from {copy}: {len(entries)}.", *theirs.warnings, *remarks]


def _was_kept(here: Mark, there: Mark, item: str) -> bool:
    """Whether a mark that is out of date here has been checked there, and left as it was."""
    is_outdated = [any(doubt.item == item for doubt in mark.outdated) for mark in (here, there)]
    rests_on = here.work.assignment.maxima if item == TOTAL else [item]
    return is_outdated == [True, False] and all(here.typed(n) == there.typed(n) for n in rests_on)


def _said(typed: Typed) -> str:
    points = number(typed.points) or "no mark"
    return f'{points} with "{typed.comment}"' if typed.comment else points
