#include "cli/output.hpp"

#include "base/format.hpp"

namespace pactline::cli {

Names region_nodes(const Plan& plan, DatabaseId database) {
  Names names;
  for (const auto& node : plan.nodes) {
    if (node.database == database) names.push_back(node.name);
  }
  return names;
}

Names lossy_columns(const Plan& plan, const Write& write) {
  Names notes;
  for (const auto& field : write.target.fields) {
    const auto mapping =
        plan.databases[write.fill.to].engine->dialect().map_type(field.type, write.target.decimals);
    if (mapping.fidelity == sql::Fidelity::lossy)
      notes.push_back(fmt("{} is {}: {}", field.name, mapping.declared, mapping.note));
  }
  return notes;
}

std::vector<Type> sample_types() {
  auto types = map_to_vector(scalar_kinds(), [](Kind kind) {
    return kind == Kind::decimal ? default_decimal : Type(kind);
  });
  types.push_back(Type::array_of(Kind::string));
  return types;
}

}  // namespace pactline::cli
