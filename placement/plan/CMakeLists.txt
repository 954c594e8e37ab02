add_folder_library(rayberth_plan)
target_link_libraries(rayberth_plan PUBLIC rayberth_cluster)
# Lets the compiler vectorise the sum over shapes. It needs no OpenMP run time.
target_compile_options(rayberth_plan PRIVATE -fopenmp-simd)
