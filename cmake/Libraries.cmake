# Every library comes from the system: configuring and building need no network.
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL 3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_library(RE2 re2 REQUIRED)
# prometheus-cpp's own package file also pulls in its HTTP server and client, which are not used.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
