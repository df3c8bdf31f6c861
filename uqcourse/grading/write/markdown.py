"""People's Markdown and maths as HTML that does nothing: no script, link, picture or style."""

import html
import re
from functools import cache
from xml.etree.ElementTree import tostring

import mistune
from markupsafe import Markup

MAX_FORMULA_CHARACTERS = 2_000
MACRO = re.compile(r"\\(def|\w*command|\w*environment|DeclareMath)")  # can expand without end
# As in JupyterLab: an environment needs no dollars, and spaces inside dollars are allowed.
MATHS = (
    r"\$\$(?P<display>[\s\S]+?)\$\$|\$(?P<inline>(?:[^$\\]|\\.)+)\$(?!\d)"
    r"|(?P<whole>\\begin\{(?P<tex_name>[a-z]+\*?)\}[\s\S]*?\\end\{(?P=tex_name)\})"
)
# The converter knows `align*`. It would draw these others on one line, or number their lines.
ALIGNED = re.compile(r"\\(begin|end)\{(?:align(?:ed)?|eqnarray|gather(?:ed)?|multline)\*?\}")
MATHML_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop"),
    *("linethickness", "mathvariant", "movablelimits", "stretchy"),
}


def rendered(text: str, keep_tex: bool = False) -> Markup:
    """The text as HTML. Maths becomes MathML, or stays TeX for a notebook to draw."""
    try:
        return Markup(_converter(keep_tex)(text))
    except RecursionError:
        return Markup("<pre>{}</pre>").format(text)


class Inert(mistune.HTMLRenderer):
    """A renderer whose output loads nothing and leads nowhere."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """The link's text and address, as plain text."""
        address = html.escape(url)
        return text if text == address else f"{text} ({address})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        """A note in place of the picture."""
        return f"[A picture: see the notebook. {text}]"

    def heading(self, text: str, level: int, **attributes: object) -> str:
        """Bold text, so that it does not look like the page's own headings."""
        return f"<p><b>{text}</b></p>"

    def block_code(self, code: str, info: str | None = None) -> str:
        """The code without its language, which could hold markup."""
        return f"<pre>{html.escape(code)}</pre>"


@cache
def _converter(keep_tex: bool) -> mistune.Markdown:
    renderer, formula = Inert(escape=True), _as_tex if keep_tex else _as_mathml
    plugins = ["math", "strikethrough", "table"]
    converter = mistune.create_markdown(renderer=renderer, hard_wrap=True, plugins=plugins)
    renderer.register("inline_math", lambda _, tex: formula(tex, "inline"))
    renderer.register("block_math", lambda _, tex: f"<p>{formula(tex, 'block')}</p>")
    converter.inline.register("maths", MATHS, _take_maths, before="escape")
    return converter


def _take_maths(_: object, match: re.Match[str], state: mistune.InlineState) -> int:
    tex = match["display"] or match["inline"] or match["whole"]
    state.append_token({"type": "inline_math" if match["inline"] else "block_math", "raw": tex})
    return match.end()


def _as_tex(tex: str, display: str) -> str:
    dollars = "$$" if display == "block" else "$"
    return html.escape(f"{dollars}{tex}{dollars}")


def _as_mathml(tex: str, display: str) -> str:
    from latex2mathml.converter import convert_to_element  # slow, and many classes type no maths

    as_typed = f"<code>{_as_tex(tex, display)}</code>"
    if len(tex) > MAX_FORMULA_CHARACTERS or MACRO.search(tex):
        return as_typed
    try:
        formula = convert_to_element(ALIGNED.sub(r"\\\1{align*}", tex), display=display)
    except Exception:  # its errors share no base class
        return as_typed
    if any(re.match(r"&$|\\\w", each.text or "") for each in formula.iter("mi")):
        return as_typed  # it holds a command or an environment that the converter does not know
    # Its own writer would let `\text{<script>}` through.
    for element in formula.iter():
        element.attrib = {k: v for k, v in element.attrib.items() if k in MATHML_ATTRIBUTES}
        element.text = html.unescape(element.text or "")
    return tostring(formula, encoding="unicode", short_empty_elements=False)
