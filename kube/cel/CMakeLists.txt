add_folder_library(rayberth_cel)
target_link_libraries(rayberth_cel PUBLIC rayberth_api PRIVATE ${RE2})
