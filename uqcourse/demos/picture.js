// Shows the kernel's picture and readout, and reports clicks as fractions of the picture.
const ROOM_FOR_JUPYTERLAB = 135; // pixels: its menus, tabs, toolbar and status bar
const SMALLEST_PICTURE = 300;
const STOPPED = "This demo has stopped, because its kernel was restarted or shut down. To wake it, choose Run > Run All Cells.";

// The controls, the picture and the numbers have to be on the screen together.
function fitToWindow(el, image) {
  const demo = el.closest(".uq-demo");
  if (!demo || !demo.offsetHeight) return;
  demo.onkeydown = keepKeyFromNotebook;
  // ipywidgets gives no name to a slider's handle, or to the number beside it.
  for (const part of demo.querySelectorAll(".noUi-handle, .widget-readout")) {
    part.setAttribute("aria-label", part.closest(".widget-slider").firstChild.textContent);
    if (part.isContentEditable) part.setAttribute("role", "textbox");
  }
  const rest = demo.offsetHeight - image.offsetHeight + ROOM_FOR_JUPYTERLAB;
  // It only ever shrinks, so that the picture does not jump as the readout's length changes.
  if (rest > (Number(image.dataset.rest) || 0) + 1) {
    image.dataset.rest = rest;
    image.style.maxHeight = `max(${SMALLEST_PICTURE}px, 100vh - ${rest}px)`;
  }
}

// To JupyterLab a bare key is a command: an arrow leaves the cell, and "m" makes it Markdown.
function keepKeyFromNotebook(event) {
  const runsTheCell = event.key === "Enter" && event.shiftKey;
  if (!(event.ctrlKey || event.metaKey || runsTheCell)) event.stopPropagation();
}

function render({ model, el }) {
  const image = document.createElement("img");
  image.alt = model.get("alt");
  image.draggable = false;
  image.style.cssText = "max-width:100%;display:block;border-radius:4px";
  const readout = document.createElement("div");
  readout.setAttribute("role", "status");
  readout.style.cssText = "padding:6px 2px;min-height:3em;color:var(--jp-ui-font-color1)";
  el.classList.add("uq-picture", "tex2jax_ignore", "mathjax_ignore");
  el.append(image, readout);
  const fitting = new ResizeObserver(() => fitToWindow(el, image));
  fitting.observe(el);

  function showPicture() {
    const previous = image.src;
    image.src = URL.createObjectURL(new Blob([model.get("encoded")]));
    URL.revokeObjectURL(previous);
  }
  function showReadout() {
    readout.innerHTML = model.get("readout");
  }
  model.on("change:encoded", showPicture);
  model.on("change:readout", showReadout);
  showPicture();
  showReadout();

  function sayItHasStopped(kernel) {
    if (!kernel.isDisposed && !/restarting|dead/.test(kernel.status)) return;
    const controls = el.closest(".uq-demo")?.querySelector(".widget-hbox");
    if (!controls || controls.inert) return;
    controls.inert = true;
    controls.style.opacity = image.style.opacity = 0.4;
    controls.insertAdjacentHTML("beforebegin", `<b role="alert" style="color:var(--jp-ui-font-color1)">${STOPPED}</b>`);
  }
  const kernel = model.widget_manager?.kernel; // only Jupyter's own pages have it
  for (const signal of [kernel?.statusChanged, kernel?.disposed]) signal?.connect(sayItHasStopped, el);

  if (model.get("clickable")) {
    image.style.cursor = "crosshair";
    image.addEventListener("click", (event) => {
      const box = image.getBoundingClientRect();
      const x = (event.clientX - box.left) / box.width;
      model.send({ x, y: (box.bottom - event.clientY) / box.height });
    });
  }
  return () => {
    fitting.disconnect();
    URL.revokeObjectURL(image.src);
  };
}
export default { render };
