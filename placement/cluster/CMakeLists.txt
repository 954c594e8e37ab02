add_library(rayberth_cluster amounts.cc cluster.cc limit.cc pod_needs.cc ray_cluster_needs.cc)
target_link_libraries(rayberth_cluster PUBLIC rayberth_labels)
