#include "placement/tenancy/history.h"

#include <cmath>

#include "document/read.h"
#include "kube/api/scheduling.h"
#include "kube/api/timestamp.h"

namespace rayberth {
namespace {

// The text is {"version": 1, "time": TIME, "full": BOOL, "tenants": {NAME: [USAGE, RAN, GUESSED,
// SERIES...]}}, and a series is "NAME-KEY GPUS SECONDS-SINCE-ITS-LAST-END RUN...". All numbers are whole.
// A series is one string, since a full history would otherwise be a tree of several mebibytes.
// Penalties are under "nodes" and "jobs", as {KEY: [STRIKES, UNTIL, CAUSE, WITNESS]}.
constexpr const char* kDataKey = "history.json";
constexpr int64_t kVersion = 1;
// A ConfigMap holds a mebibyte.
constexpr size_t kMostBytes = 1'000'000;
constexpr int64_t kMostUsage = int64_t{1} << 50;

int64_t within(const Json& entry, int64_t number, int64_t most) {
  if (number < 0 || number > most) entry.reject("a number is missing or out of range");
  return number;
}

int64_t number_at(const Json& list, size_t index, int64_t most) {
  return within(list, list.at(index).integer(-1), most);
}

TenantHistory decode_tenant(const Json& entry, Time time) {
  const auto amount = [&](size_t index) { return static_cast<double>(number_at(entry, index, kMostUsage)); };
  TenantHistory tenant{amount(0), amount(1), amount(2)};
  for (size_t i = 3; i < entry.items().size(); ++i) {
    const Strings numbers = split(entry.at(i).str(), ' ');
    const auto number = [&](size_t index) {
      const int64_t value = index < numbers.size() ? parse_integer(numbers[index]).value_or(-1) : -1;
      return static_cast<uint32_t>(within(entry, value, UINT32_MAX));
    };
    Series series{{number(3)}, time - std::chrono::seconds(number(2))};
    for (size_t run = 4; run < std::min(numbers.size(), 3 + History::kRunsInASeries); ++run)
      series.runs.push_back(number(run));
    tenant.series[{number(0), number(1)}] = std::move(series);
  }
  return tenant;
}

std::map<std::string, Penalty> decode_penalties(const Json& entries) {
  std::map<std::string, Penalty> all;
  for (const auto& [key, entry] : entries.members())
    all[key] = {number_at(entry, 0, INT32_MAX), decode_time(entry.at(1)), entry.at(2).str(),
                entry.at(3).str()};
  return all;
}

Json encode_penalties(const std::map<std::string, Penalty>& all) {
  Json::Object entries;
  for (const auto& [key, one] : all)
    entries.push_back({key, Json::Array{one.strikes, format_timestamp(one.until), one.cause, one.witness}});
  return entries;
}

StoredHistory decode_text(const Json& root) {
  if (root.require("version").integer() > kVersion) return {HistoryState::kNewer};
  if (root["version"].integer() < kVersion) root["version"].reject("there is no such version");
  History history{decode_time(root.require("time")),
                  {},
                  root["full"].boolean(),
                  {decode_penalties(root["nodes"]), decode_penalties(root["jobs"])}};
  for (const auto& [name, entry] : root.require("tenants").members())
    history.tenants[name] = decode_tenant(entry, history.time);
  return {history.is_full ? HistoryState::kFull : HistoryState::kGood, std::move(history)};
}

std::string encode_text(const History& history) {
  Json::Object tenants;
  const auto whole = [](double amount) { return std::min<int64_t>(std::llround(amount), kMostUsage); };
  for (const auto& [name, tenant] : history.tenants) {
    Json::Array entry = {whole(tenant.usage), whole(tenant.ran), whole(tenant.guessed)};
    for (const auto& [key, series] : tenant.series) {
      const auto age = std::chrono::floor<std::chrono::seconds>(history.time - series.last_end);
      std::string numbers = fmt::format("{} {} {}", key.name, std::min<int64_t>(key.gpus, UINT32_MAX),
                                        std::clamp<int64_t>(age.count(), 0, UINT32_MAX));
      for (const uint32_t run : series.runs) numbers += ' ' + std::to_string(run);
      entry.emplace_back(std::move(numbers));
    }
    tenants.push_back({name, std::move(entry)});
  }
  return to_json(Json::Object{{"version", kVersion},
                              {"time", format_timestamp(history.time)},
                              {"full", history.is_full},
                              {"nodes", encode_penalties(history.penalties.nodes)},
                              {"jobs", encode_penalties(history.penalties.jobs)},
                              {"tenants", std::move(tenants)}});
}

void keep_heaviest(History& history, size_t count) {
  if (history.tenants.size() <= count) return;
  Strings names = keys_of(history.tenants);
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return history.tenants.at(name).usage; });
  for (size_t i = count; i < names.size(); ++i) history.tenants.erase(names[i]);
  history.is_full = true;
}

// Says whether there were any to drop.
bool drop_oldest_runs(History& history) {
  bool has_dropped = false;
  for (auto& [name, tenant] : history.tenants) {
    for (auto& [key, series] : tenant.series) {
      has_dropped |= series.runs.size() > 1;
      series.runs.erase(series.runs.begin(), series.runs.begin() + std::ssize(series.runs) / 2);
    }
  }
  return has_dropped;
}

}  // namespace

StoredHistory decode_history(const Json& config_map) {
  if (config_map.is_null()) return {};
  const auto stored = decode(config_map, [](const Json& object) {
    // The chart makes it empty.
    if (object["data"].members().empty()) return StoredHistory{HistoryState::kGood};
    const Json& text = object["data"][kDataKey];
    return decode_text(parse_json(text.str(), {.max_values = text.str().size()}).value_or(Json::Object()));
  });
  return stored.value_or(StoredHistory{HistoryState::kDamaged});
}

Json encode_history(History history) {
  keep_heaviest(history, History::kMostTenants);
  std::string text = encode_text(history);
  for (; text.size() > kMostBytes; text = encode_text(history)) {
    history.is_full = true;
    if (!drop_oldest_runs(history)) keep_heaviest(history, history.tenants.size() / 2);
  }
  return Json::Object{{kDataKey, std::move(text)}};
}

std::string describe(HistoryState state) {
  static constexpr std::array kWords = {
      "", "is missing, so past usage and run times are not known",
      "is damaged, so past usage and run times are not known",
      "is of a newer version and is left as it is, so usage and run times do not outlast a restart",
      "is full, so the oldest names or the lightest tenants are forgotten"};
  return state == HistoryState::kGood
             ? ""
             : fmt::format("The ConfigMap {} {}", kHistoryName, kWords.at(static_cast<size_t>(state)));
}

}  // namespace rayberth
