
// What the reader has chosen, their input, and live updates.

const PAGE_OF_ROWS = 100;
const POLL_MILLISECONDS = 1000;

const settings = JSON.parse(byId("settings").textContent);
let report = JSON.parse(byId("report").textContent);
let isCutOff = false; // From the server of a live page.

// These are also in the address, so that a view can be reloaded or passed on.
const NO_CHOICE = { search: "", namespace: settings.namespace, model: "", job: "", node: "", holder: "" };
const choice = { ...NO_CHOICE };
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
  // A job's pods are named after it, or after its RayCluster.
  const findsJob = (job, ...more) => {
    const pods = words.filter((word) => [nameOf(job), job.cluster].some((name) => name && word.startsWith(`${name}-`)));
    return finds(...namesOf(job), ...more, ...pods);
  };
  const found = jobs.filter((job) => findsJob(job, job.group, job.pod, job.needs));
  const running = report.running.filter((job) => words.length > 0 && (!namespace || job.namespace === namespace) && findsJob(job));
  const job = choice.job ? queue.get(choice.job) : (found.find((one) => one.state !== "starting") ?? found[0]);
  // The ID of a worker group in the queue begins with that of its job.
  const started = !job && choice.job && report.running.find(({ id }) => choice.job === id || choice.job.startsWith(`${id}/`) || choice.job.startsWith(`${id} `));
  return {
    report, namespace, model, words, finds, findsJob, queue, holders, nodes, jobs, found, running, job, rows, mapFocus,
    node: nodes.get(choice.node),
    holder: holders.get(choice.holder) ?? (choice.node ? undefined : started || (job || choice.job ? undefined : running[0])),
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
    // With no button in it, it could not be scrolled by keyboard.
    byId("detail").tabIndex = byId("detail").querySelector("button") ? -1 : 0;
    show(byId("marked"), view.holder ? "This job's" : "In its way");
    showMap(view);
    show(byId("footer"), footerView());
  });
}

// A run of like steps, such as the letters of a search, is one step for Back.
function choose(changes, run = null) {
  Object.assign(choice, changes);
  render();
  const address = `#${new URLSearchParams(Object.entries(choice).filter(([name, value]) => value !== NO_CHOICE[name]))}`;
  if (address === (location.hash || "#")) return;
  history[run !== null && history.state === run ? "replaceState" : "pushState"](run, "", address);
}

const MARKED = ['.node[aria-current="true"]', ".node.own", ".domain.miss", ".node.near", '[data-cells*="blocking"]'];

// On a narrow screen the details are out of sight, and a tap would seem to do nothing.
function inspect(changes, movesPage, run) {
  choose(changes, run);
  showChosen(movesPage);
}

function showChosen(movesPage) {
  byId("detail").scrollTop = 0;
  scrollWithin(byId("queue"), byId("queue").querySelector('[aria-current="true"]'));
  reveal(MARKED, false);
  const { top } = byId("detail").getBoundingClientRect();
  if (movesPage && (top < 0 || top > innerHeight * 0.6)) byId("detail").parentNode.scrollIntoView();
}

function followAddress() {
  Object.assign(choice, NO_CHOICE);
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    if (Object.hasOwn(choice, name)) choice[name] = value;
  }
  byId("search").value = choice.search;
  render();
  showChosen(Boolean(choice.job || choice.node || choice.holder));
}
addEventListener("hashchange", followAddress);

function filter(changes, run) {
  rows = PAGE_OF_ROWS;
  choose({ ...changes, job: "", node: "", holder: "" }, run);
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
    const first = Number(data.more);
    rows = first + PAGE_OF_ROWS;
    render();
    byId("queue").querySelectorAll(".job")[first].focus();
  }
});

function moveFocus(event) {
  const next = neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  if ("job" in next.dataset) inspect({ job: next.dataset.job, node: "", holder: "" }, false, "arrows");
  if (!("node" in next.dataset)) return;
  mapFocus = next.dataset.node;
  moveTabStop(byId("map"), next);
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
  typing = setTimeout(() => filter({ search: byId("search").value }, "typing"), 80);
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

followAddress();
if (settings.revision !== "") follow();
