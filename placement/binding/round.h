#pragma once

#include "placement/binding/evictions.h"

namespace rayberth {

// The round that carries the plan out for the gang, before its first step. With no victims it only reserves.
Reservation reservation_for(const Gang& gang, const Plan& plan, const Cluster& cluster, Time now);

// What one of its victims is told.
Evictions::Grounds grounds_for(const Reservation& round, const PodEntry& victim, const Cluster& cluster,
                               Time now);
// Such as "3 pods, to start job ml/train on 2 nodes (a, b)".
std::string describe_round(const Reservation& round, const Cluster& cluster);

// Takes the pods that are yet to be created out of a plan that is about to be granted, and reserves their
// room.
Reservation reserve_for_later(const Gang& gang, Plan& plan, const Cluster& cluster, Time now);

}  // namespace rayberth
