"""The marks, for people: a page for each student, and one about the class."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from statistics import median

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from uqcourse._internal.notes import TONES, as_html
from uqcourse.grading.files import digest, retire, save
from uqcourse.grading.read.tables import number
from uqcourse.grading.work import Mark, Outline
from uqcourse.grading.write.markdown import rendered
from uqcourse.tasks.engine.showing import TONE_OF, as_bars

GRADEBOOK, FEEDBACK = "gradebook.csv", "feedback.zip"
MAX_HISTOGRAM_BARS = 21
MAX_PAGE_NAME_CHARACTERS = 50


@cache
def templates() -> Environment:
    """The Jinja environment of the pages and the widget."""
    loader = PackageLoader(__package__)
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    found.filters.update(number=number, prose=lambda text: Markup(as_html(text)))
    found.filters.update(markdown=rendered, bars=lambda measures: Markup(as_bars(measures)))
    found.globals.update(TONES=TONES, TONE_OF=TONE_OF)
    return found


def feedback_page(marks: Sequence[Mark], in_notebook: bool = False) -> str:
    """One student's page. For a notebook it is only the body, and its maths stays TeX."""
    label, template = marks[0].work.student.label, templates().get_template("feedback.html")
    return template.render(student=label, marks=marks, in_notebook=in_notebook)


def write_pages(out: Path, marks: Sequence[Mark]) -> list[str]:
    """Writes the pages for marks in order of student, and retires uploads that they outdate."""
    links, pages = _links(marks), {}
    for label, theirs in groupby(marks, lambda mark: mark.work.student.label):
        pages[out / links[label]] = feedback_page(list(theirs)).encode("utf-8", "replace")
    found = {path: path.read_bytes() for path in (out / "feedback").glob("*.html")}
    changed = [p for p in found if b"<title>Feedback for " in found[p] and found[p] != pages.get(p)]
    outdated = [out / name for name in (GRADEBOOK, FEEDBACK) if changed and (out / name).exists()]
    for path in [*outdated, *(set(changed) - pages.keys())]:
        retire(out, path)
    for path, page in pages.items():
        save(path, page)
    counts = Counter(mark.work.assignment for mark in marks if not mark.work.absence)
    outlines = sorted(counts, key=lambda outline: (-counts[outline], outline.name))
    spreads = [_spread(outline, marks) for outline in outlines]
    overview = templates().get_template("class.html")
    save(out / "class.html", overview.render(marks=marks, links=links, spreads=spreads))
    return [f"The earlier {path.name} was out of date, and is now in backups." for path in outdated]


def _links(marks: Sequence[Mark]) -> dict[str, str]:
    links, taken = {}, set()
    for label in dict.fromkeys(mark.work.student.label for mark in marks):
        stem = re.sub(r"[^\w ()@-]", "_", label)[:MAX_PAGE_NAME_CHARACTERS]
        if stem.casefold() in taken:
            stem += f"-{digest(label)}"
        taken.add(stem.casefold())
        links[label] = f"feedback/{stem}.html"
    return links


def _spread(assignment: Outline, marks: Sequence[Mark]) -> dict[str, object]:
    """How the class did on one assignment. `bars` counts students by a bar's lowest score."""
    marks = [mark for mark in marks if mark.work.assignment == assignment and not mark.work.absence]
    scores, step = [m.score or 0 for m in marks], assignment.max_score // MAX_HISTOGRAM_BARS + 1
    counts = Counter(int(score // step) * step for score in scores)
    verdicts = {t.name: [m.work.result.verdicts[t.name] for m in marks] for t in assignment.tasks}
    return {
        "assignment": assignment,
        "students": len(marks),
        "median": median(scores),
        "bars": {low: counts[low] for low in range(0, assignment.max_score + 1, step)},
        "statuses": {task: Counter(v.status for v in verdicts[task]) for task in verdicts},
        "mistakes": {t: Counter(v.mistake for v in verdicts[t] if v.mistake) for t in verdicts},
    }
