# The page's scripts share one scope, and are joined in this order.
set(page_files page.html page.css dom.js words.js map.js panels.js main.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
add_custom_command(OUTPUT page_files.cc
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=page_files.cc
                           -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
                   DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM)

add_folder_library(rayberth_status)
target_sources(rayberth_status PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
target_link_libraries(rayberth_status PUBLIC rayberth_client rayberth_input rayberth_protocol)
