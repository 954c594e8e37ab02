add_library(rayberth_plan affinity.cc casualties.cc clearing.cc demand.cc domains.cc draft.cc gang_plan.cc head.cc
            matching.cc miss.cc pod_set.cc refusal.cc rules.cc scorer.cc single.cc spread.cc topology.cc victims.cc)
target_link_libraries(rayberth_plan PUBLIC rayberth_cluster)
# Lets the compiler vectorise the sum over shapes. It needs no OpenMP run time.
set_source_files_properties(scorer.cc PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
