// <uq-demo src="..."> plays what scripts/record_demos.py recorded, in place of the still inside it.
// A control changes only its own value, and a button does what it did in the live demo. Whatever
// would lead to a frame that was not recorded is disabled, and says so.
if (!customElements.get("uq-demo")) {
  const STYLE = `
    :host { display: flex; flex-direction: column; gap: 0.4em; }
    ::slotted(img) { min-height: 0; max-width: 100%; object-fit: contain; }
    form { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21em, 100%), 1fr)); gap: 0.2em 1.2em; }
    label { display: flex; align-items: center; gap: 0.5em; min-height: 1.7em; }
    label span { flex: 0 0 7.6em; text-align: right; line-height: 1.1; }
    output { flex: 0 0 3.2em; white-space: nowrap; font-variant-numeric: tabular-nums; }
    input, select { flex: 1; min-width: 0; margin: 0; height: 1.7em; accent-color: #0072B2; }
    input, select, button { font: inherit; }
    button { padding: 0.2em 0.7em; }
    .buttons { grid-column: 1 / -1; display: flex; flex-wrap: wrap; gap: 0.3em 0.5em; }
    .again { margin-left: auto; }
    label:has(input:disabled, select:disabled) { opacity: 0.6; }
    .picture { flex: 1 1 auto; min-height: 0; display: flex; justify-content: center; }
    .picture.cut { flex-wrap: wrap; row-gap: 0.5em; background: white; }
    svg { width: 100%; max-height: 100%; stroke-linejoin: round; }
    .source { position: absolute; width: 0; height: 0; }
    .mark { fill: #fff8; stroke: black; stroke-width: 1.6; stroke-dasharray: 2.5 2; }
    .readout { flex: none; min-height: 3em; }
    .remark { flex: none; min-height: 2.7em; line-height: 1.35; font-size: 0.85em; font-style: italic; }`;
  const NEXT_STOP = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -5, PageUp: 5,
    Home: -Infinity, End: Infinity };
  const PHONE = 560; // pixels; in less room than this, the picture's panels stand one below another
  const LARGEST_SCALE = 1.15; // pixels to a point, for those panels
  const MARK = 9, NEAR_A_MARK = 18; // in the picture's points

  const make = (tag, properties = {}, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);
  const quoted = (controls) => controls.map(({ label }) => `“${label}”`).join(", ");

  async function load(src) {
    const script = make("script", { src });
    await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
    const bytes = Uint8Array.from(atob(script.packed), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  // Finds frames by their number. Each method gives undefined for one that was not recorded.
  class Recording {
    constructor(data) {
      Object.assign(this, data);
      this.numbers = new Map(this.memory.map((_, frame) => [this.key(frame, {}), frame]));
      for (const dial of this.dials) dial.stops = [...new Set(dial.positions)].sort((a, b) => a - b);
    }

    key(frame, changes) {
      return [this.memory[frame], ...this.dials.map(({ name, positions }) => changes[name] ?? positions[frame])].join();
    }

    get(column, frame) {
      return this[column].values[this[column].index[frame]];
    }

    moved(frame, changes) {
      return this.numbers.get(this.key(frame, changes));
    }

    pressed(frame, name) {
      const jump = this.buttons.find((button) => button.name === name)?.jumps[frame] ?? null;
      return jump === null || this.get("disabled", frame).includes(name) ? undefined : frame + jump;
    }

    // The values that a dial can take while everything else stays as it is.
    stops(frame, dial) {
      return dial.stops.filter((stop) => this.moved(frame, { [dial.name]: stop }) !== undefined);
    }

    works(frame, control) {
      return control.jumps ? this.pressed(frame, control.name) !== undefined : this.stops(frame, control).length > 1;
    }

    // The places that a click can reach, each with the frame that it leads to.
    clicks(frame) {
      return this.places.flatMap(([x, y, changes]) => {
        const moved = this.moved(frame, changes);
        const pressed = moved === undefined ? moved : this.pressed(moved, this.markedFor);
        const to = this.clickPresses ? pressed : moved;
        const isMarked = pressed !== undefined && this.dials.some(({ name, isMenu }) => !isMenu && name in changes);
        return to === undefined ? [] : [{ x: x * this.size[0], y: y * this.size[1], to, isMarked }];
      });
    }
  }

  class Player extends HTMLElement {
    connectedCallback() {
      if (this.shadowRoot) return;
      this.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), make("slot"));
      const watcher = new IntersectionObserver((entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        watcher.disconnect();
        this.start();
      }, { rootMargin: "800px" });
      watcher.observe(this);
    }

    start() {
      return (this.started ??= load(this.getAttribute("src")).then((data) => this.build(data)));
    }

    build(data) {
      const recording = (this.recording = new Recording(data));
      this.inputs = new Map(); // for each control, its element and a function that brings it up to date
      const rows = recording.dials.map((dial) => (dial.isMenu ? this.menu(dial) : this.slider(dial)));
      const buttons = recording.buttons.map((button) => this.button(button));
      const again = make("button", { type: "button", className: "again", onclick: () => this.show(0) }, "Start again");
      const form = make("form", {}, ...rows, make("div", { className: "buttons" }, ...buttons, again));
      // To a deck these keys mean "another slide".
      form.onkeydown = (event) => (event.key in NEXT_STOP || event.key === " ") && event.stopPropagation();
      const source = make("div", {
        innerHTML: `<svg class="source" aria-hidden="true"><g id="all"><g>${data.background}</g><g></g><g></g></g></svg>`,
      }).firstChild;
      [, this.layers, this.marks] = source.firstChild.children;
      this.picture = make("div", { className: "picture", onclick: (event) => this.clickAt(event) });
      this.readout = make("div", { className: "readout" });
      this.remark = make("div", { className: "remark" });
      for (const text of [this.readout, this.remark]) text.setAttribute("role", "status");
      this.picture.setAttribute("role", "img");
      this.picture.setAttribute("aria-label", data.alt);
      if (data.places.length) this.picture.style.cursor = "crosshair";
      this.shadowRoot.querySelector("slot").replaceWith(form, this.remark, source, this.picture, this.readout);
      this.layOut();
      addEventListener("resize", () => this.layOut());
      this.show(0);
    }

    layOut() {
      const { size, panels } = this.recording;
      const isCut = this.clientWidth > 0 && this.clientWidth < PHONE;
      const boxes = isCut ? panels : [[0, 0, ...size]];
      const widest = Math.max(isCut ? this.clientWidth / LARGEST_SCALE : 0, ...boxes.map((box) => box[2]));
      this.picture.classList.toggle("cut", isCut);
      this.picture.innerHTML = boxes.map((box) =>
        `<svg aria-hidden="true" viewBox="${box.join(" ")}" style="width:${(100 * box[2]) / widest}%"><use href="#all"/></svg>`).join("");
    }

    slider(dial) {
      const { name, min, max, label, options, positions } = dial;
      const input = make("input", { type: "range", min, max, step: "any" });
      const output = make("output");
      const goTo = (stop) => this.show(this.recording.moved(this.frame, { [name]: stop }), dial);
      const stops = () => this.recording.stops(this.frame, dial);
      input.setAttribute("aria-label", label);
      output.setAttribute("aria-hidden", "true");
      input.oninput = () => goTo(least(stops(), (stop) => Math.abs(stop - input.value)));
      input.onkeydown = (event) => {
        if (!(event.key in NEXT_STOP)) return;
        event.preventDefault();
        const all = stops(), wanted = all.indexOf(positions[this.frame]) + NEXT_STOP[event.key];
        goTo(all[Math.max(0, Math.min(wanted, all.length - 1))]);
      };
      this.inputs.set(dial, [input, () => {
        const value = (input.value = positions[this.frame]);
        output.value = options ? options[value] : String(Number(value.toPrecision(4)));
        input.setAttribute("aria-valuetext", output.value);
      }]);
      return make("label", {}, make("span", {}, label), input, output);
    }

    menu(dial) {
      const select = make("select", {}, ...dial.options.map(() => make("option")));
      select.onchange = () => this.show(this.recording.moved(this.frame, { [dial.name]: select.selectedIndex }));
      this.inputs.set(dial, [select, () => {
        const stops = this.recording.stops(this.frame, dial);
        dial.options.forEach((text, index) => {
          const disabled = !stops.includes(index);
          Object.assign(select.options[index], { disabled, text: disabled ? `${text} (not recorded)` : text });
        });
        select.selectedIndex = dial.positions[this.frame];
      }]);
      return make("label", {}, make("span", {}, dial.label), select);
    }

    button(control) {
      const onclick = () => this.show(this.recording.pressed(this.frame, control.name));
      const button = make("button", { type: "button", onclick }, control.label);
      this.inputs.set(control, [button, () => {}]);
      return button;
    }

    clickAt({ target, clientX, clientY }) {
      const svg = target.closest("svg");
      if (!svg || !this.recording.places.length) return;
      const { left, top, width, height } = svg.getBoundingClientRect(), view = svg.viewBox.baseVal;
      const scale = Math.min(width / view.width, height / view.height);
      const x = view.x + view.width / 2 + (clientX - left - width / 2) / scale;
      const y = view.y + view.height / 2 + (clientY - top - height / 2) / scale;
      if (x > this.recording.clickEdge) return;
      const distance = (place) => Math.hypot(place.x - x, place.y - y);
      const places = this.recording.clicks(this.frame);
      const marks = places.filter((place) => place.isMarked && distance(place) < NEAR_A_MARK);
      const place = least(marks.length || this.recording.clickPresses ? marks : places, distance);
      if (place) this.show(place.to);
      else this.remark.textContent = `A click there was not recorded. ${this.advice()}`;
    }

    show(frame, slid) {
      const { recording } = this;
      this.frame = frame;
      const layers = [...recording.get("backdrop", frame), ...recording.get("front", frame)];
      layers.forEach((layer, depth) => {
        if (!this.layers.children[depth]) this.layers.insertAdjacentHTML("beforeend", "<g></g>");
        if (layer !== this.shown?.[depth]) this.layers.children[depth].innerHTML = recording.layers[layer];
      });
      this.shown = layers;
      const marks = recording.markedFor ? recording.clicks(frame).filter((place) => place.isMarked) : [];
      this.marks.innerHTML = marks.map(({ x, y }) => `<circle class="mark" cx="${x}" cy="${y}" r="${MARK}"/>`).join("");
      this.readout.innerHTML = recording.get("readout", frame);
      this.unrecorded = [];
      for (const [control, [input, refresh]] of this.inputs) {
        const isOffLive = recording.get("disabled", frame).includes(control.name);
        input.disabled = isOffLive || !recording.works(frame, control);
        if (input.disabled && !isOffLive) this.unrecorded.push(control);
        input.title = this.unrecorded.includes(control) ? "Not recorded with these settings" : "";
        refresh();
      }
      this.remark.textContent = this.advice(slid);
    }

    // Says what was not recorded from here, and how to get it back.
    advice(slid) {
      const { recording, frame } = this;
      const sentences = [];
      if (this.marks.firstChild) sentences.push("In this recording, new points go at the dotted rings.");
      const stops = slid && recording.stops(frame, slid);
      if (stops && stops.length < slid.stops.length) {
        sentences.push(`With these settings, only ${stops.length} values of ${quoted([slid])} were recorded.`);
      }
      if (this.unrecorded.length) sentences.push(`Not recorded with these settings: ${quoted(this.unrecorded)}.`);
      if (this.unrecorded.some((control) => recording.works(0, control))) sentences.push("“Start again” goes back to the first settings.");
      return sentences.join(" ") || "This is a recording of some settings. The notebook has the full demo.";
    }
  }
  customElements.define("uq-demo", Player);
}
