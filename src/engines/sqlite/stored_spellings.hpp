#pragma once

#include <optional>
#include <string>

#include "pactline/core/type.hpp"

namespace pactline::core::sqlite {

/// SQLite has no type for a UUID, a time or a boolean, so each application spells them in its own
/// way, and finds a row only by that spelling. This gives SQL that turns the value `{0}`, as
/// Pactline stores it, into the spelling of `sample`. It is empty if the two are the same, and
/// nothing if that spelling cannot be known, as for a count of seconds or milliseconds.
std::optional<std::string> spelling_like(const std::optional<std::string>& sample,
                                         const std::string& declared, Kind kind);

}  // namespace pactline::core::sqlite
