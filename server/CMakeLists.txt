add_folder_library(rayberth_server)
target_link_libraries(rayberth_server PUBLIC rayberth_runtime ${PROMETHEUS_CORE})
