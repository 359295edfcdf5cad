find_package(Catch2 REQUIRED)

# Tests spend their time in the product, and optimising Catch2's macros would triple their build time.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

crdgate_library(crdgate_test_support support PUBLIC Catch2::Catch2 crdgate_model PRIVATE OpenSSL::SSL)
target_compile_definitions(crdgate_test_support PUBLIC CRDGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The benchmarks take the rest of the library, and neither Catch2 nor its main.
set_source_files_properties(support/main.cpp support/golden.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(support/process.cpp PROPERTIES
                            COMPILE_DEFINITIONS CRDGATE_PROGRAM="${PROJECT_BINARY_DIR}/crdgate")

if(CRDGATE_SANITIZERS STREQUAL "thread")
  # The differential tests run on one thread, and would only be slow under ThreadSanitizer.
  set(test_filter "~[differential]")
endif()

# One program a folder. Status 77 means that it was skipped, and has said why.
function(crdgate_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE crdgate_test_support ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_tests ${test_filter})
  set_tests_properties(${folder} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800)
endfunction()

crdgate_tests(validation crdgate_examples)
crdgate_tests(cluster crdgate_certs crdgate_migrate)
crdgate_tests(certs crdgate_certs)
crdgate_tests(cli crdgate_verdict)
crdgate_tests(server crdgate_server)
crdgate_tests(apiserver crdgate_server PkgConfig::re2)
crdgate_tests(chart crdgate_verdict)
crdgate_tests(robustness crdgate_client)
target_sources(robustness_tests PRIVATE apiserver/control_plane.cpp apiserver/review_server.cpp apiserver/differential/dice.cpp)
add_dependencies(cli_tests crdgate)
add_dependencies(server_tests crdgate)
add_dependencies(apiserver_tests crdgate)
add_dependencies(robustness_tests crdgate)
target_compile_definitions(server_tests PRIVATE CRDGATE_SANITIZED=${sanitized})

add_executable(conversion_webhook install/conversion_webhook.cpp apiserver/review_server.cpp)
target_link_libraries(conversion_webhook PRIVATE crdgate_test_support crdgate_system)

add_test(NAME scripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/check-includes-test)
add_test(NAME release COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/release-test)
set_tests_properties(release PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME action COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/action-base-test)

# Under a sanitizer their figures would mean nothing.
if(NOT sanitized)
  add_subdirectory(bench)
endif()
add_subdirectory(fuzz)
