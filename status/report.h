#pragma once

#include "status/inventory.h"

namespace rayberth {

// What `status -o json` prints, as docs/status.md describes it. The text and the page are made from it.
Json report_status(Inventory& inventory, Time now);

// The same with nothing in it, for a cluster that has not been read.
Json empty_report(const Origin& origin, Time now);

// An entry of its `queue`.
Json encode_job(const QueuedJob& job);
Json encode_notice(const JobNotice& notice);

// Leaves only that namespace's jobs in the queue, at their places in the whole.
void narrow_report(Json& report, const std::string& namespace_name);

}  // namespace rayberth
