add_folder_library(rayberth_runtime)
target_link_libraries(rayberth_runtime PUBLIC rayberth_document Boost::headers OpenSSL::SSL Threads::Threads
                      PRIVATE spdlog::spdlog)
