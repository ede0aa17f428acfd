#pragma once

#include "project/yaml.hpp"
#include "types/type.hpp"

namespace pactline {

/// Of an ODCS property, by its `logicalType` and whatever its other keys add to that.
Type odcs_type(const yaml::Node& property);

/// The `n` of a `physicalType` like `varchar(n)`.
std::optional<std::int64_t> odcs_length(const yaml::Node& property);

/// A key of the property's `logicalTypeOptions`, or of the property itself. Null if it is in
/// neither.
const yaml::Node* odcs_option(const yaml::Node& property, std::string_view key);

/// The value of one of an element's `customProperties`, or null.
const yaml::Node* odcs_custom(const yaml::Node& element, std::string_view name);

}  // namespace pactline
