crdgate_library(crdgate_cluster . PUBLIC crdgate_document OpenSSL::SSL PRIVATE Boost::headers Threads::Threads)
set_source_files_properties(client.cpp PROPERTIES COMPILE_DEFINITIONS CRDGATE_VERSION="${PROJECT_VERSION}")
