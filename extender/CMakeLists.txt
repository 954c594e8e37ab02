add_library(rayberth_extender courier.cc extender.cc feeds.cc lease.cc scheduler_metrics.cc)
target_link_libraries(rayberth_extender PUBLIC rayberth_client rayberth_protocol rayberth_server)
