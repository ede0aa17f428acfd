#include "artifacts/dtcs_writer.hpp"

#include <algorithm>

#include "artifacts/dtcs_action_writer.hpp"
#include "model/dtcs_marks.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

std::string dtcs_type(const Type& type) {
  switch (type.kind) {
    case Kind::integer: return "integer";
    case Kind::decimal:
    case Kind::floating: return "decimal";
    case Kind::timestamp:
    case Kind::timestamptz: return "datetime";
    case Kind::uuid:
    case Kind::json: return "string";
    case Kind::interval: return "duration";
    case Kind::array: return fmt("list<{}>", dtcs_type(type.element()));
    default: return to_string(type);
  }
}

Document port_of(const std::string& name, const FiledContract& contract) {
  const auto fields = map_to_vector(contract.spec.fields(), [](const Field& field) {
    return Document{
        {"name", field.name}, {"type", dtcs_type(field.type)}, {"nullable", field.nullable}};
  });
  Document port{{"id", port_id(name)},
                {"pactline:contract", fmt("data/{}.odcs.yaml", contract.stem)},
                {"schema", {{"fields", fields}}}};
  if (port_id(name) != name) port["pactline:table"] = name;
  return port;
}

Document implementation_of(const Transformation& spec) {
  Document written;
  if (spec.function && !spec.outputs.front().sql)
    written["description"] = "A native function of the program that wrote this contract.";
  for (const auto& parameter : spec.parameters)
    written["parameters"][parameter.name] = parameter_document(parameter);
  for (const auto& output : spec.outputs) {
    if (output.sql) written["sql"][output.name] = output.sql->text;
    for (const auto& raw : output.raw)
      written["raw_sql"][raw.dialect.name][output.name] = raw.sql.text;
  }
  return written;
}

Names inputs_read_by(const ir::RelPtr& query, const std::vector<NamedDataset>& ports) {
  if (ports.empty()) return {unused_port};
  auto read = ports;
  if (query)
    std::erase_if(read, [inputs = inputs_in(query)](const NamedDataset& port) {
      return !std::ranges::contains(inputs, port.dataset);
    });
  return map_to_vector(read.empty() ? ports : read,
                       [](const NamedDataset& port) { return port_id(port.name); });
}

}  // namespace

// It has actions or SQL and never both, so that no edit of one is hidden by the other.
Document dtcs_document(const FiledTransformation& transformation,
                       const std::vector<FiledContract>& contracts) {
  const auto& [name, stem, spec, queries, ports] = transformation;
  const auto as_port = [&](const auto& port) {
    return port_of(port.name, *find_named(contracts, port.contract.name));
  };
  Document document{{"dtcsVersion", "1.0.0"}, {"id", stem}, {"name", name}, {"version", "1.0.0"}};
  if (!spec.description.empty()) document["metadata"]["description"] = spec.description;
  document["inputs"] = map_to_vector(spec.inputs, as_port);
  if (spec.inputs.empty()) {
    const Document field{{"name", unused_port}, {"type", "boolean"}, {"nullable", true}};
    document["inputs"].push_back({{"id", unused_port},
                                  {unused_key, true},
                                  {"schema", {{"fields", Document::array({field})}}}});
  }
  document["outputs"] = map_to_vector(spec.outputs, as_port);
  const bool is_plain = spec.parameters.empty() && spec.outputs.front().raw.empty() &&
                        !std::ranges::contains(queries, nullptr);
  const auto written = is_plain ? write_dtcs_actions(queries, ports) : std::nullopt;
  if (written) {
    document["semanticActions"] = written->actions;
    document["semantics"]["ordering"] = {
        {"mode", "explicit"}, {"order", map_to_vector(written->actions, [](const Document& action) {
                                 return action["id"];
                               })}};
  } else {
    document["pactline:implementation"] = implementation_of(spec);
  }
  for (std::size_t at = 0; at < spec.outputs.size(); ++at) {
    document["lineage"]["mappings"].push_back(
        {{"output", spec.outputs[at].name},
         {"inputs", written ? written->inputs[at] : inputs_read_by(queries[at], ports)}});
  }
  return document;
}

Document parameter_document(const ParameterSpec& parameter) {
  const auto& domain = parameter.domain;
  const auto text = [&](const Value& value) {
    return is_null(value) ? Document() : Document(to_text(view(value), domain.type.kind));
  };
  Document written{{"type", to_string(domain.type)}};
  if (domain.nullable) written["nullable"] = true;
  for (const auto& bound : domain.bounds) written[to_string(bound.comparison)] = text(bound.limit);
  if (domain.values) written["values"] = map_to_vector(*domain.values, text);
  if (domain.pattern) written["pattern"] = *domain.pattern;
  if (domain.min_length) written["min_length"] = *domain.min_length;
  if (domain.max_length) written["max_length"] = *domain.max_length;
  if (parameter.fallback) written["default"] = text(*parameter.fallback);
  set_if_given(written, "description", parameter.description);
  return written;
}

}  // namespace pactline::core
