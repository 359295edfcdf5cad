add_executable(stored_objects_speed main.cpp ../../apiserver/control_plane.cpp)
target_link_libraries(stored_objects_speed PRIVATE crdgate_test_support crdgate_cluster)
add_dependencies(stored_objects_speed crdgate)
