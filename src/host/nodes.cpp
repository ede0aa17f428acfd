#include "host/nodes.hpp"

namespace pactline::core {
namespace {

using namespace std::string_view_literals;
using Shape = yaml::Node::Shape;

constexpr auto place_key = "\0at"sv;
constexpr auto sql_key = "\0sql"sv;

Document place_of(const Document& value, const Document& outer) {
  return value.contains(place_key) ? value[place_key] : outer;
}

}  // namespace

Span span_at(const Document& place, const std::string& text) {
  if (place.is_null()) return {};
  return {std::make_shared<const SourceFile>(place[0].get<std::string>(), text,
                                             place[1].get<std::size_t>()),
          0, text.size()};
}

yaml::NodePtr node_of(const Document& value, const Document& place) {
  const auto here = place_of(value, place);
  yaml::Node node{.span = span_at(here)};
  if (value.contains(sql_key)) {
    const auto text = value[sql_key].get<std::string>();
    node = {Shape::scalar, span_at(here, text), text};
  } else if (value.is_object()) {
    node.shape = Shape::map;
    for (const auto& [key, inner] : value.items()) {
      if (key != place_key)
        node.entries.push_back({key, span_at(place_of(inner, here)), node_of(inner, here)});
    }
  } else if (value.is_array()) {
    node.shape = Shape::list;
    for (const auto& item : value) node.items.push_back(node_of(item, here));
  } else if (!value.is_null()) {
    node.shape = Shape::scalar;
    node.text = value.is_string() ? value.get<std::string>() : value.dump();
    node.is_quoted = value.is_string();
  }
  return std::make_shared<const yaml::Node>(std::move(node));
}

}  // namespace pactline::core
