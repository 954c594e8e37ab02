#include "simulate/tenant_figures.h"

#include "kube/api/meta.h"
#include "simulate/cheats.h"
#include "text/table.h"

namespace rayberth {
namespace {

constexpr size_t kMostShown = 20;

double mean_hours_of(const std::vector<size_t>& some, const Fates& fates) {
  double sum = 0;
  for (const size_t index : some) sum += fates[index].waited;
  return sum / static_cast<double>(some.size()) / kHour;
}

std::map<std::string, std::vector<size_t>> by_tenant(const TraceJobs& jobs) {
  std::map<std::string, std::vector<size_t>> tenants;
  for (size_t i = 0; i < jobs.size(); ++i) tenants[jobs[i].tenant].push_back(i);
  return tenants;
}

}  // namespace

void add_tenants(const TraceJobs& jobs, const std::vector<Fates>& policies, const Strings& names,
                 Publication& out) {
  const auto tenants = by_tenant(jobs);
  out.of_policies.resize(policies.size());
  std::multimap<size_t, std::pair<std::string, Figure>, std::greater<>> busiest;
  for (const auto& [name, own] : tenants) {
    const std::string shown = is_label_value(name) || name == kFloodTenant ? name : quote(name);
    Figure figure{.title = "Mean wait of the tenant " + shown, .unit = " h"};
    for (size_t i = 0; i < policies.size(); ++i) {
      const double hours = mean_hours_of(own, policies[i]);
      figure.values.emplace_back(hours);
      out.of_policies[i].edit("tenants").edit_items().emplace_back(
          Json::Object{{"name", name}, {"jobs", own.size()}, {"meanWaitHours", hours}});
    }
    busiest.emplace(own.size(), std::pair(shown, std::move(figure)));
  }
  if (tenants.size() < 2) return;
  std::vector<Strings> rows = {{"MEAN WAIT OF", "JOBS"}};
  std::ranges::transform(names, std::back_inserter(rows[0]), upper);
  for (auto& [count, entry] : busiest) {
    if (rows.size() > kMostShown) break;
    Strings& row = rows.emplace_back(Strings{entry.first, std::to_string(count)});
    for (size_t i = 0; i < policies.size(); ++i) row.push_back(entry.second.text_of(i));
    out.only_in_chart.push_back(std::move(entry.second));
  }
  out.footnote += '\n' + format_table(rows);
  if (tenants.size() > kMostShown)
    out.footnote += fmt::format("-o json has {} more.\n", tenants.size() - kMostShown);
}

void add_guesses(const Fates& fates, Publication& out) {
  int64_t guesses = 0;
  double near = 0;
  for (const Fate& fate : fates) {
    if (!fate.guessed) continue;
    ++guesses;
    near += *fate.guessed <= 2 * fate.waited && fate.waited <= 2 * *fate.guessed ? 1 : 0;
  }
  if (guesses == 0) return;
  const double percent = 100 * near / static_cast<double>(guesses);
  out.report.edit("startsAround") = Json::Object{{"guesses", guesses}, {"withinFactorOfTwoPercent", percent}};
  out.footnote += fmt::format("\nOf {} guessed starts, {:.0f}% came within a factor of two of the wait.\n",
                              guesses, percent);
}

Result<> add_cheats(const TraceJobs& jobs, const Fates& honest, const std::string& tenant,
                    const std::function<Result<Fates>(const TraceJobs&)>& replay, Publication& out) {
  struct Way {
    Cheat cheat;
    const char* key;
    const char* words;
  };
  const auto add = [&](const char* key, const char* words, double hours) {
    out.report.edit("cheat").edit(key) = hours;
    out.footnote += fmt::format("  {:.2f} h {}\n", hours, words);
  };
  out.footnote += fmt::format("\nThe jobs of {} wait:\n", quote(tenant));
  add("honestHours", "as they are", mean_hours_of(by_tenant(jobs).at(tenant), honest));
  for (const auto& [cheat, key, words] :
       {Way{Cheat::kRename, "renamedHours", "if each has a new name"},
        {Cheat::kShortFirst, "shortFirstHours", "if three short jobs of that name come first"},
        {Cheat::kSplit, "splitHours", "if each is split in two"}}) {
    const Cheated cheated = with_cheat(jobs, tenant, cheat);
    const Result<Fates> fates = replay(cheated.jobs);
    if (!fates) return failure(fates);
    add(key, words, mean_wait(cheated, *fates) / kHour);
  }
  return {};
}

}  // namespace rayberth
