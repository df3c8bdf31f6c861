"""Open the built site and slides in Chromium, and list what is wrong with them."""

import re
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests" / "browser"))
import live_lab  # noqa: E402

IN_THE_PAGE = ROOT / "scripts" / "page_faults.js"
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 800}
BROWSERS = 2
FIRST_RESULTS = {
    "overconfidence": 1,
    "epistemic uncertainty": 2,
    "calibration": 3,
    "ECE": 3,
    "temperature scaling": 4,
    "MC dropout": 5,
    "deep ensemble": 5,
    "selective prediction": 6,
    "Bayesian neural network": 7,
    "out-of-distribution": 8,
    "active learning": 9,
    "conformal prediction": 10,
    "quantile regression": 11,
    "semantic entropy": 12,
    "audit": 13,
    "label smoothing": 14,
    "Laplace": 15,
    "pretrained models": 16,
    "drift": 17,
}
# What the search page would show first, without fetching a preview for every other result.
FIRST_RESULT = """async (words) => {
  const query = Search._parseQuery(words);
  const [name, , anchor] = Search._performSearch(...query).pop();
  const html = await (await fetch(`${name}.html`)).text();
  return [name, Search.makeSearchSummary(html, query[1], anchor)?.textContent];
}"""
MENU_TEXT = re.compile(r"\.ipynb|\.pdf|Contents|set of slides")


@cache
def anchors(path: Path) -> set[str]:
    return set(re.findall(r'\bid="([^"]+)"', path.read_text("utf-8")))


def is_broken(link: str) -> bool:
    parts = urlsplit(link)
    if parts.scheme != "file":
        return False
    target, anchor = Path(url2pathname(parts.path)), unquote(parts.fragment)
    is_place = anchor and not anchor.startswith("/")  # reveal.js numbers its slides as #/3
    return not target.exists() or bool(is_place and anchor not in anchors(target))


def faults(page: Any, path: Path) -> Iterator[str]:
    is_deck = 'class="reveal"' in path.read_text("utf-8")
    page.set_viewport_size(LAPTOP if is_deck else PHONE)
    page.goto(path.as_uri())
    page.evaluate("() => window.MathJax?.startup?.promise")
    page.add_script_tag(path=IN_THE_PAGE)
    if is_deck:
        page.wait_for_function("Reveal.isReady()")
        yield from page.evaluate("faultsOfDeck()")
    else:
        yield from page.evaluate("faultsOnPhone()")
    yield from page.evaluate("faultsOfAnyPage()")
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    yield from (f"broken link: {link}" for link in sorted(set(links)) if is_broken(link))


def faults_of_search(page: Any, site: Path) -> Iterator[str]:
    """A result's preview has to be fetched, so here the files are given an address."""
    page.route(
        "**/*", lambda route: route.fulfill(path=site / urlsplit(route.request.url).path[1:])
    )
    page.goto("http://localhost/search.html")
    page.wait_for_function("Search.hasIndex()")
    for words, lecture in FIRST_RESULTS.items():
        link, preview = page.evaluate(FIRST_RESULT, words)
        if not link.startswith(f"notebooks/{lecture:02}"):
            yield f"a search for {words} finds {link} first"
        if not preview or MENU_TEXT.search(preview):
            yield f"a search for {words} has the preview {preview!r}"


def faults_of_pages(site: Path, pages: list[Path]) -> list[str]:
    """Checks some of the pages, in a browser of their own."""
    found: list[str] = []
    with live_lab.chromium() as browser:
        context = browser.new_context(offline=True)
        page = context.new_page()
        # Offline, a request to the outside fails just as one for a missing file does.
        page.on("requestfailed", lambda request: found.append(f"{page.url}: needs {request.url}"))
        page.on("pageerror", lambda error: found.append(f"{page.url}: {error.message}"))
        for path in pages:
            found += [f"{path.relative_to(site)}: {fault}" for fault in faults(page, path)]
        if site / "search.html" in pages:
            found += faults_of_search(context.new_page(), site)
    return found


def main(site: Path, patterns: list[str]) -> int:
    matches = {path for pattern in patterns for path in site.rglob(pattern)}
    pages = sorted(path for path in matches if "_static" not in path.parts)
    with ProcessPoolExecutor(BROWSERS) as pool:
        shares = [pages[first::BROWSERS] for first in range(BROWSERS)]
        found = sorted(chain(*pool.map(partial(faults_of_pages, site), shares)))
    print(*found, f"{len(pages)} pages, {len(found)} faults", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["*.html"]))
