#include "placement/binding/vacancy_notes.h"

#include <cmath>

#include "document/read.h"
#include "kube/api/timestamp.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

Json encode_room(const Amounts& amounts) {
  Json room = Json::Object{{"millicores", amounts.cpu}, {"memory", amounts.memory}, {"pods", amounts.pods}};
  for (const auto& [name, amount] : amounts.others) room.edit("others").edit(name) = amount;
  return room;
}

Amounts decode_room(const Json& room) {
  const auto amount = [](const Json& value) {
    return std::clamp<int64_t>(value.integer(), 0, int64_t{1} << 50);
  };
  Amounts amounts{amount(room["millicores"]), amount(room["memory"]), amount(room["pods"])};
  for (const auto& [name, value] : room["others"].members()) amounts.others.emplace_back(name, amount(value));
  return amounts;
}

Json encode_vacancy(const Reservation& one) {
  Json note = Json::Object{{"until", format_timestamp(one.expires)},
                           {"workload", one.workload_id},
                           {"group", one.set_name},
                           {"priority", one.key.priority},
                           {"urgencyPercent", std::llround(100 * one.key.urgency)},
                           {"since", format_timestamp(one.key.since)}};
  if (one.starts_by != Time::max()) note.edit("startsBy") = format_timestamp(one.starts_by);
  for (const ReservedRoom& room : one.rooms)
    note.edit("nodes").edit(room.node_name) = encode_room(room.amounts);
  return note;
}

Reservation decode_vacancy(const Json& note) {
  Reservation one;
  one.expires = decode_time(note["until"]);
  one.workload_id = note["workload"].str();
  one.set_name = note["group"].str();
  one.key = {.priority = static_cast<int32_t>(note["priority"].integer()),
             .urgency = static_cast<double>(note["urgencyPercent"].integer()) / 100,
             .since = decode_time(note["since"])};
  one.starts_by = note["startsBy"].is_null() ? Time::max() : decode_time(note["startsBy"]);
  for (const auto& [name, room] : note["nodes"].members()) one.rooms.emplace_back(name, decode_room(room));
  std::ranges::sort(one.rooms, {}, &ReservedRoom::node_name);
  return one;
}

// By Reservation::job_id.
StringMap notes_in(const Workloads& workloads) {
  StringMap notes;
  const auto collect = [&](const auto& jobs) {
    for (const auto& [id, job] : jobs) {
      if (!job.reserved.empty()) notes.emplace(id, job.reserved);
    }
  };
  collect(workloads.all());
  collect(workloads.parent_jobs());
  return notes;
}

}  // namespace

void VacancyNotes::begin() {
  published_ = notes_in(cluster_->workloads());
}

void VacancyNotes::publish(const std::vector<Reservation>& all) {
  std::map<std::string, Json> vacancies;
  for (const Reservation& one : all) {
    if (one.is_vacant()) vacancies[one.job_id].edit_items().push_back(encode_vacancy(one));
  }
  StringMap wanted;
  for (const auto& [id, notes] : vacancies) {
    wanted[id] = to_json(notes);
    published_.try_emplace(id);
  }
  for (const auto& [id, note] : published_) {
    const ObjectRef* job = find_in(cluster_->workloads().parent_jobs(), id);
    if (job == nullptr) job = cluster_->workload(id);
    if (job != nullptr && note != value_of(wanted, id))
      effects_->emplace_back(AnnotateJob{*job, kReservedStatus, value_of(wanted, id)});
  }
  published_ = std::move(wanted);
}

std::vector<Reservation> noted_vacancies(const Cluster& cluster, Time now) {
  std::vector<Reservation> all;
  for (const auto& [id, text] : notes_in(cluster.workloads())) {
    std::ignore = decode(parse_json(text).value_or(Json()), [&](const Json& notes) {
      for (const Json& note : notes.items()) {
        Reservation one = decode_vacancy(note);
        one.member = fmt::format("vacancy {}", all.size());
        one.job_id = id;
        one.vacant_since = now;
        if (now < one.expires) all.push_back(std::move(one));
      }
    });
  }
  return all;
}

}  // namespace rayberth
