#pragma once

#include "placement/binding/effects.h"

namespace rayberth {

// A vacant reservation has no pod to be noted on, so it is noted on its job.
class VacancyNotes {
 public:
  // Both must outlive it.
  VacancyNotes(const Cluster& cluster, Effects& effects) : cluster_(&cluster), effects_(&effects) {}

  // For a new leader. It removes the notes that it finds: anyone can write one, and so keep any room.
  void begin();
  void publish(const std::vector<Reservation>& all);

 private:
  const Cluster* cluster_;
  Effects* effects_;
  StringMap published_;  // By Reservation::job_id.
};

// Those that the notes tell of, for a report.
std::vector<Reservation> noted_vacancies(const Cluster& cluster, Time now);

}  // namespace rayberth
