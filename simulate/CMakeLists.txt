add_library(rayberth_simulate chart.cc csv.cc experiments.cc job_models.cc job_replay.cc jobs.cc
            policies.cc sample.cc trace.cc workload.cc)
target_link_libraries(rayberth_simulate PUBLIC rayberth_schedule PRIVATE Boost::headers)
