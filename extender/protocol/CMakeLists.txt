add_library(rayberth_protocol bindings.cc leadership.cc objects.cc patches.cc verbs.cc wire.cc)
target_link_libraries(rayberth_protocol PUBLIC rayberth_schedule)
