"""Build some decks, list their faults, and save pictures of all their slides in build/sheets/."""

import argparse
from pathlib import Path

import make_slides
from check_pages import faults, live_lab

SHEETS = make_slides.ROOT / "build/sheets"
# Twelve slides to a sheet, at half size and numbered. What waits for a key has a dotted edge.
AS_SHEETS = """() => {
  const pages = [...document.querySelectorAll(".page")];
  document.body.replaceChildren();
  document.documentElement.className = document.body.className = "";
  pages.forEach((page, index) => {
    if (index % 12 === 0) document.body.insertAdjacentHTML("beforeend", `<div class="sheet"
      style="display:grid;grid-template-columns:repeat(3,1280px);gap:16px;zoom:0.5;width:max-content;
      background:#888"></div>`);
    page.style.cssText = "background:white;position:relative";
    page.insertAdjacentHTML("beforeend",
      `<small style="position:absolute;right:8px;bottom:0;color:#888">${index + 1}</small>`);
    for (const part of page.querySelectorAll(".fragment")) part.style.outline = "2px dotted #aaa";
    document.body.lastChild.append(page);
  });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    notebooks = parser.parse_args().notebooks
    make_slides.record_demos_of(notebooks)
    with live_lab.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for notebook in notebooks:
            for fault in faults(page, make_slides.build(notebook)):
                print(f"{notebook.stem}: {fault}")
            page.evaluate(AS_SHEETS)
            for number, sheet in enumerate(page.locator(".sheet").all(), 1):
                picture = SHEETS / f"{notebook.stem}-{number}.png"
                sheet.screenshot(path=picture)
                print(picture)


if __name__ == "__main__":
    main()
