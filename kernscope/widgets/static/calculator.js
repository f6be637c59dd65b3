const SLIDERS = {
  arch_vgprs: ["VGPRs", "Vector registers per lane, without AGPRs"],
  lds_bytes: ["LDS bytes", "LDS per workgroup that the kernel declares"],
  agprs: ["AGPRs", "Accumulation registers per lane"],
  dynamic_lds_bytes: ["Dynamic LDS", "Bytes of LDS per workgroup that the launch adds"],
  sgprs: ["SGPRs", "Scalar registers per wave, with VCC and the like"],
  workgroup_size: ["Workgroup size", "Threads per workgroup"],
};

/** The widget framework keeps one update in flight and merges the rest, so a drag never builds a queue. */
function choose(model, name, value) {
  model.set(name, value);
  model.save_changes();
}

function watch(model, names, show) {
  names.forEach((name) => model.on(`change:${name}`, show));
  show();
}

function slider(model, name, [text, tip]) {
  const range = element("input", { type: "range", ariaLabel: text });
  const box = element("input", { type: "number", ariaLabel: `${text}, exactly`, required: true });
  const [mark, label] = [element("span", { className: "ks-start" }), element("span", {}, text)];
  const made = element("div", { className: "ks-slider" }, label, element("span", {}, range, mark), box);
  made.dataset.control = name;
  label.dataset.tip = tip;
  range.addEventListener("input", () => choose(model, name, range.valueAsNumber));
  box.addEventListener("input", () => box.validity.valid && choose(model, name, box.valueAsNumber));
  box.addEventListener("blur", () => (box.value = model.get(name)));
  watch(model, ["_setup", name], () => {
    const { sliders, start } = model.get("_setup");
    const span = sliders[name];
    made.hidden = !span;
    if (!span) return;
    Object.assign(range, span, { value: model.get(name) });
    // A typed amount of LDS may pass what the GPU has, to show why that cannot launch.
    Object.assign(box, { min: Math.min(span.min, 1), max: name.endsWith("bytes") ? 2 ** 24 : span.max });
    if (box.valueAsNumber !== model.get(name)) box.value = model.get(name);
    mark.hidden = !start;
    const along = start ? (start[name] - span.min) / (span.max - span.min) : 0;
    mark.style.setProperty("--ks-along", Math.min(Math.max(along, 0), 1));
    mark.dataset.tip = `Began at ${start?.[name].toLocaleString("en")}`;
  });
  return made;
}

/** A menu of [value, text] pairs, or of named groups of them. It is hidden where there is no choice. */
function menu(model, name, text, choicesOf) {
  const select = element("select", { ariaLabel: text });
  const made = element("label", {}, text, select);
  const options = (pairs) => pairs.map(([value, words]) => new Option(words, JSON.stringify(value)));
  select.addEventListener("change", () => choose(model, name, JSON.parse(select.value)));
  let shown;
  watch(model, ["_setup", name], () => {
    const choices = choicesOf(model.get("_setup"));
    if (JSON.stringify(choices) !== shown) {
      shown = JSON.stringify(choices);
      const groups = () => Object.entries(choices).map(([label, of]) => element("optgroup", { label }, ...options(of)));
      select.replaceChildren(...(Array.isArray(choices) ? options(choices) : groups()));
    }
    select.value = JSON.stringify(model.get(name));
    made.hidden = select.length < 2;
  });
  return made;
}

function toolbar(model) {
  const reset = element("button", { className: "ks-reset", onclick: () => model.send({ reset: true }) }, "Reset");
  watch(model, ["_view"], () => (reset.disabled = !model.get("_view").moved));
  const modes = [[true, "WGP"], [false, "CU"]];
  return element(
    "div",
    { className: "ks-menus" },
    menu(model, "arch", "GPU", (setup) => setup.gpus),
    menu(model, "wave_size", "Wave size", (setup) => setup.wave_sizes.map((size) => [size, size])),
    menu(model, "wgp_mode", "Mode", (setup) => (setup.has_wgp ? modes : [])),
    reset,
  );
}

function picture(model, index, className) {
  const made = element("div", { className });
  const moving = document.createElementNS("http://www.w3.org/2000/svg", "g");
  moving.classList.add("ks-moving");
  watch(model, ["_setup"], () => {
    made.innerHTML = model.get("_setup").frames[index];
    made.querySelector("svg").append(moving);
  });
  watch(model, ["_view"], () => (moving.innerHTML = model.get("_view").shapes[index]));
  return made;
}

export default {
  render({ model, el }) {
    const [origin, verdict, aside, working] = ["origin", "verdict", "aside", "working"].map((name) =>
      element("div", { className: `ks-${name}` }),
    );
    const root = element(
      "div",
      { className: "ks-widget ks-calculator" },
      origin,
      toolbar(model),
      element("div", { className: "ks-sliders" }, ...Object.entries(SLIDERS).map((entry) => slider(model, ...entry))),
      element("div", { className: "ks-result", role: "status" }, verdict, aside),
      picture(model, 0, "ks-charts"),
      picture(model, 1, "ks-unit"),
      element("details", { open: true }, element("summary", {}, "Why"), working),
    );
    watch(model, ["_setup"], () => {
      origin.textContent = model.get("_setup").origin;
      origin.hidden = !origin.textContent;
      root.style.setProperty("--ks-start", model.get("_setup").start_colour);
    });
    watch(model, ["_view"], () => {
      const view = model.get("_view");
      verdict.textContent = view.verdict;
      aside.textContent = view.aside;
      working.innerHTML = view.working; // Python has escaped it
      root.style.setProperty("--ks-limiter", view.colour);
    });
    origin.classList.add("tex2jax_ignore", "mathjax_ignore");
    // JupyterLab would take plain keys, such as the arrows, for the notebook.
    root.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey || event.key === "Enter")) event.stopPropagation();
    });
    root.dataset.lmSuppressShortcuts = "true";
    addTooltip(root);
    el.append(root);
  },
};
