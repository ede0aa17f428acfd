#pragma once

#include "artifacts/json.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// `[file, line]`, or null. `text` is what a message shows of it.
Span span_at(const Document& place, const std::string& text = "");

/// A project that a program has described, as if it were read from pactline.yaml. A map can say
/// where it was written, under the key `\0at`. One with the key `\0sql` stands for that query.
yaml::NodePtr node_of(const Document& value, const Document& place);

}  // namespace pactline::core
