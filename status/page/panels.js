
// The summary, the queue, and the details of what was chosen.

const MOST_ROWS = 30;

const namesOf = (job) => [`${job.namespace}/${nameOf(job)}`, `${job.namespace}/${job.job}`, job.cluster];
const whereabouts = (job) => `${kindOf(job)}${job.namespace ? ` in ${job.namespace}` : ""}`;

function headline(view) {
  const { report, jobs } = view;
  const { total } = report;
  if (report.problem && !report.configuration) return "The cluster cannot be read.";
  if (!report.configuration) return "Reading the cluster…";
  const starting = jobs.filter((job) => job.state === "starting").length;
  const waiting = jobs.length - starting;
  const queue =
    (waiting === 0 ? "No job waits" : `${counted(waiting, "job")} ${waiting === 1 ? "waits" : "wait"}`) +
    (view.model ? ` for ${view.model}` : "") +
    (view.namespace ? ` in ${view.namespace}.` : ".");
  if (!total) return queue;
  if (total.nodes === 0) return `The cluster is empty: it has no nodes. ${queue}`;
  if (total.gpus === 0) return `No node has a GPU. ${queue}`;
  const counts = view.model ? report.models.find((model) => model.model === view.model) : total;
  if (!counts) return `No node has ${view.model}. ${queue}`;
  const gpus = `${number(counts.gpus)}${counts === total ? "" : ` ${view.model}`} GPUs`;
  return `${number(counts.idleGpus)} of ${gpus} ${counts.idleGpus === 1 ? "is" : "are"} idle. ${queue}`;
}

// Why idle GPUs do not let the first job start.
function answerView(view) {
  const job = view.jobs.find((one) => one.idleGpus.length > 0);
  if (!job) return null;
  const usable = job.idleGpus.find((some) => some.reason === "usable")?.gpus ?? 0;
  return h(
    "p",
    {},
    "Why? ",
    h("button", { class: "link", "data-job": job.id }, nameOf(job)),
    ` needs ${job.needs}, and ${usable === 0 ? "none" : `only ${number(usable)}`} of the idle GPUs would do.`,
  );
}

function modelView(model, view) {
  const level = view.report.levels.at(-1);
  const { largestGang } = model;
  const within = level && largestGang[level] > 0 ? level : "cluster";
  const largest =
    largestGang[within] > 0
      ? `${number(largestGang[within])} ${within === "cluster" ? "on whole nodes" : `in a ${shortKey(level)}`}`
      : `${largestGang.node} on a node`;
  const states = GPU_STATES.filter((state) => model[`${state}Gpus`] > 0);
  const idle = states.filter((state) => !["used", "free"].includes(state)).map((state) => `${number(model[`${state}Gpus`])} ${state}`);
  return h(
    "button",
    { key: model.model, class: "model", "data-model": model.model, "aria-pressed": String(model.model === view.model), title: statesOf(model) },
    h(
      "span",
      { class: "spread" },
      h("b", { class: "clip" }, model.model),
      h("span", { class: "quiet" }, `${number(model.freeGpus)} of ${number(model.gpus)} free`),
    ),
    h(
      "span",
      { class: "bar", role: "img", "aria-label": statesOf(model) },
      states.map((state) => h("i", { key: state, class: `gpu ${state}`, share: model[`${state}Gpus`] })),
    ),
    h("span", { key: "idle", class: "quiet" }, idle.join(", ") || "Every idle GPU is free"),
    h("span", { class: "quiet clip" }, largestGang.node === 0 ? "Nothing fits now" : `Fits now: ${largest}`),
  );
}

function summaryView(view) {
  return [
    h(
      "div",
      { class: "headline" },
      h("h1", {}, headline(view).split(/(?<=\.) /).map((text) => [h("span", {}, text), " "])),
      answerView(view),
      tenantsView(view),
    ),
    h("div", { class: "models" }, view.report.models.map((model) => modelView(model, view))),
  ];
}

function tenantsView(view) {
  const tenants = view.report.tenants.filter((tenant) => view.finds(tenant.name));
  if (view.report.tenants.length < 2 && view.report.tenants.every((tenant) => tenant.maxGpus === null)) return null;
  const row = (tag, key, cells) => h("tr", { key }, cells.map((cell) => h(tag, {}, cell)));
  const rowOf = (tenant) =>
    row("td", tenant.name, [
      tenant.name,
      percent(tenant.share),
      percent(tenant.usage),
      number(tenant.gpus) + (tenant.maxGpus === null ? "" : ` of at most ${number(tenant.maxGpus)}`),
      number(tenant.waitingGpus),
    ]);
  const over = view.report.tenants.filter((tenant) => tenant.usage > tenant.share).length;
  return h(
    "details",
    { key: "tenants", class: "tenants" },
    h("summary", {}, `${counted(view.report.tenants.length, "tenant")}, ${number(over)} beyond their share`),
    h("table", {}, h("thead", {}, row("th", "", ["Tenant", "Share", "Usage", "GPUs", "Waiting GPUs"])), h("tbody", {}, tenants.map(rowOf))),
  );
}

function jobView(job, view, tabStop, names) {
  const { report } = view;
  const guess = job.startsAround ? `guess: ${clock(job.startsAround, report)}` : "";
  const start = job.startsBy && job.state !== "starting" ? `by ${clock(job.startsBy, report)}` : guess;
  return h(
    "button",
    { key: job.id, class: "job", "data-job": job.id, "aria-current": job === view.job ? "true" : null, tabindex: job === tabStop ? 0 : -1 },
    h("span", { class: "place" }, job.position ?? "–"),
    h(
      "span",
      { class: "spread" },
      h("b", { class: "clip", title: nameOf(job) }, names.get(nameOf(job))),
      h("small", { class: "quiet", title: "Waited" }, duration(job.waitedSeconds)),
    ),
    h("small", { class: "quiet clip" }, [job.namespace, job.needs].filter(Boolean).join(" · ")),
    h("span", { class: "spread wrap" }, h("span", { class: `pill clip ${job.state}` }, briefReason(job)), h("small", {}, start)),
  );
}

function queueView(view) {
  const { found, report } = view;
  const running =
    view.running.length > 0 &&
    h("div", { key: "running", class: "detail" }, part("Running", listView(view.running, (job) => rowView(job, view, counted(job.gpus, "GPU"), ending(job, report)))));
  if (found.length === 0 && running) return running;
  if (found.length === 0) {
    const nothing = report.configuration ? "No job waits." : "The queue is not known.";
    return h("p", { class: "nothing" }, report.queue.length === 0 ? nothing : "No job matches.");
  }
  const rows = found.slice(0, Math.max(view.rows, found.indexOf(view.job) + 1));
  const tabStop = rows.includes(view.job) ? view.job : rows[0];
  const names = shortenedNames(report.queue);
  return [
    rows.map((job) => jobView(job, view, tabStop, names)),
    rows.length < found.length &&
      h("button", { key: "", class: "more link", "data-more": rows.length, tabindex: -1 }, `Show more of the ${number(found.length)}`),
    running,
  ];
}

const part = (title, ...children) => h("section", { key: title }, h("h3", {}, title), children);

const factsView = (facts) =>
  h(
    "dl",
    { class: "facts" },
    facts.filter(([, value]) => value !== "").map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]),
  );

const listView = (items, viewOf) =>
  h(
    "ul",
    {},
    items.slice(0, MOST_ROWS).map((item) => h("li", { key: item.id ?? item.name }, viewOf(item))),
    items.length > MOST_ROWS && h("li", { key: "", class: "quiet" }, `and ${number(items.length - MOST_ROWS)} more`),
  );

// It leads to the job, where the report has more on that.
function rowView(job, view, aside, line, ...rest) {
  const target = view.queue.has(job.id) && job.state !== "running" && job.state !== undefined ? "data-job" : "data-holder";
  const leads = target === "data-job" || view.holders.has(job.id);
  return h(
    leads ? "button" : "div",
    { class: "row", [target]: leads ? job.id : null },
    h("span", { class: "spread" }, h("b", { class: "clip" }, nameOf(job)), h("small", { class: "quiet" }, aside)),
    h("small", { class: "quiet" }, `${whereabouts(job)} · ${line}`),
    rest,
  );
}

// Each has a bar as long as it may still take.
function blockersView(job, view) {
  const left = (blocker) => (blocker.ends === "limit" && blocker.endsBy ? secondsUntil(blocker.endsBy, view.report) : null);
  const longest = job.blockedBy.reduce((most, blocker) => Math.max(most, left(blocker)), 1);
  return listView(job.blockedBy, (blocker) => {
    const isOpen = left(blocker) === null && blocker.ends !== "eviction";
    const nodes = blocker.nodes.length === 1 ? blocker.nodes[0] : counted(blocker.nodes.length, "node");
    return rowView(
      blocker,
      view,
      blocker.gpus > 0 ? `${counted(blocker.gpus, "GPU")}` : `on ${nodes}`,
      ending(blocker, view.report),
      h("span", { class: "track" }, h("i", { class: isOpen ? "open" : null, share: isOpen ? 1 : left(blocker) / longest })),
    );
  });
}

function missView(miss) {
  const message = miss.level ? miss.message.replace(miss.level, () => shortKey(miss.level)) : miss.message;
  const canShow = miss.path !== "" || miss.nodes.length > 0;
  return h("p", {}, `${sentence(message)} `, canShow && h("button", { class: "link", "data-reveal": "" }, "Show on the map"));
}

function idleView(job) {
  const idle = job.idleGpus.reduce((sum, some) => sum + some.gpus, 0);
  return part(
    `Of the ${counted(idle, "idle GPU")}`,
    h(
      "ul",
      { class: "idle" },
      job.idleGpus.map((some) => h("li", { key: some.reason, class: some.reason }, h("b", {}, number(some.gpus)), h("span", {}, some.message))),
    ),
  );
}

// Only names that mean nothing to a shell go into a command.
function commandView(job) {
  const target = job.cluster && !job.group ? job.job : `pod/${job.pod}`;
  if (![job.namespace, ...target.split("/")].every((name) => /^[a-z0-9][a-z0-9.-]*$/.test(name))) return null;
  return h("code", { class: "command" }, `kubectl rayberth explain -n ${job.namespace} ${target}`);
}

function jobDetails(job, view) {
  const [start, terms] = latestStart(job, view.report);
  const place = job.position ? ` · number ${number(job.position)} in the queue` : "";
  return [
    h("header", {}, h("p", { class: "quiet" }, whereabouts(job) + place), h("h2", {}, nameOf(job))),
    h("p", { key: "start", class: "start" }, h("b", {}, start), terms),
    job.state !== "starting" &&
      part(
        "Why it waits",
        h("p", {}, sentence(job.message)),
        job.behindForUsage && h("p", {}, `Others are ahead because its tenant, ${job.tenant}, uses more than its share.`),
        job.nodes.length > 0 && h("p", {}, `It ${job.state === "evicting" ? "evicts pods on" : "reserves"} ${someOf(job.nodes, 4)}.`),
      ),
    job.blockedBy.length > 0 && part("In its way", blockersView(job, view)),
    job.nearestMiss && part("Nearest miss", missView(job.nearestMiss)),
    job.idleGpus.length > 0 && idleView(job),
    part(
      "The job",
      factsView([
        ["Needs", job.needs],
        ["Pods", number(job.pods)],
        ["RayCluster", job.cluster],
        ["Group", job.group],
        ["Waited", duration(job.waitedSeconds)],
        ["Limit", job.limitSeconds ? duration(job.limitSeconds) : "none declared"],
        ["Expected", job.expectedSeconds ? `${duration(job.expectedSeconds)}, by past runs` : ""],
        ["Priority", number(job.priority)],
        ["Tenant", job.tenant],
      ]),
    ),
    commandView(job),
  ];
}

const waitersView = (title, jobs, view) =>
  jobs.length > 0 && part(title, listView(jobs, (job) => rowView(job, view, `number ${job.position}`, job.needs)));

function nodeDetails(node, view) {
  const { report } = view;
  return [
    h("header", {}, h("p", { class: "quiet" }, "Node"), h("h2", {}, node.name)),
    factsView([
      ["GPUs", node.gpus > 0 ? `${node.gpus} ${node.model}: ${statesOf(node)}` : "none"],
      ...report.levels.map((level, depth) => [shortKey(level), node.path[depth]]),
      ["Leaving", node.leaving],
      ["Closed", node.cordoned ? "cordoned, or not ready" : ""],
      ...report.nodeNotices
        .filter((notice) => notice.node === node.name)
        .map((notice) => [notice.state === "maintenance" ? "Maintenance" : "Health", `It ${notice.message}`]),
    ]),
    waitersView("Kept for", report.queue.filter((job) => job.nodes.includes(node.name)), view),
    node.running.length > 0 &&
      part(
        "On its GPUs",
        listView(node.running, ({ id, gpus }) => {
          const holder = view.holders.get(id);
          return rowView(holder, view, counted(gpus, "GPU"), ending(holder, report));
        }),
      ),
  ];
}

function holderDetails(holder, view) {
  const { report } = view;
  const nodes = report.nodes.filter((node) => node.running.some(({ id }) => id === holder.id));
  const isBlocked = (job) => job.blockedBy.some(({ id, state }) => id === holder.id && ["running", "terminating"].includes(state));
  return [
    h("header", {}, h("p", { class: "quiet" }, `${whereabouts(holder)} · running`), h("h2", {}, nameOf(holder))),
    h("p", { key: "start", class: "start" }, h("b", {}, sentence(`it ${ending(holder, report)}`).slice(0, -1))),
    factsView([
      ["GPUs", number(holder.gpus)],
      ["Nodes", someOf(nodes.map((node) => node.name), 8)],
      ["RayCluster", holder.cluster],
    ]),
    waitersView("It is in the way of", report.queue.filter(isBlocked), view),
  ];
}

function detailView(view) {
  const { job, node, holder } = view;
  const back = job && h("button", { key: "back", class: "link", "data-back": "" }, `← Back to ${nameOf(job)}`);
  if (holder) return [back, holderDetails(holder, view)];
  if (node) return [back, nodeDetails(node, view)];
  if (job) return jobDetails(job, view);
  const hint = view.report.total?.nodes > 0 ? "Choose a job or a node to see more." : "";
  return h("p", { class: "nothing" }, view.hasLeft ? "The job that you chose has left the queue." : hint);
}
