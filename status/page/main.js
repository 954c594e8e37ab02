
// What the reader has chosen, their input, and live updates.

const PAGE_OF_ROWS = 100;
const POLL_MILLISECONDS = 1000;

const settings = JSON.parse(byId("settings").textContent);
let report = JSON.parse(byId("report").textContent);
let isCutOff = false; // From the server of a live page.

// These are also in the address, so that a view can be reloaded or passed on.
const choice = { search: "", namespace: settings.namespace, model: "", job: "", node: "", holder: "" };
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
  if (Object.hasOwn(choice, name)) choice[name] = value;
}
let rows = PAGE_OF_ROWS;
let mapFocus = "";

// The report as the choices show it. Until the reader chooses a job, it is the first that has to wait.
function currentView() {
  const { namespace, model } = choice;
  const words = choice.search.toLowerCase().split(/\s+/).filter(Boolean);
  const finds = (...names) => {
    const text = names.join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const queue = new Map(report.queue.map((job) => [job.id, job]));
  const holders = new Map(report.running.map((job) => [job.id, job]));
  const nodes = new Map(report.nodes.map((node) => [node.name, node]));
  const jobs = report.queue.filter((job) => (!namespace || job.namespace === namespace) && (!model || job.models.includes(model)));
  const found = jobs.filter((job) => finds(...namesOf(job), job.group, job.pod, job.needs));
  const job = choice.job ? queue.get(choice.job) : (found.find((one) => one.state !== "starting") ?? found[0]);
  return {
    report, namespace, model, words, finds, queue, holders, nodes, jobs, found, job, rows, mapFocus,
    node: nodes.get(choice.node),
    holder: holders.get(choice.holder),
    hasLeft: choice.job !== "" && !job,
  };
}

function showOptions(id, all, values) {
  const names = [...new Set([...values, choice[id]])].filter(Boolean).sort(inOrder);
  show(byId(id), h("option", { value: "" }, all), names.map((name) => h("option", { key: name, value: name }, name)));
  if (byId(id).value !== choice[id]) byId(id).value = choice[id];
}

// Several fold into one line.
function linesView(noun, lines) {
  if (lines.length < 2) return lines.length === 1 && h("p", { class: "notice" }, lines[0]);
  const all = lines.map((line) => h("p", {}, line));
  return h("details", { key: noun, class: "notice" }, h("summary", {}, `${lines.length} ${noun} need a look`), all);
}

function nodeNoticesView() {
  const byNode = new Map();
  for (const { node, message } of report.nodeNotices) byNode.set(node, [...(byNode.get(node) ?? []), message]);
  return linesView("nodes", [...byNode].map(([node, messages]) => `Node ${node} ${messages.join("; it ")}.`));
}

function jobNoticesView() {
  const title = (job) => [nameOf(job), job.namespace].filter(Boolean).join(" in ");
  const lines = [
    ...report.notices.map((notice) => `${title(notice)} ${notice.message}.`),
    ...report.queue
      .filter((job) => job.wouldEvict.length > 0)
      .map((job) => `${title(job)} would evict ${job.wouldEvict.map(title).join(", ")}, but eviction.mode is report.`),
  ];
  return linesView("jobs", lines);
}

function noticesView() {
  const stale = report.configuration ? ` What you see is as of ${FULL_TIME.format(new Date(report.time))}.` : "";
  const grave = (text) => h("p", { class: "notice grave" }, text + stale);
  return [
    isCutOff && grave("This page cannot reach its server; is rayberth status --serve still running?"),
    !isCutOff && report.problem !== "" && grave(`The cluster is unreachable. ${sentence(report.problem)} Trying again.`),
    report.missing.length > 0 && h("p", { class: "notice" }, report.missing.map(sentence).join(" ")),
    report.extenderProblem !== "" && h("p", { class: "notice grave" }, sentence(report.extenderProblem)),
    jobNoticesView(),
    nodeNoticesView(),
  ];
}

function originView() {
  const isLost = isCutOff || report.problem !== "";
  return [
    settings.revision === ""
      ? h("span", { class: "pill" }, "Snapshot")
      : h("span", { class: `pill ${isLost ? "lost" : "live"}` }, isLost ? "Out of date" : "Live"),
    h("span", { class: "clip" }, `${FULL_TIME.format(new Date(report.time))} · ${report.source}`),
  ];
}

function footerView() {
  const others = report.podsOfOtherSchedulers;
  return [
    report.configuration && `Configuration: ${report.configuration}.`,
    report.historyProblem && ` ${sentence(report.historyProblem)}`,
    others > 0 && ` Other schedulers have ${counted(others, "pending GPU pod")} outside this queue.`,
  ];
}

function render() {
  const view = currentView();
  keepingFocus(() => {
    show(byId("origin"), originView());
    showOptions("namespace", "All namespaces", [...report.queue, ...report.running].map((job) => job.namespace));
    showOptions("model", "All GPU models", report.models.map((model) => model.model));
    show(byId("notices"), noticesView());
    show(byId("summary"), summaryView(view));
    const all = counted(report.queue.length, "job");
    show(byId("queue-count"), view.found.length < report.queue.length ? `${number(view.found.length)} of ${all}` : all);
    show(byId("queue"), queueView(view));
    show(byId("detail"), detailView(view));
    show(byId("marked"), view.holder ? "This job's" : "In its way");
    showMap(view);
    show(byId("footer"), footerView());
  });
}

function choose(changes) {
  Object.assign(choice, changes);
  render();
  const isWorthKeeping = ([name, value]) => value !== (name === "namespace" ? settings.namespace : "");
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(choice).filter(isWorthKeeping))}`);
}

const MARKED = [".node.own", ".domain.miss", ".node.near", '[data-cells*="blocking"]'];

// On a narrow screen the details are out of sight, and a tap would seem to do nothing.
function inspect(changes, movesPage) {
  choose(changes);
  byId("detail").scrollTop = 0;
  if (!changes.node) reveal(MARKED, false);
  const { top } = byId("detail").getBoundingClientRect();
  if (movesPage && (top < 0 || top > innerHeight * 0.6)) byId("detail").parentNode.scrollIntoView();
}

function filter(changes) {
  rows = PAGE_OF_ROWS;
  choose({ ...changes, job: "", node: "", holder: "" });
  reveal(MARKED, false);
}

document.addEventListener("click", (event) => {
  const data = event.target.closest("button")?.dataset ?? {};
  if ("job" in data) inspect({ job: data.job, node: "", holder: "" }, true);
  else if ("holder" in data) inspect({ holder: data.holder }, true);
  else if ("back" in data) inspect({ node: "", holder: "" }, false);
  else if ("model" in data) filter({ model: data.model === choice.model ? "" : data.model });
  else if ("reveal" in data) reveal([".domain.miss", ".node.near"], true);
  else if ("node" in data) {
    mapFocus = data.node;
    inspect({ node: data.node, holder: "" }, true);
  } else if ("more" in data) {
    rows = Number(data.more) + PAGE_OF_ROWS;
    render();
  }
});

function moveFocus(event) {
  const next = neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  if ("job" in next.dataset) inspect({ job: next.dataset.job, node: "", holder: "" }, false);
  if ("node" in next.dataset) mapFocus = next.dataset.node;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  } else if (event.key === "Escape" && event.target !== byId("search")) {
    inspect({ node: "", holder: "" }, false);
  } else if (event.target.matches("[data-roving] button")) {
    moveFocus(event);
  }
});

// Typing is not held up by the map of a large cluster.
let typing;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => filter({ search: byId("search").value }), 80);
});
for (const id of ["namespace", "model"]) byId(id).addEventListener("change", () => filter({ [id]: byId(id).value }));

async function fetchText(path) {
  const response = await fetch(path, { cache: "no-store", signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.text();
}

// Says whether there is anything new to show.
async function poll() {
  const wasCutOff = isCutOff;
  try {
    const revision = (await fetchText("revision")).trim();
    const isNew = revision !== settings.revision;
    if (isNew) report = JSON.parse(await fetchText("status.json"));
    settings.revision = revision;
    isCutOff = false;
    return isNew || wasCutOff;
  } catch {
    isCutOff = true;
    return !wasCutOff;
  }
}

// The server works only while somebody asks, so a hidden page does not.
async function follow() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (!document.hidden && (await poll())) render();
  }
}

byId("search").value = choice.search;
render();
reveal(MARKED, false);
if (settings.revision !== "") follow();
