#pragma once

#include <string>
#include <string_view>

#include "bind/pipeline.hpp"
#include "model/profile.hpp"

namespace pactline::core {

/// A diagnostic's message for people who may not see the data. One that could quote a value, as an
/// engine's or a file reader's can, gives way to the title of its code.
std::string shareable_message(std::string_view id, const std::string& message,
                              const std::string& node);

/// The pipeline without any source's `query` or `where` into which the profile has put a variable.
Pipeline without_interpolated_sql(Pipeline pipeline, const Profile& profile);

}  // namespace pactline::core
