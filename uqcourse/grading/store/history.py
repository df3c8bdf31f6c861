"""Which of a student's two uploads counts, in whatever order the downloads are graded."""

from dataclasses import replace
from typing import Any

from uqcourse.grading.work import Remark, Work


def joined(old: Work | None, new: Work) -> tuple[Work, bool]:
    """The work that now counts, with the flags of both, and whether it is the new one."""
    if old is None or old.absence == "missing":
        return new, True
    is_numbered = 0 != old.attempt != new.attempt != 0  # the platform says which is later
    is_older = new.attempt < old.attempt if is_numbered else new.saved < old.saved
    was_replaced = new.version in old.supersedes
    refusals = _union(old.refusals, new.refusals)

    if new.absence:
        is_history = is_older and (is_numbered or was_replaced)
        return old if is_history else replace(old, refusals=refusals), False
    if old.absence:
        refusals = refusals if is_older else new.refusals
    elif new.version == old.version and not (is_numbered and is_older):
        if old.saved:  # earlier releases stored no date, and mixed these with the result's
            doubts, notes = _union(old.doubts, new.doubts), _union(old.notes, new.notes)
            new = replace(new, doubts=doubts, notes=notes, saved=min(old.saved, new.saved))
        return replace(new, refusals=refusals, supersedes=old.supersedes), True
    elif _is_blank(new) and not _is_blank(old):
        note = Remark(f"{new.file} is blank, so the earlier notebook counts.", for_student=True)
        return replace(old, refusals=refusals, notes=_union(old.notes, (note,))), False
    elif _is_blank(old) == _is_blank(new):
        # A file's date is weak evidence. It decides nothing, but it can ask for a review.
        stays = is_older if is_numbered else was_replaced
        if not is_numbered and old.saved not in ("", new.saved) and is_older != stays:
            used, other = (old, new) if stays else (new, old)
            text = f"{used.file} counts, although {other.file} of {other.saved} has a later date."
            refusals = _union(refusals, (text,))
        if stays:
            return replace(old, refusals=refusals), False
    return replace(new, refusals=refusals, supersedes=_union(old.supersedes, (old.version,))), True


def _is_blank(work: Work) -> bool:
    return not (work.attempted or any(work.answers.values()) or work.doubts or work.result.doubts)


def _union(these: tuple[Any, ...], those: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(these + those))
