"""Turn the lectures' talks into reveal.js decks that work offline."""

import argparse
import shutil
from html import escape
from pathlib import Path

import jinja2
import nbformat
from pygments.formatters import HtmlFormatter
from record_demos import record_demos_of
from talks import read_talk, title_of

ROOT = Path(__file__).parents[1]
DECKS = ROOT / "build/site/slides"
ASSETS = [
    "build/node_modules/reveal.js/dist/reveal.js",
    "build/node_modules/reveal.js/dist/reveal.css",
    "build/node_modules/reveal.js/plugin/notes/notes.js",
    "build/node_modules/mathjax/es5/tex-svg-full.js",
]
INDEX_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Slides</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="font: 20px system-ui, sans-serif; margin: 1.5em"><h1>Slides</h1>
"""


def build(notebook: Path) -> Path:
    (DECKS / "assets").mkdir(parents=True, exist_ok=True)
    for asset in ASSETS:
        shutil.copy(ROOT / asset, DECKS / "assets")
    talk = read_talk(notebook)
    template = jinja2.Template((ROOT / "docs/site/deck.html").read_text("utf-8"), autoescape=True)
    page = template.render(talk=talk, code_style=HtmlFormatter().get_style_defs(".highlight"))
    deck = DECKS / f"{notebook.stem}.html"
    deck.write_text(page, "utf-8")
    return deck


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    links = []
    notebooks = parser.parse_args().notebooks
    record_demos_of(notebooks)
    for notebook in notebooks:
        title = title_of(nbformat.read(notebook, as_version=4).cells)
        links.append(f'<p><a href="{build(notebook).name}">{escape(title)}</a></p>')
    (DECKS / "index.html").write_text(INDEX_HEAD + "\n".join(links), "utf-8")
    print(f"Open {DECKS / 'index.html'}. Press S in a deck for the speaker notes.")


if __name__ == "__main__":
    main()
