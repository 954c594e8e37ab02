add_folder_library(rayberth_webhook)
target_link_libraries(rayberth_webhook PUBLIC rayberth_input rayberth_client rayberth_server)

# The hook as a string literal, without its comments and empty lines.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS drain_hook.sh)
file(READ drain_hook.sh script)
string(REGEX REPLACE "\n( *#[^\n]*\n|\n)+" "\n" script "\n${script}")
file(CONFIGURE OUTPUT drain_hook.inc CONTENT "R\"bash(@script@)bash\"\n" @ONLY)
set_source_files_properties(drain.cc PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
