#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "pactline/core/source.hpp"

/// Portable SQL that stands for a part of an imported file. Each byte points back at that part, so
/// the binder's messages do too.
namespace pactline::core {

using SqlPieces = std::vector<SourceText>;

SourceText sql_at(std::string text, const Span& span);
/// `pattern` with a piece in the place of each of `$1` to `$9`.
SourceText compose_sql(std::string_view pattern, const SqlPieces& pieces, const Span& span);
SourceText join_sql(std::span<const SourceText> pieces, std::string_view separator,
                    const Span& span);

std::string sql_name(std::string_view name);
std::string sql_string(std::string_view text);

}  // namespace pactline::core
