from html.parser import HTMLParser

import pytest

from uqcourse.grading.write.markdown import MATHML_ATTRIBUTES, rendered

ACTIVE = [
    "<script>alert(1)</script>",
    "a <img src=x onerror=alert(1)> b",
    "[click](javascript:alert(1)) <https://example.org> ![x](https://example.org/x.png)",
    r"$\text{<img src=x onerror=alert(1)>}$ $\text{&lt;script&gt;}$",
    r"$\href{javascript:alert(1)}{x} \style{position:fixed}{y} \class{jp-Dialog}{z}$",
    r"$\includegraphics{https://example.org/x.png}$",
    '```" onclick="alert(1)\ncode\n```',
    "$$\n\\def\\a{\\a\\a}\\a\n$$",
    "$" + "{" * 900 + "$",
    ">" * 5000,
]


@pytest.mark.parametrize("keep_tex", [False, True])
@pytest.mark.parametrize("text", ACTIVE, ids=lambda text: text[:20])
def test_nothing_in_it_acts(text, keep_tex):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(rendered(text, keep_tex))
    assert tags
    for tag, attributes in tags:
        assert tag in ("p", "pre", "code", "blockquote") or tag.startswith("m")
        assert set(attributes) <= MATHML_ATTRIBUTES


def test_markdown_and_maths_are_drawn():
    html = rendered("**So** $p_1 < \\frac{a}{b}$, and 2 < 3.\n\n$$x^2$$\n\n| a |\n|---|\n| 1 |")
    for part in ("<strong>So", "<mo>&lt;</mo>", "<mfrac>", "2 &lt; 3", 'display="block"', "<td>1"):
        assert part in html
    assert "<math" not in rendered("It costs $5, or $6.")


@pytest.mark.parametrize("form", ["So\n{}\nholds.", "So {} holds.", "$${}$$"])
@pytest.mark.parametrize("name", ["align", "aligned", "eqnarray*", "split"])
def test_an_environment_is_drawn_line_by_line(form, name):
    tex = f"\\begin{{{name}}}\na_1 &= b_1 \\\\\nc &\\le d\n\\end{{{name}}}"
    html = rendered(form.format(tex))
    assert (html.count("<mtr>"), "begin" in html, "$" in html) == (2, False, False)
    assert ("&amp;" in html, "(1)" in html, "≤" in html) == (False, False, True)
    assert "<math" not in rendered(f"`{tex}`")


def test_spaces_inside_dollars_are_allowed():
    assert rendered("With $ n = 200 $ and $ a_1 * b_1 * c $.").count("<math") == 2


@pytest.mark.parametrize("tex", [r"\foo x", r"\begin{other} a & b \end{other}"])
def test_a_formula_that_would_be_drawn_wrongly_is_shown_as_typed(tex):
    assert "<code>$" in rendered(f"So ${tex}$.")
