# These always are the system's, which keeps them patched and knows where its trusted certificates are.
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

# Loading the others would be half of a short run, and a downloaded program could not count on their versions.
if(CRDGATE_STATIC)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
  set(Boost_USE_STATIC_LIBS ON)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
# Debian ships no archive of fmt.
add_library(crdgate_fmt INTERFACE)
target_link_libraries(crdgate_fmt INTERFACE $<IF:$<BOOL:${CRDGATE_STATIC}>,fmt::fmt-header-only,fmt::fmt>)

find_package(PkgConfig REQUIRED)
pkg_check_modules(absl_time REQUIRED IMPORTED_TARGET absl_time)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
