add_library(rayberth_webhook admission.cc certificate_keeper.cc certificates.cc cluster_mutation.cc
            node_cache.cc owner_rules.cc placement_mutation.cc pod_cache.cc pod_mutation.cc
            ray_cluster_cache.cc repair.cc webhook.cc)
target_link_libraries(rayberth_webhook PUBLIC rayberth_advisor rayberth_client rayberth_server)
