#pragma once

#include "placement/schedule/books.h"

// A hold keeps room for every member of a gang until all are ready to bind, or for none.
namespace rayberth {

// Promises each member its node, nominates it there and lifts its gate.
void grant(Books& books, Gang& gang, const Strings& uids, const Nodes& plan, Time now);
// Gives a member of a granted gang this node, in place of the one it had.
void seat(Books& books, const std::string& uid, const NodeState& node);

// Why the member can no longer have the node it was promised; empty if it can.
std::string flaw_in(const Books& books, const std::string& uid);

enum class Ending : uint8_t { kCompleted, kBroken, kExpired };

// Counts the end of a hold, and lets the next gang of its namespace have one.
void close_hold(Books& books, const Gang& gang, Ending ending);
// Takes back all of a held gang's promises, and disbands it. Its members cool down, and then gather again.
void release_hold(Books& books, Gang& gang, const std::string& cause, Ending ending, Time now);
// The same, because kube-scheduler will not put this member on its planned node.
void release_ruled_out(Books& books, const std::string& uid, Time now);
// Takes back one member's promise. That disbands a gang which has no other.
void release_member(Books& books, const std::string& uid, const std::string& message, Ending ending,
                    Time now);

// How long to wait after so many setbacks.
Time::duration pause_after(const Books& books, int setbacks);

// Releases a held gang that has expired or been spoilt. Says whether it is still held.
bool review_hold(Books& books, Gang& gang, Time now);
// The watch shows that kube-scheduler has tried a member of a held gang and found no node to offer us.
void note_unheard_refusal(Books& books, const std::string& uid, Time now);

}  // namespace rayberth
