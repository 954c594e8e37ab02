#pragma once

#include "extender/feeds.h"
#include "extender/lease.h"
#include "placement/binding/effects.h"

namespace rayberth {

// Puts our taint on nodes and takes it off, in the background. For each node, the last wish counts.
class NodeCloser {
 public:
  // `client` and `lease` must outlive it.
  NodeCloser(ApiClient& client, Lease& lease, FactSink report)
      : client_(&client), lease_(&lease), report_(std::move(report)) {}

  void send(const CloseNode& close) { wish(close.node_name, close.until); }
  void send(const OpenNode& open) { wish(open.node_name, std::nullopt); }
  bool is_busy() const { return !wishes_.empty(); }

  // For an extender that stops. Its successor may be of a release that does not know the taint, or there may
  // be none. So this opens the nodes that no other has taken over within a few seconds.
  Task<> hand_over();

 private:
  struct Wish {
    std::optional<Time> until;
    Lease::Permit permit;
    bool is_new = true;
  };

  void wish(const std::string& node_name, std::optional<Time> until);
  Task<> grant(std::string node_name);
  Task<> open_if_ours(std::string node_name, Time until);

  ApiClient* client_;
  Lease* lease_;
  FactSink report_;
  std::map<std::string, Wish> wishes_;
  std::map<std::string, Time> closed_;  // The expiry that we last sent for each.
};

}  // namespace rayberth
