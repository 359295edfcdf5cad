add_executable(check_speed check_speed.cpp)
target_link_libraries(check_speed PRIVATE crdgate_test_support PkgConfig::yaml)
add_dependencies(check_speed crdgate)
