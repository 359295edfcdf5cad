crdgate_library(crdgate_system . PUBLIC crdgate_document OpenSSL::SSL Threads::Threads PRIVATE ${CCTZ_LIBRARY})
