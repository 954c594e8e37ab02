add_folder_library(rayberth_text)
target_link_libraries(rayberth_text PUBLIC fmt::fmt PRIVATE Boost::headers)
