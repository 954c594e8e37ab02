#pragma once

#include "document/json.h"
#include "simulate/chart.h"
#include "simulate/command.h"

// How `simulate` shows its work.
namespace rayberth {

// On standard error, if that is a terminal. It is wiped when all is done.
void show_progress(size_t done, size_t total, std::string_view what);

// Prints the figures as JSON within `report`, or as a table between `title` and `footnote`. Also writes the
// chart.
Result<int> publish(const std::vector<Figure>& figures, const Strings& policies, Json report,
                    const std::string& title, const std::string& footnote, const SimulateOptions& options);

}  // namespace rayberth
