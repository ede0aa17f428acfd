#pragma once

#include <utility>
#include <variant>

namespace pactline::core {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Visits a variant. Give one case per alternative, so that a new one fails to compile.
template <class Variant, class... Cases>
decltype(auto) match(Variant&& variant, Cases&&... cases) {
  return std::visit(Overloaded{std::forward<Cases>(cases)...}, std::forward<Variant>(variant));
}

}  // namespace pactline::core
