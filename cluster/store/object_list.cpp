#include "cluster/store/object_list.hpp"

#include <fmt/format.h>

#include "cluster/client/url.hpp"

namespace crdgate {

ObjectList::ObjectList(const Crd& crd, std::string_view version)
    : prefix_(fmt::format("/apis/{}/{}", url_escape(crd.group), url_escape(version))),
      plural_(url_escape(crd.names.plural)),
      is_namespaced_(crd.scope != "Cluster") {}

std::string ObjectList::path() const {
  return fmt::format("{}/{}", prefix_, plural_);
}

std::string ObjectList::path_of(const ObjectName& object) const {
  return fmt::format("{}?fieldSelector=metadata.name%3D{}", collection_of(object), url_escape(object.name));
}

std::string ObjectList::item_path(const ObjectName& object) const {
  return fmt::format("{}/{}", collection_of(object), url_escape(object.name));
}

std::string ObjectList::collection_of(const ObjectName& object) const {
  return fmt::format("{}{}/{}", prefix_,
                     is_namespaced_ ? "/namespaces/" + url_escape(object.namespace_name) : "", plural_);
}

ObjectName name_of_object(const Value& object) {
  return {std::string(object["metadata"]["namespace"].text()),
          std::string(object["metadata"]["name"].text())};
}

}  // namespace crdgate
