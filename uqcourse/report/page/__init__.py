"""Step 3: from `Findings` to words: a page of HTML, or its headline for a terminal."""

import base64

import jinja2

from uqcourse.report.analyse.findings import Findings
from uqcourse.report.page import charts
from uqcourse.working_copy.finding import lectures_address


def as_text(found: Findings) -> str:
    """The headline, and a line for each warning."""
    words = vars(TEMPLATES.get_template("headline.txt").module)
    headline = f"Verdict: {found.verdict}. {words['evidence'](found)} {words['advice'](found)}"
    warnings = [f"Check the file first. {warning}" for warning in found.warnings]
    return "\n".join([_paragraph(headline), *warnings])


def as_html(found: Findings, title: str, lectures: str | None, whole_page: bool) -> str:
    """The page. Its links lead to `lectures`, or else to the user's own copy of the course."""
    address = lectures or (lectures_address() if whole_page else "../notebooks")
    links = {"lectures": address.rstrip("/"), "links_to_own_copy": not lectures}
    page = TEMPLATES.get_template("page.html")
    return page.render(found=found, title=title, whole_page=whole_page, charts=charts, **links)


def _paragraph(text: str) -> str:
    return " ".join(text.split())  # `join` drops the mark that a macro's text is safe


def _image_address(chart: charts.Chart) -> str:
    svg = TEMPLATES.get_template("chart.svg").render(chart=chart)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, "."),
    autoescape=jinja2.select_autoescape(["html", "svg"]),
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters |= {
    "as": lambda value, form: "–" if value is None else format(value, form),
    # These three keep enough digits to show a rare event.
    "amount": lambda count: f"{count:,.0f}" if count >= 10 else f"{count:.2g}",
    "rate": lambda share: f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{share:.1%}",
    "small": lambda error: f"{error:.3f}" if error >= 0.002 else f"{error:.5f}",
    "paragraph": _paragraph,
    "image": _image_address,
}
