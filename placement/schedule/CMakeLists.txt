add_library(rayberth_schedule engine.cc engine_holds.cc engine_preemption.cc engine_waits.cc explanation.cc
            gang.cc ledger.cc)
target_link_libraries(rayberth_schedule PUBLIC rayberth_plan)
