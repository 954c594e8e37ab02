add_library(rayberth_simulate chart.cc experiments.cc policies.cc sample.cc trace.cc workload.cc)
target_link_libraries(rayberth_simulate PUBLIC rayberth_schedule PRIVATE Boost::headers)
