add_library(crdgate_bench_support STATIC workloads.cpp ../apiserver/control_plane.cpp)
target_link_libraries(crdgate_bench_support PUBLIC crdgate_test_support crdgate_client)

add_custom_target(benchmarks DEPENDS crdgate)
foreach(program review_speed scan_speed check_speed suite_speed)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE crdgate_bench_support PkgConfig::re2 PkgConfig::yaml)
  add_dependencies(benchmarks ${program})
endforeach()
target_link_libraries(suite_speed PRIVATE crdgate_suites)

add_executable(validate_speed validate_speed.cpp)
target_link_libraries(validate_speed PRIVATE crdgate_objects)
add_dependencies(benchmarks validate_speed)
