
// The map: domains within domains, their nodes, and a cell for each GPU.

const MOST_CELLS = 16;
const DENSE_FROM = 200; // Nodes. From here on they have no names.
const WIDE_FROM = 33; // Nodes in one domain.

// What the choice of a job marks on the map.
function marksOf(view) {
  const { job, holder, report } = view;
  const marks = { own: new Set(), near: new Set(), holders: new Map(), miss: null, places: new Map() };
  for (const other of report.queue) {
    if (other.state === "starting") continue;
    for (const name of other.nodes) {
      if (other === job || !marks.places.has(name)) marks.places.set(name, other.position);
    }
  }
  if (holder) {
    marks.holders.set(holder.id, null);
  } else if (job) {
    marks.own = new Set(job.nodes);
    marks.near = new Set(job.nearestMiss?.nodes);
    marks.miss = job.nearestMiss;
    for (const blocker of job.blockedBy) marks.holders.set(blocker.id, new Set(blocker.nodes));
  }
  return marks;
}

// The class of each cell. A node with many GPUs has fewer cells, but at least one for each state.
function cellsOf(node, view, marks) {
  const counts = { blocking: 0, used: node.usedGpus, aside: 0 };
  for (const { id, gpus } of node.running) {
    const where = marks.holders.get(id);
    const isMarked = where === null || where?.has(node.name);
    if (!isMarked && (!view.namespace || view.holders.get(id).namespace === view.namespace)) continue;
    const moved = Math.min(gpus, counts.used);
    counts[isMarked ? "blocking" : "aside"] += moved;
    counts.used -= moved;
  }
  for (const state of GPU_STATES.slice(1)) counts[state] = node[`${state}Gpus`];
  const scale = Math.min(MOST_CELLS / node.gpus, 1);
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${state} `.repeat(Math.max(Math.floor(count * scale), 1)))
    .join("");
}

function nodeView(node, view, marks, isDense) {
  const place = marks.places.get(node.name);
  const label = [
    `${node.name}: ${node.gpus > 0 ? `${node.gpus} ${node.model} GPUs; ${statesOf(node)}` : "no GPU"}`,
    place && `kept for job ${place}`,
    marks.near.has(node.name) && "in the nearest miss",
  ]
    .filter(Boolean)
    .join("; ");
  return h(
    "button",
    {
      key: node.name,
      class: `node${marks.own.has(node.name) ? " own" : ""}${marks.near.has(node.name) ? " near" : ""}`,
      "data-node": node.name,
      "data-cells": cellsOf(node, view, marks),
      "aria-label": label,
      "aria-current": node === view.node ? "true" : null,
      title: label,
      tabindex: node.name === marks.tabStop ? 0 : -1,
    },
    !isDense &&
      h(
        "span",
        { key: "name", class: "spread" },
        h("span", { class: "clip from-end" }, h("bdi", {}, shortName(node.name))),
        place ? h("span", { class: "place" }, place) : null,
      ),
    node.gpus > 0 ? h("span", { key: "cells", class: "cells" }) : !isDense && h("span", { key: "none", class: "quiet" }, "no GPU"),
  );
}

function groupBy(items, keyOfItem) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOfItem(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

// A level at which every node is alone, as with hosts, adds nothing to the map.
function levelsShown(report) {
  const levels = [...report.levels];
  const isAlone = () =>
    report.nodes.length > 1 &&
    new Set(report.nodes.map((node) => node.path.slice(0, levels.length).join("/"))).size === report.nodes.length;
  while (levels.length > 1 && isAlone()) levels.pop();
  return levels;
}

// `nodes` are all that count in the domains; `layout.drawn` has those that the search leaves.
function domainsView(nodes, depth, layout) {
  const { levels, view, marks, drawn, isDense } = layout;
  if (depth === levels.length) {
    const own = nodes.filter((node) => drawn.has(node));
    return h("div", { key: "nodes", class: "nodes" }, own.map((node) => nodeView(node, view, marks, isDense)));
  }
  const level = shortKey(levels[depth]);
  const groups = [...groupBy(nodes, (node) => node.path[depth])]
    .filter(([, inside]) => inside.some((node) => drawn.has(node)))
    .sort(([a], [b]) => (a === "") - (b === "") || inOrder(a, b));
  const domains = groups.map(([name, inside]) => {
    const sum = (key) => number(inside.reduce((total, node) => total + node[key], 0));
    const { miss } = marks;
    const isMiss = name !== "" && miss?.level === levels[depth] && miss.path === inside[0].path.slice(0, depth + 1).join("/");
    const models = [...new Set(inside.map((node) => node.model))].filter((model) => model && model !== "unknown");
    return h(
      "div",
      { key: name, class: `domain${isMiss ? " miss" : ""}${inside.length >= WIDE_FROM ? " wide" : ""}`, role: "group", "aria-label": `${level} ${name}` },
      h(
        "header",
        { class: "spread" },
        h(
          "h3",
          { class: "clip", title: `${levels[depth]} ${name}` },
          h("span", {}, name ? `${level} ` : `No ${level}`),
          name,
          depth + 1 === levels.length && !isDense && models.length > 0 && h("span", {}, ` · ${someOf(models, 2)}`),
        ),
        isMiss
          ? h("span", { class: "flag" }, `fits ${miss.fits} of ${miss.needs}`)
          : h("span", { class: "quiet" }, sum("gpus") !== "0" && `${sum("freeGpus")}/${sum("gpus")} free`),
      ),
      domainsView(inside, depth + 1, layout),
    );
  });
  return h("div", { key: "domains", class: `domains${depth + 1 === levels.length ? " leaves" : ""}` }, domains);
}

// Nodes with no GPU are shown only where they matter to the chosen job, or the search finds them.
function mapView(view) {
  const { report } = view;
  if (!report.total) return h("p", { class: "nothing" }, "The nodes and their GPUs are not known.");
  if (report.nodes.length === 0) return h("p", { class: "nothing" }, "The cluster has no nodes.");
  const marks = marksOf(view);
  const holds = (node) => node.running.some(({ id }) => marks.holders.has(id) && (marks.holders.get(id)?.has(node.name) ?? true));
  const isMarked = (node) => node === view.node || marks.own.has(node.name) || marks.near.has(node.name) || holds(node);
  const levelsOf = (node) => report.levels.filter((_, depth) => node.path[depth]).map(shortKey);
  const isFound = (node) => {
    const own = [node.name, node.path.join("/"), node.model, ...levelsOf(node)];
    return view.finds(...own) || node.running.some(({ id }) => view.findsJob(view.holders.get(id), ...own));
  };
  const found = new Set(view.words.length > 0 ? report.nodes.filter(isFound) : []);
  const nodes = report.nodes.filter((node) =>
    view.model ? node.model === view.model : node.gpus > 0 || report.total.gpus === 0 || found.has(node) || isMarked(node),
  );
  const drawn = new Set(found.size > 0 ? nodes.filter((node) => found.has(node) || isMarked(node)) : nodes);
  if (drawn.size === 0) return h("p", { class: "nothing" }, "No node matches.");
  marks.tabStop = (drawn.has(view.nodes.get(view.mapFocus)) ? view.nodes.get(view.mapFocus) : [...drawn][0]).name;
  const isDense = drawn.size >= DENSE_FROM;
  byId("map").classList.toggle("dense", isDense);
  return domainsView(nodes, 0, { levels: levelsShown(report), view, marks, drawn, isDense });
}

// The cells of 5,000 nodes would be 40,000 elements, so only the nodes in view have theirs.
const inView = new Set();
const painted = new WeakMap();
let watched = new Set();

function paint(button) {
  const { cells } = button.dataset;
  if (painted.get(button) === cells) return;
  painted.set(button, cells);
  const gpus = cells.split(" ").filter(Boolean);
  button.querySelector(".cells")?.replaceChildren(
    ...gpus.map((state) => Object.assign(document.createElement("i"), { className: `gpu ${state}` })),
  );
}

const sightings = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) inView.add(target);
      else inView.delete(target);
    }
    inView.forEach(paint);
  },
  { root: document, rootMargin: "400px", scrollMargin: "400px" },
);

function showMap(view) {
  show(byId("map"), mapView(view));
  const buttons = new Set(byId("map").querySelectorAll(".node"));
  for (const button of watched) {
    if (buttons.has(button)) continue;
    sightings.unobserve(button);
    inView.delete(button);
  }
  for (const button of buttons) {
    if (!watched.has(button)) sightings.observe(button);
  }
  watched = buttons;
  (buttons.size < DENSE_FROM ? buttons : inView).forEach(paint);
}

// Brings the first match of the first selector that has one into view. Unless `movesPage`, only the map scrolls.
function reveal(selectors, movesPage) {
  const map = byId("map");
  const target = selectors.map((selector) => map.querySelector(selector)).find(Boolean);
  if (movesPage) target?.scrollIntoView({ block: "center" });
  else scrollWithin(map, target);
}
