"use strict";

// Views are plain descriptions of elements, and show() changes only what differs from the last one. So a live
// update leaves focus and scroll positions alone. Strings only ever become text nodes and attribute values.

const byId = (id) => document.getElementById(id);

// `key` tells an element from its siblings, and `share` sets the CSS variable of that name. Children can be
// nested in lists, and those that are absent, false or empty are left out.
function h(tag, attributes, ...children) {
  return { tag, attributes, children: viewsOf(children) };
}

function viewsOf(children) {
  return children.flat(Infinity).filter((child) => ![undefined, null, false, ""].includes(child));
}

const shown = new WeakMap(); // An element's last view.

function setAttributes(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (value === before[name] || name === "key") continue;
    if (name === "share") element.style.setProperty("--share", value);
    else if (value === undefined || value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

function update(node, view) {
  if (typeof view !== "object") {
    if (node.data !== String(view)) node.data = view;
    return;
  }
  const before = shown.get(node) ?? { attributes: {}, children: [] };
  setAttributes(node, before.attributes, view.attributes);
  if (before.children.length > 0 || view.children.length > 0) show(node, view.children);
  shown.set(node, view);
}

const keyOf = (view) => (typeof view === "object" ? `${view.tag} ${view.attributes.key ?? ""}` : "");

function show(parent, ...children) {
  const spare = new Map();
  for (let node = parent.lastChild; node !== null; node = node.previousSibling) {
    const key = keyOf(shown.get(node) ?? "");
    if (!spare.has(key)) spare.set(key, []);
    spare.get(key).push(node);
  }
  const nodes = viewsOf(children).map((view) => {
    const node =
      spare.get(keyOf(view))?.pop() ??
      (typeof view === "object" ? document.createElement(view.tag) : document.createTextNode(""));
    update(node, view);
    return node;
  });
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// An element that moves among its siblings loses the focus.
function keepingFocus(change) {
  const focused = document.activeElement;
  const panel = focused.closest(".scroll");
  change();
  if (document.activeElement === focused) return;
  const heir = focused.isConnected ? focused : (panel?.querySelector('[tabindex="0"]') ?? panel);
  heir?.focus({ preventScroll: true });
}

// Only the panel scrolls, and not the page.
function scrollWithin(panel, target) {
  if (!target) return;
  const [frame, box] = [panel.getBoundingClientRect(), target.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom) panel.scrollTop += box.top - frame.top - frame.height / 4;
}

// Without showing the whole panel again.
function moveTabStop(panel, button) {
  for (const one of [panel.querySelector('[tabindex="0"]'), button].filter(Boolean)) {
    const view = shown.get(one);
    update(one, { ...view, attributes: { ...view.attributes, tabindex: one === button ? 0 : -1 } });
  }
}

// A list or the map is one stop for the Tab key, and the arrow keys move within it.
function neighbour(button, key) {
  const all = [...button.closest("[data-roving]").querySelectorAll("button")];
  const index = all.indexOf(button);
  if (key === "Home") return all[0];
  if (key === "End") return all.at(-1);
  if (key === "ArrowLeft") return all[index - 1];
  if (key === "ArrowRight") return all[index + 1];
  if (key !== "ArrowUp" && key !== "ArrowDown") return undefined;

  const reach = 600;
  const direction = key === "ArrowDown" ? 1 : -1;
  const from = button.getBoundingClientRect();
  let best;
  let least = Infinity;
  for (const other of all.slice(Math.max(index - reach, 0), index + reach)) {
    const to = other.getBoundingClientRect();
    const ahead = (to.top - from.top) * direction;
    const distance = ahead + 2 * Math.abs(to.left - from.left);
    if (ahead > 1 && distance < least) [best, least] = [other, distance];
  }
  return best;
}
