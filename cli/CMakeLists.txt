add_folder_library(rayberth_cli)
target_link_libraries(rayberth_cli PUBLIC rayberth_extender rayberth_simulate rayberth_status rayberth_webhook)

add_executable(rayberth main.cc)
target_link_libraries(rayberth PRIVATE rayberth_cli CLI11::CLI11)
target_compile_definitions(rayberth PRIVATE RAYBERTH_VERSION="${PROJECT_VERSION}")

# On PATH under this name, it is also `kubectl rayberth`.
file(CREATE_LINK rayberth ${PROJECT_BINARY_DIR}/kubectl-rayberth SYMBOLIC)
