cmake_minimum_required(VERSION 3.25)
project(crdgate VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Validating admission webhook and CLI for CustomResourceDefinitions")

option(CRDGATE_BUILD_TESTS "Build the tests" ON)
include(CMakeDependentOption)
cmake_dependent_option(CRDGATE_STATIC "Link in every library but the C library and OpenSSL" ON
                       "CMAKE_BUILD_TYPE STREQUAL Release" OFF)
set(CRDGATE_SANITIZERS "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(validation)
add_compile_definitions(CRDGATE_VERSION="${PROJECT_VERSION}")
add_subdirectory(server)
# A review spends its time in validation/ and server/. The rest compiles in two thirds of the time with -O1.
add_compile_options($<$<CONFIG:Release>:-O1>)
add_subdirectory(system)
add_subdirectory(cluster)
add_subdirectory(certs)
add_subdirectory(cli)
include(cmake/Packaging.cmake)

if(CRDGATE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
