# Of the server and the store it takes only the files that it needs, which spares the fuzzers' build all of Beast.
add_library(crdgate_fuzz_targets STATIC targets.cpp cel_targets.cpp helm_target.cpp
            ${PROJECT_SOURCE_DIR}/cluster/store/helm_apply.cpp
            ${PROJECT_SOURCE_DIR}/cluster/store/helm_record.cpp
            ${PROJECT_SOURCE_DIR}/cluster/store/stored_form.cpp
            ${PROJECT_SOURCE_DIR}/server/admission/admission_review.cpp)
target_link_libraries(crdgate_fuzz_targets PUBLIC crdgate_verdict PRIVATE PkgConfig::zlib)

add_executable(fuzz_tests replay_test.cpp)
target_link_libraries(fuzz_tests PRIVATE crdgate_test_support crdgate_fuzz_targets)
add_test(NAME fuzz COMMAND fuzz_tests)

if(CRDGATE_SANITIZERS MATCHES fuzzer)
  add_custom_target(fuzzers)
  foreach(target review yaml paths comparison helm_record cel_compile cel_evaluate)
    add_executable(fuzz_${target} entry.cpp)
    target_compile_definitions(fuzz_${target} PRIVATE CRDGATE_FUZZ_TARGET=fuzz_${target})
    target_link_libraries(fuzz_${target} PRIVATE crdgate_fuzz_targets)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${target})
  endforeach()
else()
  # So that the compiler and clang-tidy see it in every build.
  add_library(fuzz_entry OBJECT entry.cpp)
  target_compile_definitions(fuzz_entry PRIVATE CRDGATE_FUZZ_TARGET=fuzz_review)
  target_link_libraries(fuzz_entry PRIVATE crdgate_fuzz_targets)
endif()
