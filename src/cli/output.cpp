#include "cli/output.hpp"

#include "base/format.hpp"

namespace pactline::cli {

std::vector<Type> sample_types() {
  auto types = map_to_vector(scalar_kinds(), [](Kind kind) {
    return kind == Kind::decimal ? default_decimal : Type(kind);
  });
  types.push_back(Type::array_of(Kind::string));
  return types;
}

}  // namespace pactline::cli
