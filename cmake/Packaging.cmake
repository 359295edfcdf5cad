include(GNUInstallDirs)

install(TARGETS crdgate)

# kubectl finds its plugins by name.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK crdgate ${PROJECT_BINARY_DIR}/links/kubectl-crdgate SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ TYPE BIN)

install(FILES LICENSE README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs ${PROJECT_BINARY_DIR}/licenses TYPE DOC OPTIONAL)
install(DIRECTORY charts DESTINATION ${CMAKE_INSTALL_DATADIR}/crdgate OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The crdgate authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "crdgate refuses Kubernetes CRDs that cannot work, and changes that would harm stored objects.")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
