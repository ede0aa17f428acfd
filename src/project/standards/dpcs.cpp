#include "project/standards/dpcs.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "project/invalid_rows.hpp"
#include "project/reading.hpp"
#include "project/standards/dtcs.hpp"
#include "project/standards/imported_rules.hpp"
#include "project/standards/written_sql.hpp"

namespace pactline {
namespace {

using yaml::as_reference;
using yaml::list_at;
using yaml::required_at;
using yaml::text_at;

Reference id_of(const yaml::Node& element) {
  return as_reference(required_at(element, "id", "this item"));
}

class DpcsReader {
 public:
  DpcsReader(const Importer::Document& document, Importer& importer)
      : document_(document), root_(*document.root), importer_(importer) {}

  std::vector<Node> read() {
    if (root_.get("dpcsVersion") == nullptr)
      fail(code::bad_value, root_.span, "this is not a DPCS pipeline",
           "one has `dpcsVersion`, `interface` and `steps`");
    const auto& interface = required_at(root_, "interface", "a DPCS pipeline");
    const auto each = [&](const yaml::Node& owner, const char* key,
                          void (DpcsReader::*read_one)(const yaml::Node&)) {
      for (const auto* item : list_at(owner, key))
        mistakes_.attempt([&] { std::invoke(read_one, this, *item); });
    };
    each(interface, "inputs", &DpcsReader::add_extract);
    each(root_, "steps", &DpcsReader::add_step);
    each(interface, "outputs", &DpcsReader::add_load);
    mistakes_.throw_if_errors();
    each(root_, "dataFlow", &DpcsReader::add_flow);
    mistakes_.throw_if_errors();
    connect();
    each(root_, "qualityGates", &DpcsReader::add_gate);
    mistakes_.throw_if_errors();
    warn_of_the_rest();
    return std::move(nodes_);
  }

 private:
  /// An end of a data flow, with the contract that its port names, if any.
  struct Endpoint {
    std::string name;  // As flows write it.
    Span span;
    std::size_t node;
    std::string port;  // Of a step.
    std::optional<Reference> contract;
    std::optional<Reference> from;  // The node that feeds it.
  };

  /// A `contractRef` is the id of a reference, or a location.
  [[nodiscard]] Reference location_of(const yaml::Node& reference) const {
    Names known;
    for (const auto* entry : list_at(root_, "contractReferences")) {
      if (known.emplace_back(id_of(*entry).name) == yaml::as_text(reference))
        return as_reference(required_at(*entry, "location", "this reference"));
    }
    if (reference.text.contains(".yaml") || reference.text.contains(".yml") ||
        reference.text.contains(".json"))
      return as_reference(reference);
    fail(code::unknown_name, reference.span,
         fmt("there is no contract reference `{}`", reference.text),
         suggest(reference.text, known, "references"));
  }

  std::optional<Reference> contract_of(const yaml::Node& element) {
    const auto* reference = element.get("contractRef");
    if (reference == nullptr) return std::nullopt;
    return Reference{importer_.use_contract(location_of(*reference), document_.folder).name,
                     reference->span};
  }

  Transformation transformation_of(const yaml::Node& step) {
    const auto* other_key = step.get("transformRef");
    const auto path = location_of(
        other_key != nullptr ? *other_key : required_at(step, "contractRef", "this step"));
    const auto folder = folder_with(path.name, document_.folder);
    auto& known = importer_.project().transformations;
    if (const auto found =
            std::ranges::find(known, importer_.open(path, folder).file, &Transformation::file);
        found != known.end())
      return *found;
    auto added = read_dtcs(path, folder, nullptr, importer_);
    added.name = unused_name(added.name, names_of(known));
    return known.emplace_back(std::move(added));
  }

  /// Ids may repeat between inputs, steps and outputs, and may hold dots. The names of nodes may
  /// not.
  [[nodiscard]] std::string free_name(const std::string& id) const {
    return unused_name(replace_all(id, ".", "_"), names_of(nodes_));
  }

  /// `pactline:node` holds the keys of a node that DPCS has no place for.
  Node& add_node(const yaml::Node& element, decltype(Node::body) body) {
    const auto id = id_of(element);
    Node node{free_name(id.name), id.span, std::move(body)};
    if (const auto* more = element.get("pactline:node")) {
      auto* step = std::get_if<StepNode>(&node.body);
      const bool is_load = std::holds_alternative<LoadNode>(node.body);
      yaml::Section section(
          *more, fmt("node `{}`", id.name), id.span,
          is_load ? yaml::Keys{{"description"}}
                  : checked_node_keys(step != nullptr ? Names{"parameters"} : Names{}));
      node.description = section.description();
      if (!is_load) read_invalid_rows(section, node);
      if (step != nullptr)
        section.each("parameters", [&](const yaml::Entry& given) {
          step->arguments.push_back(yaml::as_argument(given));
        });
      section.finish();
    }
    return nodes_.emplace_back(std::move(node));
  }

  static Reference asset_of(const yaml::Node& port) {
    for (const auto* key : {"pactline:asset", "etlantic:binding"}) {
      if (const auto* name = port.get(key)) return as_reference(*name);
    }
    return id_of(port);
  }

  void add_extract(const yaml::Node& port) {
    required_at(port, "contractRef", "this input");
    add_node(port, ExtractNode{asset_of(port), *contract_of(port)});
    sources_.push_back({"interface.inputs." + id_of(port).name, port.span, nodes_.size() - 1});
  }

  void add_load(const yaml::Node& port) {
    add_node(port, LoadNode{asset_of(port), {}, contract_of(port)});
    destinations_.push_back(
        {"interface.outputs." + id_of(port).name, id_of(port).span, nodes_.size() - 1});
  }

  void add_step(const yaml::Node& step) {
    const auto id = id_of(step);
    if (const auto type = text_at(step, "type"); type != "dtcs:transform")
      fail(code::not_available, id.span, fmt("Pactline cannot run a step of the type `{}`", type),
           "a step is a `dtcs:transform`");
    const auto used = transformation_of(step);
    add_node(step, StepNode{{used.name, id.span}});
    const auto endpoint = [&](const char* side, const std::string& port) {
      const auto declared = list_at(step, side);
      const auto found =
          std::ranges::find(declared, port, [](const auto* item) { return id_of(*item).name; });
      return Endpoint{fmt("steps.{}.{}.{}", id.name, side, port), id.span, nodes_.size() - 1, port,
                      found != declared.end() ? contract_of(**found) : std::nullopt};
    };
    for (const auto& input : used.inputs) destinations_.push_back(endpoint("inputs", input.name));
    for (const auto& output : used.outputs) sources_.push_back(endpoint("outputs", output.name));
  }

  static Endpoint& find(std::vector<Endpoint>& endpoints, const yaml::Node& name,
                        std::string_view things) {
    if (auto* found = find_named(endpoints, yaml::as_text(name))) return *found;
    fail(code::unknown_name, name.span, fmt("`{}` is not among the {} of flows", name.text, things),
         suggest(name.text, names_of(endpoints), things));
  }

  [[nodiscard]] Reference result_of(const Endpoint& source, const Span& span) const {
    return {nodes_[source.node].name + (source.port.empty() ? "" : "." + source.port), span};
  }

  /// The rows as a node that holds them to one more contract, if there is one.
  Reference under(const std::optional<Reference>& contract, const Reference& rows) {
    if (!contract) return rows;
    const auto [known, is_new] =
        checked_.try_emplace({rows.name, contract->name}, free_name(rows.name + "_checked"));
    if (!is_new) return {known->second, rows.span};
    const auto& columns = find_named(importer_.project().contracts, contract->name)->columns;
    const auto names =
        map_to_vector(columns, [](const ColumnSpec& column) { return sql_name(column.name); });
    const auto table = join(map_to_vector(split(rows.name, "."), sql_name), ".");
    nodes_.push_back(
        {known->second, contract->span,
         InlineStepNode{sql_at(fmt("select {} from {}", join(names, ", "), table), contract->span),
                        contract}});
    return {known->second, rows.span};
  }

  void add_flow(const yaml::Node& flow) {
    const auto& from = required_at(flow, "from", "this flow");
    const auto& source = find(sources_, from, "sources");
    auto& destination = find(destinations_, required_at(flow, "to", "this flow"), "destinations");
    if (destination.from)
      fail(code::repeated_name, flow.span, fmt("two flows end at `{}`", destination.name),
           "combine them in a step");
    destination.from =
        under(destination.contract,
              under(contract_of(flow), under(source.contract, result_of(source, from.span))));
  }

  void connect() {
    for (const auto& [name, span, node, port, contract, from] : destinations_) {
      if (!from) {
        mistakes_.error(code::unbound_input, span, fmt("no flow ends at `{}`", name),
                        "add one under `dataFlow`");
      } else if (auto* load = std::get_if<LoadNode>(&nodes_[node].body)) {
        load->from = *from;
      } else {
        std::get<StepNode>(nodes_[node].body).inputs.push_back({port, span, *from});
      }
    }
  }

  [[nodiscard]] Names contracts_in_use() const {
    Names names;
    for (const auto& node : nodes_) {
      if (const auto* extract = std::get_if<ExtractNode>(&node.body))
        names.push_back(extract->contract.name);
      if (const auto* step = std::get_if<InlineStepNode>(&node.body))
        names.push_back(step->contract->name);
      if (const auto* load = std::get_if<LoadNode>(&node.body); load != nullptr && load->contract)
        names.push_back(load->contract->name);
    }
    return names;
  }

  /// Every contract is checked before anything is published, which is all that most gates ask. Any
  /// other is a rule of what the pipeline reads.
  void add_gate(const yaml::Node& gate) {
    const auto in_use = contracts_in_use();
    const auto is_met = [&](const yaml::Node* criterion) {
      Diagnostics unreadable;
      std::optional<Reference> contract;
      unreadable.attempt([&] { contract = contract_of(*criterion); });
      return contract && has_name(in_use, contract->name) &&
             criterion->get("expression") == nullptr;
    };
    if (in_use.empty() || std::ranges::all_of(list_at(gate, "criteria"), is_met)) return;
    ImportedRules(*find_named(importer_.project().contracts, in_use.front()))
        .refuse("gate." + id_of(gate).name, gate,
                "it is a quality gate that asks for more than the pipeline's contracts");
  }

  void warn_of_the_rest() const {
    for (const auto* key : {"controlFlow", "execution", "scheduling", "failureSemantics"}) {
      const auto* entry = root_.find(key);
      if (entry == nullptr || (entry->value->items.empty() && entry->value->entries.empty()))
        continue;
      importer_.diagnostics().warn(
          code::not_available, entry->key_span, fmt("Pactline does not act on `{}`", key),
          "every step runs, in one transaction, with the profile's `retries`");
    }
  }

  const Importer::Document& document_;
  const yaml::Node& root_;
  Importer& importer_;
  std::vector<Node> nodes_;
  std::vector<Endpoint> sources_;
  std::vector<Endpoint> destinations_;
  std::map<std::pair<std::string, std::string>, std::string> checked_;  // Nodes that `under` added.
  Diagnostics mistakes_;
};

}  // namespace

std::vector<Node> read_dpcs(const Reference& path, const Folder& folder, Importer& importer) {
  return DpcsReader(importer.open(path, folder), importer).read();
}

}  // namespace pactline
