
// A report's values in words.

const number = new Intl.NumberFormat("en").format;
const percent = new Intl.NumberFormat("en", { style: "percent" }).format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
const shortKey = (key) => key.slice(key.lastIndexOf("/") + 1);
const nameOf = (job) => job.job.slice(job.job.indexOf("/") + 1);
// Long names, by the whole name, without most of the start that they share with another.
function shortenedNames(jobs) {
  const [longest, kept] = [18, 6];
  const names = [...new Set(jobs.map(nameOf))].sort();
  const shared = (a, b = "") => [...a, ""].findIndex((letter, i) => letter !== b[i]);
  return new Map(
    names.map((name, i) => {
      const cut = Math.min(Math.max(shared(name, names[i - 1]), shared(name, names[i + 1])) - kept, name.length - longest);
      return [name, cut > 1 ? `…${name.slice(cut)}` : name];
    }),
  );
}
// A cloud's node names are alike at the start, and after the first dot.
const shortName = (name) => {
  const host = /^[\d.]+$/.test(name) ? name : name.split(".")[0];
  return host.length > 11 ? `…${host.slice(-9)}` : host;
};
const someOf = (names, most) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${number(names.length - most)} more` : "");

const KINDS = new Map(
  ["RayJob", "RayService", "RayCluster", "ResourceClaim", "JobSet", "LeaderWorkerSet", "StatefulSet", "PyTorchJob"].map(
    (kind) => [kind.toLowerCase(), kind],
  ),
);
const kindOf = (job) => {
  const kind = job.job.split("/")[0];
  return KINDS.get(kind) ?? kind.charAt(0).toUpperCase() + kind.slice(1);
};

const GPU_STATES = ["used", "reserved", "free", "leaving", "cordoned", "unhealthy"];
const statesOf = (counts) =>
  GPU_STATES.filter((state) => counts[`${state}Gpus`] > 0)
    .map((state) => `${number(counts[`${state}Gpus`])} ${state}`)
    .join(", ");

function duration(seconds) {
  const two = (large, unit, small, next) =>
    Math.floor(large) + unit + (small >= 1 ? ` ${Math.floor(small)}${next}` : "");
  if (seconds < 60) return `${Math.max(Math.floor(seconds), 0)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86400) return two(seconds / 3600, "h", (seconds % 3600) / 60, "m");
  return two(seconds / 86400, "d", (seconds % 86400) / 3600, "h");
}

const secondsUntil = (time, report) => (Date.parse(time) - Date.parse(report.time)) / 1000;

const TIME = new Intl.DateTimeFormat([], { hour: "numeric", minute: "2-digit" });
const DAY_AND_TIME = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const WEEKDAY_AND_TIME = new Intl.DateTimeFormat([], { weekday: "short", hour: "numeric", minute: "2-digit" });
const FULL_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "long" });

// In the reader's time zone, with the day unless it is the report's.
function clock(time, report) {
  const date = new Date(time);
  if (date.toDateString() === new Date(report.time).toDateString()) return TIME.format(date);
  return (secondsUntil(time, report) < 6 * 86400 ? WEEKDAY_AND_TIME : DAY_AND_TIME).format(date);
}

const BRIEF_REASONS = {
  no_room: "No room",
  no_domain_has_room: "No room",
  kept_for_gang: "Room is reserved",
  behind_reservation: "Room is reserved",
  larger_than_any_domain: "Can never fit",
  cordoned: "Waits for a cordoned node",
  members_missing: "Pods are missing",
  domain_full: "Its domain is full",
  max_gpus: "Its tenant is at maxGpus",
};

function briefReason(job) {
  if (job.state === "starting") return "Starts now";
  if (job.state === "reserving") return `Reserves ${counted(job.nodes.length, "node")}`;
  if (job.state === "evicting") return `Evicts on ${counted(job.nodes.length, "node")}`;
  if (job.behindForUsage) return "Its tenant's usage";
  return BRIEF_REASONS[job.reason] ?? sentence(job.reason.replaceAll("_", " ")).slice(0, -1);
}

// Of a job that runs, or one that is ahead in the queue.
function ending(job, report) {
  const ahead = [undefined, "running", "terminating"].includes(job.state) ? "" : "goes first, and ";
  if (job.ends === "limit" && job.endsBy) return `${ahead}ends by ${clock(job.endsBy, report)}`;
  if (job.ends === "eviction") return "is evicted to make room";
  if (job.ends === "never") return `${ahead}never ends`;
  if (ahead) return `${ahead}has no known end`;
  return job.ends === "overrun" ? "is past its limit" : "declares no limit";
}

// A heading, and a line under it.
function latestStart(job, report) {
  if (job.state === "starting") return ["Starts now", job.nodes.length > 0 ? `On ${someOf(job.nodes, 3)}.` : ""];
  if (job.startsBy) {
    const terms = job.state === "waiting" ? "limits are kept and no job passes it" : "those in its way keep their limits";
    return [
      `Starts by ${clock(job.startsBy, report)}`,
      `In ${duration(secondsUntil(job.startsBy, report))} at the latest, if ${terms}.`,
    ];
  }
  if (job.startsAround) {
    return [`May start around ${clock(job.startsAround, report)}`, "This is a guess, from how long jobs like those in its way have run."];
  }
  if (job.skipped) return ["Not worked out", "It is far down a long queue. rayberth explain looks further ahead."];
  const [last] = job.blockedBy;
  if (last?.ends === "eviction") return ["Starts when its victims have gone", ""];
  return ["No latest start", last ? `${nameOf(last)} is in its way, and ${ending(last, report)}.` : ""];
}
