crdgate_library(crdgate_document document PUBLIC fmt::fmt PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::yaml)
crdgate_library(crdgate_model model PUBLIC crdgate_document)
crdgate_library(crdgate_objects objects PUBLIC crdgate_model PRIVATE Boost::headers PkgConfig::re2)
