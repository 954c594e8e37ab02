add_folder_library(rayberth_document)
target_link_libraries(rayberth_document PUBLIC rayberth_text
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json yaml-cpp)
