#include "placement/schedule/books.h"

#include "placement/schedule/moving.h"

namespace rayberth {

void Books::wake(const std::string& uid, std::optional<std::string> nomination) {
  Member& member = roster.at(uid);
  member.asleep = false;
  if (nomination) member.nomination = nomination;
  const Promise* promise = ledger.find(uid);
  const bool goes_to_closed_node =
      promise != nullptr ? closures.may_be_closed(*promise->node) : !member.preempting_on.empty();
  effects.emplace_back(Wake{pending(uid).ref(), std::move(nomination),
                            goes_to_closed_node && !pending(uid).tolerates_closure});
}

void Books::cancel_wakes(const std::string& uid) {
  std::erase_if(effects, [&](const Effect& effect) {
    const auto* wake = std::get_if<Wake>(&effect);
    return wake != nullptr && wake->pod.uid == uid;
  });
}

void Books::lift_gate(const std::string& uid) {
  if (!is_gated(uid)) return;
  roster.at(uid).gate_lifted = true;
  effects.emplace_back(LiftGate{pending(uid).ref(), zone_pin_for(*this, pending(uid))});
}

void Books::warn(const std::string& uid, std::string reason, std::string message) {
  effects.emplace_back(Warn{pending(uid).ref(), std::move(reason), std::move(message)});
}

void Books::refuse_open_bind(const std::string& uid, std::string error) {
  const Promise* promise = ledger.find(uid);
  if (promise == nullptr || promise->stage == Promise::Stage::kSent) return;
  if (const uint64_t ticket = std::exchange(roster.at(uid).ticket, 0); ticket != 0)
    effects.emplace_back(AnswerBind{ticket, AnswerBind::Result::kRefused, std::move(error)});
}

}  // namespace rayberth
