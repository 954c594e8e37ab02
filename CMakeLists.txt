cmake_minimum_required(VERSION 3.25)
project(rayberth VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Admission webhook and kube-scheduler extender for Ray on Kubernetes")

option(RAYBERTH_TESTS "Build the tests" ON)
option(RAYBERTH_WERROR "Treat warnings as errors" OFF)
set(RAYBERTH_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Libraries.cmake)

# A library of every source file in the current folder, except a program's main.cc.
function(add_folder_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} ${sources})
endfunction()

# One target a folder, each listed after those it depends on.
add_subdirectory(text)
add_subdirectory(document)
add_subdirectory(runtime)
add_subdirectory(kube/api)
add_subdirectory(labels)
add_subdirectory(placement/workload)
add_subdirectory(placement/cluster)
add_subdirectory(placement/plan)
add_subdirectory(placement/policy)
add_subdirectory(placement/schedule)
add_subdirectory(advisor)
add_subdirectory(simulate)
add_subdirectory(extender/protocol)
add_subdirectory(status)
add_subdirectory(kube/client)
add_subdirectory(server)
add_subdirectory(webhook)
add_subdirectory(extender)
add_subdirectory(cli)

include(cmake/Packaging.cmake)

if(RAYBERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/PrecompiledHeaders.cmake)
if(RAYBERTH_SANITIZE AND NOT RAYBERTH_SANITIZE MATCHES fuzzer)
  shorten_sanitized_build()
endif()
