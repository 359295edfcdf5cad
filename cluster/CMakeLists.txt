crdgate_library(crdgate_client client PUBLIC crdgate_system PRIVATE Boost::url)
crdgate_library(crdgate_store store PUBLIC crdgate_client crdgate_verdict PRIVATE PkgConfig::zlib)
crdgate_library(crdgate_migrate migrate PUBLIC crdgate_store)
