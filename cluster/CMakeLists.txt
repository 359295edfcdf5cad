crdgate_library(crdgate_client client PUBLIC crdgate_system PRIVATE Boost::url)
set_source_files_properties(client/client.cpp PROPERTIES COMPILE_DEFINITIONS CRDGATE_VERSION="${PROJECT_VERSION}")
crdgate_library(crdgate_store store PUBLIC crdgate_client crdgate_verdict)
crdgate_library(crdgate_migrate migrate PUBLIC crdgate_store)
