#include "bind/native.hpp"

#include "bind/syntax.hpp"

namespace pactline::core {

NativeSql bind_native(const SourceText& sql, const Environment& environment) {
  auto text = syntax::Tree::split_native(sql);
  return {"", sql.whole(), std::move(text.pieces),
          map_to_vector(text.parameters, [&](const auto& use) {
            return environment.parameter(use.first, use.second);
          })};
}

}  // namespace pactline::core
