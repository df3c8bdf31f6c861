// The kernel holds the marker's place and takes actions in order, so keys may be typed ahead.
// A typed text stays in the browser's storage, as a draft, until the kernel says that it is saved.
const SKELETON = `
  <div data-pane="bar"></div>
  <div class="notice unsaved" role="alert" hidden></div>
  <div class="columns">
    <div><div data-pane="answer"></div><div data-pane="code"></div></div>
    <div>
      <div data-pane="rubric"></div>
      <label>Mark <input name="give" inputmode="decimal" size="4" autocomplete="off">
        of <span class="most"></span></label> <span class="saving quiet"></span>
      <textarea name="comment" rows="3" aria-label="Comment" placeholder="Comment"></textarea>
      <div data-pane="reuse"></div>
    </div>
  </div>
  <p class="keys"><span class="when-away">Click here to use the keys.</span>
    <kbd>1</kbd>–<kbd>9</kbd> tick · <kbd>0</kbd> zero · <kbd>M</kbd> type a mark ·
    <kbd>K</kbd> keep the mark · <kbd>C</kbd> comment · <kbd>Shift</kbd>+<kbd>1</kbd> reuse one ·
    <kbd>↑</kbd> <kbd>↓</kbd> scroll · <kbd>Enter</kbd> next</p>`;
const KEYS = {
  Enter: ["next_waiting"],
  ArrowLeft: ["move", -1],
  ArrowRight: ["move", 1],
  Escape: ["resume"],
  k: ["keep"],
};
const FIELD_OF = { m: "give", c: "comment" };
const SCROLLS = { ArrowUp: -0.4, ArrowDown: 0.4, PageUp: -0.9, PageDown: 0.9 }; // of the answer's box
const PATIENCE = 3000; // milliseconds
const NO_REPLY = "The kernel is not answering, so nothing can be saved. If it was restarted, run the cell again.";

function render({ model, el }) {
  const root = document.createElement("div");
  root.className = "uq-marker";
  root.tabIndex = 0;
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes 1 for "make this a heading"
  root.innerHTML = SKELETON;
  el.append(root);
  const fields = [...root.querySelectorAll("[name=give], [name=comment]")];
  const drawn = {};
  const prefix = `uqcourse draft ${model.get("view").folder} `;
  const sentAt = new Map(); // by draft, the step that should save it
  let typing = null; // the draft in the box that has the focus
  let lastStep = 0;
  let timer = null;
  let isOverdue = false;
  let isAddition = false; // the comment was begun before the kernel had shown what is there
  const isBehind = () => model.get("view").step < lastStep;
  const send = (action, args = [], draft = null) => {
    lastStep = Math.max(lastStep, model.get("view").step) + 1;
    if (draft) sentAt.set(draft, lastStep);
    timer ??= setTimeout(() => ((isOverdue = true), draw()), PATIENCE);
    draw();
    model.send({ action, arguments: args, step: lastStep, draft });
  };
  const keepDraft = () => localStorage.setItem(typing.key, JSON.stringify(typing));
  const takeKeys = () => root.focus({ preventScroll: true });
  const said = () => root.querySelector(".said");

  function showIfCut() {
    const box = said();
    box?.classList.toggle("is-cut", box.scrollHeight - box.scrollTop - box.clientHeight > 8);
  }

  function putBack(draft) {
    takeKeys();
    if (model.get("view").halted) send("resume");
    if (draft.place) send("go", [draft.place.id, draft.place.question]);
    const field = root.querySelector(`[name=${draft.field}]`);
    field.focus();
    [field.value, typing, isAddition] = [draft.text, draft, draft.isAddition];
    sentAt.delete(draft.key);
    draw();
  }

  function drawUnsaved(view) {
    const box = root.querySelector(".unsaved");
    const line = (...parts) => box.appendChild(document.createElement("p")).append(...parts);
    const button = (textContent, onclick) =>
      Object.assign(document.createElement("button"), { textContent, onclick });
    box.replaceChildren();
    if (isOverdue) line(NO_REPLY);
    for (const key of view.saved) localStorage.removeItem(key);
    for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix))) {
      if (key === typing?.key || (sentAt.get(key) > view.step && !isOverdue)) continue;
      const draft = JSON.parse(localStorage.getItem(key));
      const what = draft.field === "give" ? "mark" : "comment";
      line(
        `Not saved: the ${what} “${draft.text}”${draft.place ? ` for ${draft.place.name}` : ""}. `,
        button("Put it back", () => putBack(draft)),
        button("Discard", () => (localStorage.removeItem(key), takeKeys(), draw())),
      );
    }
    box.hidden = !box.childElementCount;
  }

  function draw() {
    const view = model.get("view");
    const hadKeys = root.contains(document.activeElement);
    const before = { answer: said()?.dataset.answer, top: said()?.scrollTop };
    for (const pane of root.querySelectorAll("[data-pane]")) {
      const name = pane.dataset.pane;
      if (drawn[name] !== view[name]) pane.innerHTML = drawn[name] = view[name];
    }
    if (before.top && said()?.dataset.answer === before.answer) said().scrollTop = before.top;
    showIfCut();
    for (const field of fields) {
      const hasFocus = field === document.activeElement;
      if (typing?.field === field.name || (hasFocus && isBehind())) continue;
      field.value = view[field.name];
      if (field.name === "comment") isAddition = false;
      else if (hasFocus) field.select();
    }
    drawUnsaved(view);
    const isSaved = !isBehind() && !view.halted;
    const progress = typing ? "Not saved yet: Enter saves it" : isSaved ? "Saved" : "Not saved yet";
    root.querySelector(".saving").textContent = progress;
    root.querySelector(".most").textContent = view.most;
    if (hadKeys && !root.contains(document.activeElement)) takeKeys();
  }

  function onReply() {
    clearTimeout(timer);
    timer = isBehind() ? setTimeout(() => ((isOverdue = true), draw()), PATIENCE) : null;
    isOverdue = false;
    if (typing && !typing.place && !isBehind()) {
      typing.place = model.get("view").place;
      keepDraft();
    }
    draw();
  }

  for (const field of fields) {
    field.addEventListener("focus", () => {
      if (typing) return; // the window has the focus again
      isAddition = isBehind() && field.name === "comment";
      if (isBehind()) field.value = ""; // it may still be the last student's
    });
    field.addEventListener("input", () => {
      // With no kernel the open answer cannot change, so the text is for the one that is shown.
      const place = isBehind() && !isOverdue ? null : model.get("view").place;
      typing ??= { key: prefix + Math.random(), field: field.name, place, isAddition };
      typing.text = field.value;
      keepDraft();
      draw();
    });
    field.addEventListener("blur", () => {
      const draft = typing;
      typing = null;
      if (draft) send(draft.isAddition ? "add_comment" : field.name, [draft.text], draft.key);
    });
  }
  root.addEventListener("change", ({ target }) => {
    if (!target.dataset.choose) return;
    send(target.dataset.choose, [target.type === "checkbox" ? target.checked : target.value]);
    takeKeys();
  });
  // Otherwise the field's blur redraws the button before the click is complete.
  root.addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
  });
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-do]");
    if (!button) return;
    takeKeys();
    const [action, ...args] = JSON.parse(button.dataset.do);
    send(action, args);
  });
  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/);
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (fields.includes(event.target)) {
      if (key === "Enter" && event.shiftKey) {
        document.execCommand("insertLineBreak"); // JupyterLab would take this key for "run the cell"
      } else if (key === "Enter" || key === "Escape") {
        if (key === "Escape" && typing) localStorage.removeItem(typing.key);
        if (key === "Escape") typing = null; // so that leaving the box saves nothing
        takeKeys();
        draw();
      } else {
        return;
      }
    } else if (event.target.matches("select") || (event.target.matches("button") && key === "Enter")) {
      return;
    } else if (digit) {
      send(event.shiftKey ? "reuse" : "tick", [Number(digit[1])]);
    } else if (key in FIELD_OF) {
      const field = root.querySelector(`[name=${FIELD_OF[key]}]`);
      field.focus();
      if (key === "m") field.select();
    } else if (key in SCROLLS) {
      said()?.scrollBy(0, SCROLLS[key] * said().clientHeight);
    } else if (key in KEYS) {
      send(KEYS[key][0], KEYS[key].slice(1));
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });

  root.addEventListener("scroll", showIfCut, true);
  const sizes = new ResizeObserver(showIfCut); // the first drawing comes before there is a size
  sizes.observe(root);
  model.on("change:view", onReply);
  draw();
  return () => {
    sizes.disconnect();
    clearTimeout(timer);
    model.off("change:view", onReply);
  };
}

export default { render };
