#pragma once

#include "placement/schedule/books.h"

// From kube-scheduler's bind call to the Binding.
//
// The barrier keeps each member's call open until all have come. Their Bindings are first tried as dry runs,
// since one that another webhook refused afterwards would leave the gang partly bound.
namespace rayberth {

void take_bind_call(Books& books, const BindCall& call, Time now);
void take_bind_result(Books& books, const BindResult& result, Time now);

// Takes back the promises of a binding gang that nothing more can come of.
void review_binding(Books& books, Gang& gang, Time now);

}  // namespace rayberth
