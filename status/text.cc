#include "status/text.h"

#include <ranges>
#include <set>

#include "kube/api/timestamp.h"
#include "placement/report/queue.h"
#include "text/table.h"

namespace rayberth {
namespace {

constexpr size_t kMostDomains = 40;
constexpr size_t kMostBlockers = 10;
constexpr size_t kMostAnswers = 3;

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string time_until(const Json& timestamp, Time now) {
  return format_duration(std::chrono::duration_cast<std::chrono::seconds>(time_of(timestamp) - now).count());
}

std::string full_name(const Json& job) {
  const std::string& namespace_name = job["namespace"].str();
  return namespace_name.empty() ? job["job"].str()
                                : fmt::format("{} in {}", job["job"].str(), namespace_name);
}

std::string format_headline(const Json& report) {
  const Json::Array& queue = report["queue"].items();
  const auto starting =
      std::ranges::count_if(queue, [](const Json& job) { return job["state"].str() == "starting"; });
  const int64_t waiting = std::ssize(queue) - starting;
  const std::string& namespace_name = report["namespace"].str();
  std::string jobs = fmt::format(
      "{}{}{}.",
      waiting == 0 ? "No job waits" : count_of(waiting, "job") + (waiting == 1 ? " waits" : " wait"),
      namespace_name.empty() ? "" : " in namespace " + namespace_name,
      starting == 0 ? "" : fmt::format(", and {} can start now", starting));
  const Json& total = report["total"];
  if (total.is_null()) return jobs;
  if (total["nodes"].integer() == 0) return "The cluster is empty: it has no nodes. " + jobs;
  if (total["gpus"].integer() == 0) return "No node has a GPU. " + jobs;
  return fmt::format("{} of {} GPUs {} idle. {}", total["idleGpus"].scalar(), total["gpus"].scalar(),
                     total["idleGpus"].integer() == 1 ? "is" : "are", jobs);
}

// All but the first three states have a column only where some GPU is in them.
class CountColumns {
 public:
  explicit CountColumns(const Json& total) {
    for (const char* state : {"leaving", "cordoned", "unhealthy", "maintenance"}) {
      if (total[std::string(state) + "Gpus"].integer() > 0) states_.emplace_back(state);
    }
  }

  Strings heading(std::string first) const {
    Strings row = {std::move(first), "GPUS"};
    for (const std::string& state : states_) row.push_back(upper(state));
    return row;
  }
  Strings row(std::string first, const Json& counts) const {
    Strings cells = {std::move(first), counts["gpus"].scalar()};
    for (const std::string& state : states_) cells.push_back(counts[state + "Gpus"].scalar());
    return cells;
  }

 private:
  Strings states_ = {"used", "free", "reserved"};
};

std::string format_models(const Json& report) {
  const CountColumns columns(report["total"]);
  const Strings levels = report["levels"].strings();
  std::vector<Strings> rows = {columns.heading("MODEL")};
  rows[0].emplace_back("COULD START NOW");
  for (const Json& model : report["models"].items()) {
    const Json& largest = model["largestGang"];
    std::string text = largest["node"].integer() == 0 ? "nothing" : largest["node"].scalar() + " on a node";
    if (largest["cluster"].integer() > 0) {
      if (!levels.empty())
        text += fmt::format(", {} in a {}", largest[levels.back()].scalar(), short_key(levels.back()));
      text += fmt::format(", {} on whole nodes", largest["cluster"].scalar());
    }
    rows.emplace_back(columns.row(model["model"].str(), model)).push_back(text);
  }
  return rows.size() == 1 ? "" : '\n' + format_table(rows);
}

// As many levels as are short enough, the widest first.
std::string format_domains(const Json& report) {
  const Strings levels = report["levels"].strings();
  const Json::Array& domains = report["domains"].items();
  if (levels.empty() || domains.empty()) return "";
  const auto depth_of = [&](const Json& domain) {
    return static_cast<size_t>(std::ranges::find(levels, domain["level"].str()) - levels.begin()) %
           levels.size();
  };
  size_t depth = levels.size() - 1;
  const auto is_shown = [&](const Json& domain) { return depth_of(domain) <= depth; };
  while (depth > 0 && std::cmp_greater(std::ranges::count_if(domains, is_shown), kMostDomains)) --depth;

  const CountColumns columns(report["total"]);
  std::vector<Strings> rows = {columns.heading("DOMAIN")};
  for (const Json& domain : domains) {
    if (!is_shown(domain) || rows.size() > kMostDomains) continue;
    const std::string& level = domain["level"].str();
    rows.push_back(columns.row(level.empty() ? "in no " + short_key(levels.back())
                                             : fmt::format("{}{} {}", std::string(2 * depth_of(domain), ' '),
                                                           short_key(level), domain["path"].str()),
                               domain));
  }
  const size_t left_out = domains.size() + 1 - rows.size();
  return '\n' + format_table(rows) +
         (left_out == 0 ? "" : fmt::format("-o json and -o html have {} more.\n", left_out));
}

std::string job_cell(const Json& job) {
  const std::string& group = job["group"].str();
  return group.empty() ? job["job"].str() : fmt::format("{} ({})", job["job"].str(), group);
}

std::string why_cell(const Json& job) {
  const std::string& state = job["state"].str();
  const auto nodes = std::ssize(job["nodes"].items());
  if (state == "starting") return "starts now";
  if (state == "reserving") return "reserves " + count_of(nodes, "node");
  if (state == "evicting") return "evicts on " + count_of(nodes, "node");
  if (job["behindForUsage"].boolean()) return "its tenant's usage";
  static const StringMap brief = {{"no_room", "no room"},
                                  {"no_domain_has_room", "no room"},
                                  {"kept_for_gang", "room is reserved"},
                                  {"behind_reservation", "room is reserved"},
                                  {"larger_than_any_domain", "can never fit"},
                                  {"cordoned", "waits for a cordoned node"},
                                  {"members_missing", "pods are missing"},
                                  {"max_gpus", "its tenant is at maxGpus"},
                                  {"domain_full", "its domain is full"}};
  const std::string& words = value_of(brief, job["reason"].str());
  std::string reason = job["reason"].str();
  std::ranges::replace(reason, '_', ' ');
  return words.empty() ? reason : words;
}

std::string format_queue(const Json& report) {
  const Time now = time_of(report["time"]);
  std::vector<Strings> rows = {
      {"#", "NAMESPACE", "JOB", "NEEDS", "WAITED", "WHY", "STARTS BY", "IN ITS WAY"}};
  std::string remarks;
  for (const Json& job : report["queue"].items()) {
    Strings blockers;
    for (const Json& blocker : job["blockedBy"].items()) blockers.push_back(blocker["job"].str());
    const std::string position = job["position"].is_null() ? "-" : job["position"].scalar();
    const bool starts = job["state"].str() == "starting";
    const char* unknown = job["skipped"].boolean() ? "see explain" : "unknown";
    std::string start = job["startsBy"].is_null() ? unknown : "in " + time_until(job["startsBy"], now);
    if (!job["startsAround"].is_null())
      start = fmt::format("in {} (a guess)", time_until(job["startsAround"], now));
    rows.push_back({position, job["namespace"].str(), job_cell(job), job["needs"].str(),
                    format_duration(job["waitedSeconds"].integer()), why_cell(job), starts ? "now" : start,
                    blockers.empty() ? "-" : some_of(blockers, 1)});
    if (has(std::array{"unknown", "gated", "bad_rule", "ruled_out", "unplannable"}, job["reason"].str()))
      remarks += fmt::format("{}: {}\n", job_cell(job), job["message"].str());
  }
  if (!report["namespace"].str().empty()) {
    for (Strings& row : rows) row.erase(row.begin() + 1);
  }
  return rows.size() == 1 ? "" : '\n' + format_table(rows) + (remarks.empty() ? "" : '\n' + remarks);
}

// The busiest, where there is more than one or it has a limit.
std::string format_tenants(const Json& report) {
  constexpr size_t kMostTenants = 20;
  Json::Array tenants = report["tenants"].items();
  if (tenants.empty() || (tenants.size() == 1 && tenants[0]["maxGpus"].is_null())) return "";
  const auto percent = [](const Json& part) {
    return fmt::format("{:.0f}%", 100 * parse_number(part.scalar()).value_or(0));
  };
  std::ranges::stable_sort(tenants, std::greater(), [](const Json& one) {
    return one["gpus"].integer() + one["waitingGpus"].integer();
  });
  std::vector<Strings> rows = {{"TENANT", "SHARE", "USAGE", "GPUS", "WAITING GPUS"}};
  for (const Json& one : tenants | std::views::take(kMostTenants)) {
    const std::string most = one["maxGpus"].is_null() ? "" : " of at most " + one["maxGpus"].scalar();
    rows.push_back({one["name"].str(), percent(one["share"]), percent(one["usage"]),
                    one["gpus"].scalar() + most, one["waitingGpus"].scalar()});
  }
  return '\n' + format_table(rows) +
         (tenants.size() > kMostTenants
              ? fmt::format("-o json and -o html have {} more.\n", tenants.size() - kMostTenants)
              : "");
}

// Nodes of which the same is said share a line.
std::string format_node_notices(const Json& report) {
  constexpr size_t kMostLines = 10;
  std::map<std::string, Strings> nodes;
  for (const Json& notice : report["nodeNotices"].items())
    nodes[notice["message"].str()].push_back(notice["node"].str());
  std::string out;
  for (const auto& [message, names] : nodes | std::views::take(kMostLines))
    out += fmt::format("{} {} {}.\n", names.size() == 1 ? "Node" : "Each of the nodes", some_of(names, 4),
                       message);
  if (nodes.size() > kMostLines) out += fmt::format("-o json has {} more.\n", nodes.size() - kMostLines);
  return out.empty() ? "" : '\n' + out;
}

// Those that wait for Kueue can be thousands, and are the least urgent.
std::string format_notices(const Json& report) {
  constexpr size_t kMostOfAKind = 10;
  std::string out;
  std::map<std::string, size_t> counts;
  size_t left_out = 0;
  const auto add = [&](const std::string& reason, const Json& job, const std::string& message) {
    if (++counts[reason] > kMostOfAKind) return void(++left_out);
    out += fmt::format("{} {}.\n", full_name(job), message);
  };
  for (const Json& notice : report["notices"].items())
    add(notice["reason"].str(), notice, notice["message"].str());
  for (const Json& job : report["queue"].items()) {
    if (!job["wouldEvict"].items().empty()) add("would_evict", job, format_would_evict(job));
  }
  if (left_out > 0) out += fmt::format("-o json has {} more.\n", left_out);
  return out.empty() ? "" : '\n' + out;
}

// For the first job that waits for each choice of GPU models.
std::string format_answers(const Json& report) {
  std::string out;
  std::set<Strings> answered;
  for (const Json& job : report["queue"].items()) {
    if (job["idleGpus"].items().empty() || answered.size() == kMostAnswers ||
        !answered.insert(job["models"].strings()).second)
      continue;
    out += fmt::format("\nWhy does {} not fit? It needs {}. Of the {}:\n{}", full_name(job),
                       job["needs"].str(), count_of(report["total"]["idleGpus"].integer(), "idle GPU"),
                       format_idle_gpus(job["idleGpus"]));
  }
  return out;
}

std::string format_notes(const Json& report) {
  std::string out;
  if (const int64_t count = report["jobsElsewhere"].integer(); count > 0)
    out += fmt::format("Other namespaces have {} in the queue; -A shows all.\n", count_of(count, "job"));
  if (const int64_t count = report["podsOfOtherSchedulers"].integer(); count > 0)
    out += fmt::format("Other schedulers have {} outside this queue.\n", count_of(count, "pending GPU pod"));
  for (const Json& line : report["missing"].items()) out += line.str() + ".\n";
  if (const std::string& problem = report["historyProblem"].str(); !problem.empty()) out += problem + ".\n";
  return out + fmt::format("Read from {}, as of {}. Configuration: {}.\n", report["source"].str(),
                           report["time"].str(), report["configuration"].str());
}

std::string format_end(const Json& blocker, Time now) {
  const std::string& ends = blocker["ends"].str();
  const std::string& state = blocker["state"].str();
  const std::string ahead = state == "running" || state == "terminating" ? "" : "goes first, and ";
  if (!blocker["endsBy"].is_null() && ends == "limit")
    return fmt::format("{}ends within {}", ahead, time_until(blocker["endsBy"], now));
  if (ends == "eviction") return "is evicted once that lets it start";
  if (ends == "never") return ahead + "never ends";
  if (!ahead.empty()) return ahead + "has no known end";
  return ends == "overrun" ? "is past its limit" : "declares no limit";
}

}  // namespace

Json printable(Json value) {
  if (value.is_array()) {
    for (Json& item : value.edit_items()) item = printable(std::move(item));
  } else if (value.is_object()) {
    for (auto& [key, member] : value.edit_members()) {
      key = printable(key).str();
      member = printable(std::move(member));
    }
  } else if (value.is_string()) {
    std::string text = value.str();
    for (size_t i = 0; i < text.size(); ++i) {
      const auto byte = static_cast<uint8_t>(text[i]);
      if (byte < 0x20 || byte == 0x7F) text[i] = ' ';
      if (byte == 0xC2 && static_cast<uint8_t>(text[i + 1]) < 0xA0) text.replace(i, 2, " ");
    }
    return text;
  }
  return value;
}

Time time_of(const Json& timestamp) {
  return parse_timestamp(timestamp.str()).value_or(Time());
}

std::string format_duration(int64_t seconds) {
  const auto two = [](int64_t large, char unit, int64_t small, char next) {
    return small == 0 ? fmt::format("{}{}", large, unit) : fmt::format("{}{}{}{}", large, unit, small, next);
  };
  if (seconds < 60) return fmt::format("{}s", std::max<int64_t>(seconds, 0));
  if (seconds < 3600) return fmt::format("{}m", seconds / 60);
  if (seconds < 86'400) return two(seconds / 3600, 'h', seconds % 3600 / 60, 'm');
  return two(seconds / 86'400, 'd', seconds % 86'400 / 3600, 'h');
}

std::string some_of(Strings names, size_t most) {
  const size_t count = names.size();
  names.resize(std::min(count, most));
  return join(names, ", ") + (count > most ? fmt::format(" and {} more", count - most) : "");
}

std::string format_latest_start(const Json& job, Time now) {
  if (!job["startsBy"].is_null())
    return fmt::format("{}, in {}", job["startsBy"].str(), time_until(job["startsBy"], now));
  const Json& last = job["blockedBy"].at(0);
  if (last["ends"].str() == "eviction") return "when its victims have gone";
  if (!job["startsAround"].is_null())
    return fmt::format("unknown; a guess from past runs is in {}", time_until(job["startsAround"], now));
  return fmt::format("unknown, since {} {}", last["job"].str(), format_end(last, now));
}

std::string format_blockers(const Json& blockers, Time now) {
  const Json::Array& all = blockers.items();
  std::vector<Strings> rows;
  for (const Json& blocker : all | std::views::take(kMostBlockers)) {
    const int64_t gpus = blocker["gpus"].integer();
    rows.push_back({full_name(blocker),
                    fmt::format("{}on {}", gpus == 0 ? "" : count_of(gpus, "GPU") + ' ',
                                some_of(blocker["nodes"].strings(), 2)),
                    format_end(blocker, now)});
  }
  return format_table(rows, "  ") +
         (all.size() > kMostBlockers ? fmt::format("  and {} more\n", all.size() - kMostBlockers) : "");
}

std::string format_usage(const Json& job) {
  return fmt::format("Others are ahead because its tenant, {}, uses more than its share",
                     job["tenant"].str());
}

std::string format_would_evict(const Json& job) {
  Strings names;
  for (const Json& victim : job["wouldEvict"].items()) names.push_back(full_name(victim));
  return fmt::format("would evict {}, but eviction.mode is report", some_of(names, 3));
}

std::string format_idle_gpus(const Json& idle) {
  std::vector<Strings> rows;
  size_t width = 0;
  for (const Json& some : idle.items()) width = std::max(width, some["gpus"].scalar().size());
  for (const Json& some : idle.items())
    rows.push_back({fmt::format("{:>{}}", some["gpus"].scalar(), width), some["message"].str()});
  return format_table(rows, "  ");
}

std::string format_status(const Json& raw) {
  Json shown;
  for (const auto& [key, value] : raw.members()) {
    if (key != "nodes" && key != "running") shown.edit(key) = printable(value);
  }
  const std::string& problem = shown["problem"].str();
  const std::string& unattended = shown["extenderProblem"].str();
  return (problem.empty() ? "" : fmt::format("This is out of date: {}\n\n", problem)) +
         (unattended.empty() ? "" : unattended + ".\n\n") + format_headline(shown) + '\n' +
         format_queue(shown) + format_notices(shown) + format_node_notices(shown) + format_answers(shown) +
         format_tenants(shown) + format_models(shown) + format_domains(shown) + '\n' + format_notes(shown);
}

}  // namespace rayberth
