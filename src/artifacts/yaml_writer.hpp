#pragma once

#include "artifacts/json.hpp"

namespace pactline::core {

/// A number that is written with exactly these digits.
Document exact_numeral(const std::string& digits);

/// Text stays text, under YAML 1.1 as under 1.2.
std::string to_yaml_text(const Document& document);

}  // namespace pactline::core
