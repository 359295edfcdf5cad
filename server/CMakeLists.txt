crdgate_library(crdgate_server . PUBLIC crdgate_verdict crdgate_certs crdgate_cluster
                PRIVATE Boost::headers OpenSSL::SSL PkgConfig::prometheus spdlog::spdlog Threads::Threads)
set_source_files_properties(metrics.cpp server.cpp PROPERTIES
                            COMPILE_DEFINITIONS CRDGATE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(process_memory.cpp PROPERTIES
                            COMPILE_DEFINITIONS CRDGATE_SANITIZED=${sanitized})
