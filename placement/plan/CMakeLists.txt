add_folder_library(rayberth_plan)
target_link_libraries(rayberth_plan PUBLIC rayberth_cluster)
# Lets the compiler vectorise the sum over shapes. It needs no OpenMP run time.
# Clang refuses a precompiled header that was made without the flag.
set_source_files_properties(scorer.cc PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
