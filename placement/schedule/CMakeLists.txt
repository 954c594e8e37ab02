add_library(rayberth_schedule announce.cc backfill.cc binding.cc books.cc enlist.cc eviction.cc explanation.cc
            failure.cc formation.cc holds.cc intake.cc ledger.cc offers.cc preemption.cc proposal.cc queue.cc
            reserving.cc roster.cc scheduler.cc sightings.cc singles.cc status.cc survey.cc window.cc)
target_link_libraries(rayberth_schedule PUBLIC rayberth_plan PRIVATE Boost::headers)
