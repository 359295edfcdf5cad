file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(crdgate ${sources})
set_target_properties(crdgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(crdgate PRIVATE crdgate_examples crdgate_server crdgate_migrate crdgate_suites Boost::headers CLI11::CLI11)
