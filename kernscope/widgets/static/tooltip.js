/** Make an element. Children that are strings stay text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Show the data-tip of whatever the pointer is on, inside `root`. */
function addTooltip(root) {
  const tip = element("div", { className: "ks-tip", hidden: true });
  root.append(tip);
  root.addEventListener("pointermove", (event) => {
    const text = event.target.closest("[data-tip]")?.dataset.tip;
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    const box = root.getBoundingClientRect();
    const x = Math.min(event.clientX - box.left + 12, box.width - tip.offsetWidth - 4);
    const below = event.clientY - box.top + 18;
    tip.style.left = `${Math.max(x, 0)}px`;
    tip.style.top = `${below + tip.offsetHeight < box.height ? below : below - tip.offsetHeight - 28}px`;
  });
  for (const name of ["pointerleave", "keydown"]) root.addEventListener(name, () => (tip.hidden = true));
}
