const PAUSE_MS = 60;
const KEYS = { ArrowDown: { step: 1 }, ArrowUp: { step: -1 }, ArrowRight: { turn: 1 }, ArrowLeft: { turn: -1 } };

function save(model, changes) {
  for (const [name, value] of Object.entries(changes)) model.set(name, value);
  model.save_changes();
}

/** Run `show` now, and whenever one of the traits changes. */
function follow(model, names, show) {
  for (const name of names) model.on(`change:${name}`, show);
  show();
}

function bind(model, name, control, property = "value") {
  control.addEventListener("input", () => save(model, { [name]: control[property] }));
  follow(model, [name], () => {
    if (control[property] !== model.get(name)) control[property] = model.get(name);
  });
  return control;
}

function filter(model, { name, label, everything, values }) {
  if (!values) return element("label", {}, bind(model, name, element("input", { type: "checkbox" }), "checked"), label);
  const options = [new Option(everything, ""), ...values.map((value) => new Option(value, value))];
  return bind(model, name, element("select", { ariaLabel: label }, ...options));
}

function filters(model) {
  const search = element("input", { type: "search", placeholder: "Search kernels", ariaLabel: "Search" });
  search.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") model.send(KEYS[event.key]);
  });
  return [bind(model, "search", search), ...model.get("_choices").filters.map((described) => filter(model, described))];
}

function pager(model) {
  const button = (text, ariaLabel, turn) => element("button", { ariaLabel, onclick: () => model.send({ turn }) }, text);
  const [back, on] = [button("‹", "Previous page", -1), button("›", "Next page", 1)];
  const status = element("span", { className: "ks-status" });
  follow(model, ["_view"], () => {
    const { rows, start, matching, total } = model.get("_view");
    const n = (number) => number.toLocaleString("en");
    status.textContent = matching ? `${n(start + 1)}–${n(start + rows.length)} of ${n(matching)}` : `0 of ${n(total)}`;
    back.disabled = start === 0;
    on.disabled = start + rows.length >= matching;
  });
  return element("span", { className: "ks-pager" }, status, back, on);
}

/** A click sorts, a second reverses, and a third goes back to the worst first. */
function heading(model, { name, label, tip, numeric }) {
  const onclick = () => {
    if (model.get("sort_by") !== name) save(model, { sort_by: name, descending: numeric });
    else if (model.get("descending") === numeric) save(model, { descending: !numeric });
    else save(model, { sort_by: "", descending: false });
  };
  const cell = element("th", { className: `ks-${numeric ? "number" : "text"}` }, element("button", { onclick }, label));
  Object.assign(cell.dataset, { column: name, tip });
  follow(model, ["sort_by", "descending"], () => {
    cell.ariaSort = model.get("sort_by") !== name ? "none" : model.get("descending") ? "descending" : "ascending";
  });
  return cell;
}

function tableRow(model, row, columns) {
  const cells = columns.map(({ name, numeric }, index) => {
    const cell = element("td", { className: `ks-${numeric ? "number" : "text"}` }, row.cells[index]);
    if (name === "target") cell.replaceChildren(...cell.textContent.split(/(?=:)/).map((part) => element("span", {}, part)));
    cell.dataset.column = name;
    if (Object.hasOwn(row.tones, name)) cell.classList.add(row.tones[name]);
    else cell.classList.toggle("ks-quiet", ["0", "–", "none"].includes(row.cells[index]));
    return cell;
  });
  cells[0].dataset.tip = row.tip;
  const made = element("tr", { onclick: () => model.send({ select: row.label }) }, ...cells);
  made.ariaSelected = String(row.label === model.get("_view").selected);
  for (const [name, value] of Object.entries(row.style)) made.style.setProperty(name, value);
  return made;
}

function table(model) {
  const { columns } = model.get("_choices");
  const head = element("thead", {}, element("tr", {}, ...columns.map((column) => heading(model, column))));
  const body = element("tbody");
  const made = element("table", { className: "ks-table", tabIndex: 0, ariaLabel: "Kernels" }, head, body);
  made.addEventListener("keydown", (event) => {
    if (!KEYS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    model.send(KEYS[event.key]);
  });
  follow(model, ["_view"], () => {
    const { rows } = model.get("_view");
    const none = element("tr", {}, element("td", { colSpan: columns.length }, "No kernel passes these filters."));
    body.replaceChildren(...(rows.length ? rows.map((row) => tableRow(model, row, columns)) : [none]));
  });
  return made;
}

function detail(model) {
  const tabs = model.get("_choices").tabs.map((tab) => {
    const button = element("button", { role: "tab", onclick: () => save(model, { tab }) }, tab);
    follow(model, ["tab"], () => (button.ariaSelected = String(model.get("tab") === tab)));
    return button;
  });
  const [summary, panel] = ["ks-summary", "ks-panel"].map((className) => element("div", { className }));
  const made = element("div", { className: "ks-detail" }, summary, element("div", { role: "tablist" }, ...tabs), panel);
  follow(model, ["_detail"], () => {
    // Python has escaped all text from files.
    summary.innerHTML = model.get("_detail").summary ?? "";
    panel.innerHTML = model.get("_detail").panel ?? "";
    made.hidden = !summary.innerHTML;
  });
  return made;
}

/** Ask for pictures when things settle, one request at a time, so that the table never waits in a queue. */
function requestPictures(model, root) {
  let timer;
  let [drawing, again] = [false, false];
  const ask = () => {
    again = drawing;
    if (!drawing) model.send({ draw: true });
    drawing = true;
  };
  for (const name of ["_view", "tab"]) {
    model.on(`change:${name}`, () => {
      root.ariaBusy = "true";
      clearTimeout(timer);
      timer = setTimeout(() => ((timer = undefined), ask()), PAUSE_MS);
    });
  }
  model.on("msg:custom", () => {
    drawing = false;
    if (again) ask();
    else if (!timer) root.ariaBusy = "false";
  });
  ask();
}

export default {
  render({ model, el }) {
    const overview = element("div", { className: "ks-overview" });
    follow(model, ["_overview"], () => (overview.innerHTML = model.get("_overview")));
    const toolbar = element("div", { className: "ks-toolbar" }, ...filters(model), pager(model));
    const root = element("div", { className: "ks-widget ks-explorer" }, toolbar, table(model), detail(model), overview);
    root.classList.add(model.get("_choices").kind, "mathjax_ignore");
    root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
    addTooltip(root);
    requestPictures(model, root);
    el.append(root);
  },
};
