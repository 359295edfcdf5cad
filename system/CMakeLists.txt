crdgate_library(crdgate_system . PUBLIC crdgate_document OpenSSL::SSL Threads::Threads PRIVATE PkgConfig::absl_time)
