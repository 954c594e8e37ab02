add_library(rayberth_api budget.cc meta.cc node.cc pod.cc pod_requests.cc quantity.cc ray_cluster.cc
            scheduling.cc selector.cc timestamp.cc)
target_link_libraries(rayberth_api PUBLIC rayberth_document)
