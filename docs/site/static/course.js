// A table that is too wide for the page shows each row as a block, with its headings repeated.
function stackWideTables() {
  const article = document.querySelector(".bd-article");
  for (const table of article.querySelectorAll("table:has(thead):not(.uq-report table)")) {
    table.classList.remove("stacked");
    if (table.offsetWidth <= table.parentElement.clientWidth + 1) continue;
    const headings = [...table.tHead.rows[0].cells].map((cell) => cell.innerText.trim());
    for (const cell of table.querySelectorAll("tbody :is(td, th)")) cell.dataset.heading = headings[cell.cellIndex];
    table.classList.add("stacked");
  }
}

// Sphinx takes a search result's preview from the whole page, menus and code included.
function proseOfPage(html, anchor) {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector(".bd-article");
  for (const part of article.querySelectorAll("h1, .headerlink, .to-slides, .cell, .formula, script, style")) part.remove();
  const text = ((anchor && article.querySelector(anchor)) || article).textContent;
  return text.replace(/\\[()]/g, "");
}

addEventListener("DOMContentLoaded", () => {
  if (typeof Search !== "undefined") Search.htmlToText = proseOfPage;
  if (!document.querySelector(".bd-article")) return;
  stackWideTables();
  addEventListener("resize", stackWideTables);
  addEventListener("toggle", stackWideTables, true); // a table may be in a hidden answer
  addEventListener("load", () => window.MathJax?.startup?.promise.then(stackWideTables));
});
