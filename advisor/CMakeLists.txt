add_library(rayberth_advisor checks.cc fit.cc gang_checks.cc group_labels.cc label_checks.cc ray_manifest.cc ray_resources.cc
            resource_checks.cc)
target_link_libraries(rayberth_advisor PUBLIC rayberth_plan)
