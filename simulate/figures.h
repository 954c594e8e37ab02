#pragma once

#include "document/json.h"
#include "simulate/chart.h"
#include "simulate/command.h"

// How `simulate` shows its work.
namespace rayberth {

// On standard error, if that is a terminal. It is wiped when all is done.
void show_progress(size_t done, size_t total, std::string_view what);

// What goes with the figures.
struct Publication {
  Json report;
  std::string title;
  std::string footnote;
  std::vector<Json> of_policies;  // More members for each in the report, if any.
  std::vector<Figure> only_in_chart;
};

// Prints the figures as JSON within the report, or as a table between the title and the footnote. Also writes
// the chart.
Result<int> publish(std::vector<Figure> figures, const Strings& policies, Publication out,
                    const SimulateOptions& options);

}  // namespace rayberth
