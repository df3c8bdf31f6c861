"""The marks, for people: a page for each student, and one about the class."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from uqcourse._internal.notes import TONES, as_html
from uqcourse.grading.files import digest, retire, save
from uqcourse.grading.read.tables import number
from uqcourse.grading.store.marks import Mark
from uqcourse.grading.work import Outline
from uqcourse.grading.write.markdown import rendered
from uqcourse.tasks.engine.definition import Status
from uqcourse.tasks.engine.showing import TONE_OF, as_bars

GRADEBOOK, FEEDBACK = "gradebook.csv", "feedback.zip"
MAX_HISTOGRAM_BARS = 21
MAX_PAGE_NAME_CHARACTERS = 50


class Spread(NamedTuple):
    """How the class did on one assignment."""

    assignment: Outline
    students: int
    median: float
    bars: dict[int, int]  # students, by the lowest score of their bar
    statuses: dict[str, Counter[Status]]  # by task
    mistakes: dict[str, Counter[str]]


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
    links, messages = _links(marks), []
    pages = (out / "feedback").glob("*.html")
    old = {path for path in pages if b"<title>Feedback for " in path.read_bytes()}

    def retire_uploads() -> None:
        for path in filter(Path.exists, [out / GRADEBOOK, out / FEEDBACK]):
            messages.append(f"The earlier {path.name} was out of date, and is now in backups.")
            retire(out, path)

    for path in old - {out / link for link in links.values()}:
        retire_uploads()
        retire(out, path)
    for label, theirs in groupby(marks, lambda mark: mark.work.student.label):
        path, page = out / links[label], feedback_page(list(theirs)).encode("utf-8", "replace")
        if path in old and path.read_bytes() != page:
            retire_uploads()
        save(path, page)

    by_assignment = defaultdict(list)
    for mark in marks:
        if not mark.work.absence:
            by_assignment[mark.work.assignment].append(mark)
    spreads = [_spread(outline, some) for outline, some in by_assignment.items()]
    spreads.sort(key=lambda spread: (-spread.students, spread.assignment.name))
    overview = templates().get_template("class.html")
    save(out / "class.html", overview.render(marks=marks, links=links, spreads=spreads))
    return messages


def _links(marks: Sequence[Mark]) -> dict[str, str]:
    links, taken = {}, set()
    for label in dict.fromkeys(mark.work.student.label for mark in marks):
        stem = re.sub(r"[^\w ()@-]", "_", label)[:MAX_PAGE_NAME_CHARACTERS]
        if stem.casefold() in taken:
            stem += f"-{digest(label)}"
        taken.add(stem.casefold())
        links[label] = f"feedback/{stem}.html"
    return links


def _spread(assignment: Outline, marks: Sequence[Mark]) -> Spread:
    scores = [mark.score or 0 for mark in marks]
    step = assignment.max_score // MAX_HISTOGRAM_BARS + 1
    counts = Counter(int(score // step) * step for score in scores)
    bars = {low: counts[low] for low in range(0, assignment.max_score + 1, step)}
    statuses, mistakes = {}, {}
    for task in assignment.tasks:
        verdicts = [mark.work.result.verdicts[task.name] for mark in marks]
        statuses[task.name] = Counter(verdict.status for verdict in verdicts)
        mistakes[task.name] = Counter(verdict.mistake for verdict in verdicts if verdict.mistake)
    return Spread(assignment, len(marks), median(scores), bars, statuses, mistakes)
