set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a small file's compile time goes on the standard library, so each target is compiled as one file.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files of a target as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0 CACHE STRING "How many files; 0 is all of a target")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2 -ffunction-sections -fdata-sections")

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave out what keeps its default, which is the point of them.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Werror=switch -Wno-missing-field-initializers -fstack-protector-strong)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# Every library here ends up in a program, and code for a program is quicker than code for a shared library.
add_compile_options(-fPIE -fno-plt)
add_link_options(-pie LINKER:-z,relro,-z,now $<$<CONFIG:Release>:LINKER:--gc-sections>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports these inside std::string and std::variant once it has inlined them (its bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
else()
  # libstdc++ 12 calls a function that it deprecates, in std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  add_compile_options(-Werror=thread-safety)
endif()

if(CMAKE_UNITY_BUILD)
  # One file's locals would shadow another's constants, and GCC would take every file for a header.
  add_compile_options(-Wno-shadow "$<$<CXX_COMPILER_ID:GNU>:-Wshadow=local;-Wno-subobject-linkage>")
endif()

set(sanitized 0)
if(CRDGATE_SANITIZERS)
  set(sanitized 1)
  add_compile_options(-fsanitize=${CRDGATE_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CRDGATE_SANITIZERS})
  # GCC warns of the fences in Asio, which ThreadSanitizer cannot follow.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()

function(crdgate_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} ${ARGN})
endfunction()
