// What check_pages.py measures inside a page. Each function gives a list of faults, in words.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const isTooWide = (part) => part.scrollWidth > part.clientWidth + 2;

// The matches of a pattern in an element's text that do not lie on one line.
function broken(element, pattern) {
  const found = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const match of walker.currentNode.data.matchAll(pattern)) {
      const range = new Range();
      range.setStart(walker.currentNode, match.index);
      range.setEnd(walker.currentNode, match.index + match[0].length);
      const boxes = [...range.getClientRects()].filter((box) => box.width);
      if (boxes.some((box) => box.top > boxes[0].top + boxes[0].height / 2)) found.push(match[0]);
    }
  }
  return found;
}

function splitNumbers(root) {
  const number = /(?<![\w-])[-+−]?\d[\d,.]*(e-\d+)?%?( ± [\d.]+)?/g;
  const inTables = all(root, "td, th").flatMap((cell) => broken(cell, number));
  const inReports = all(root, ".uq-report p, .uq-report li").flatMap((text) => broken(text, /\d[\d,.]*\d%?/g));
  return [...inTables, ...inReports].map((number) => `the number ${number} is split across lines`);
}

// Columns that are lined up with spaces turn to nonsense once a line wraps.
function wrappedTables(root) {
  const paddedLines = /^[^[\n]*[^[\s] {2,}\S.*$/gm; // numpy pads an array's numbers too, but that is no table
  return all(root, ".cell_output pre, .printed")
    .filter((text) => text.textContent.match(paddedLines)?.length > 1)
    .filter((text) => text.matches(".printed") || isTooWide(text) || broken(text, paddedLines).length)
    .map((text) => `a printed table wraps; use uq.table: ${text.textContent.trim().split("\n")[0]}`);
}

// From the first frame, each control has to change what is shown, and leave the other controls alone.
async function stuckControls(demo) {
  try {
    await demo.start();
  } catch {
    return ["a demo does not load"];
  }
  const root = demo.shadowRoot, dials = all(root, "input, select");
  const shown = () => root.querySelector(".source").innerHTML + root.querySelector(".readout").innerHTML;
  const found = [];
  for (const dial of all(root, "input:enabled, select:enabled")) {
    const name = dial.previousSibling.textContent;
    const others = () => dials.filter((other) => other !== dial).map((other) => other.value).join();
    const press = (key) => () => dial.dispatchEvent(new KeyboardEvent("keydown", { key }));
    const choose = (option) => () => ((option.selected = true), dial.dispatchEvent(new Event("change")));
    const actions = dial.options ? all(dial, "option:enabled").map(choose) : ["Home", "End"].map(press);
    const before = shown(), othersBefore = others();
    if (!actions.some((act) => (act(), shown() !== before))) found.push(`a demo does not move with ${name}`);
    if (others() !== othersBefore) found.push(`${name} moves another control`);
    demo.show(0);
  }
  return root.querySelector("input:enabled, select:enabled") ? found : ["a demo has no working control"];
}

function unreadableParts() {
  const SMALLEST_LABEL = 8.5, SMALLEST_FORMULA = 0.75; // pixels for a tick's label; a share of full size
  const isShown = (part) => part.checkVisibility();
  const start = (part) => part.textContent.trim().replace(/\s+/g, " ").slice(0, 50);
  const isCutOff = (part) => part.getBoundingClientRect().right > innerWidth || isTooWide(part.parentElement);
  const tables = all(document, "table").filter(isShown).filter(isCutOff);
  const formulas = all(document, ".math svg[width]:not(svg svg)").filter(isShown).filter((svg) => {
    const { width, right } = svg.getBoundingClientRect();
    return right > innerWidth || width < SMALLEST_FORMULA * svg.width.baseVal.value;
  });
  const labels = all(document, "uq-demo").flatMap((demo) => all(demo.shadowRoot ?? demo, ".picture svg").slice(0, 1))
    .map((svg) => (9.5 * svg.clientWidth) / svg.viewBox.baseVal.width).filter((size) => size < SMALLEST_LABEL);
  return [
    ...tables.map((table) => `a table is cut off on a phone: ${start(table)}`),
    ...formulas.map((svg) => `a formula is too small or cut off on a phone: ${start(svg.closest(".math"))}`),
    ...labels.map((size) => `a demo's labels are ${size.toFixed(1)} px high on a phone`),
  ];
}

async function stuckDemos(root) {
  return (await Promise.all(all(root, "uq-demo").map(stuckControls))).flat();
}

async function faultsOfDeck() {
  const found = [];
  for (const [index, slide] of Reveal.getSlides().entries()) {
    Reveal.slide(index, 0, 99);
    const faults = [...splitNumbers(slide), ...wrappedTables(slide)];
    for (const demo of all(slide, "uq-demo")) await demo.start().catch(() => faults.push("a demo does not load"));
    if (all(slide, ".printed").some((text) => text.textContent.includes("✓"))) faults.push("it shows raw claims");
    const isTooTall = (part) => part.scrollHeight > part.clientHeight + 2;
    const spills = all(slide, ".page, .body, .body > *, .uq-table").some(isTooWide)
      || all(slide, ".page, .body").some(isTooTall);
    if (spills) faults.push("it overflows");
    found.push(...faults.map((fault) => `slide ${index + 1}: ${fault}`));
  }
  return found;
}

async function faultsOnPhone() {
  for (const answer of all(document, "details:not(.hide)")) answer.open = true;
  if (document.querySelector(".bd-article")) stackWideTables();
  const found = [...(await stuckDemos(document)), ...splitNumbers(document), ...wrappedTables(document)];
  found.push(...unreadableParts());
  const isLecture = location.pathname.includes("/notebooks/");
  if (isLecture && /Run All|run this cell/.test(document.body.textContent)) found.push("it asks for a kernel");
  // The theme clips what sticks out of the article, which is as bad as having to scroll.
  const frames = [document.documentElement, ...all(document, ".bd-article-container")];
  if (frames.some(isTooWide)) found.push("it scrolls sideways on a phone");
  return found;
}

function faultsOfAnyPage() {
  const formulas = all(document, ".math")
    .filter((part) => !part.querySelector("svg") || part.querySelector("[data-mjx-error], [fill=red]"));
  const pictures = all(document, "img").filter(({ alt }) => !alt || alt.endsWith(".png"));
  return [
    ...formulas.map((part) => `formula not rendered: ${part.textContent}`),
    ...pictures.map(() => "a picture has no text alternative"),
  ];
}
