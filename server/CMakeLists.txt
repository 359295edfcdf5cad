crdgate_library(crdgate_server . PUBLIC crdgate_store crdgate_certs
                PRIVATE Boost::url OpenSSL::SSL PkgConfig::absl_time Threads::Threads)
