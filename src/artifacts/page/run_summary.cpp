#include "artifacts/page/run_summary.hpp"

#include "artifacts/json.hpp"
#include "artifacts/shareable.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

std::string changes_of(const Document& load) {
  Names parts;
  for (const auto* key : {"inserted", "updated", "deleted"}) {
    if (const std::int64_t count = load.at(key); count > 0)
      parts.push_back(fmt("{} {}", with_commas(count), key));
  }
  return join(parts, ", ");
}

RunSummary::Node read_node(const std::string& name, const Document& node, const Document& loads) {
  RunSummary::Node read{.name = name,
                        .engine = node.at("engine"),
                        .invalid = node.at("invalid"),
                        .time = Seconds(node.at("seconds").get<double>()),
                        .passed = node.at("passed")};
  if (!node.at("rows").is_null()) read.rows = node.at("rows").get<std::int64_t>();
  for (const auto& found : node.value("measures", Document::array()))
    read.measures.push_back({found.at("rule"),
                             found.at("sql") == true ? "" : found.at("value").get<std::string>(),
                             found.at("passed")});
  if (!loads.contains(name)) return read;
  read.outcome = replace_all(loads[name].at("outcome").get<std::string>(), "_", " ");
  if (read.outcome == "committed") read.changes = changes_of(loads[name]);
  return read;
}

RunSummary read_report(const Document& report) {
  RunSummary summary{report.at("run_id"), report.at("status"), report.at("dry_run"),
                     Seconds(report.at("seconds").get<double>())};
  for (const auto& [name, node] : report.at("nodes").items())
    summary.nodes.push_back(read_node(name, node, report.at("loads")));
  for (const auto& found : report.at("diagnostics")) {
    if (found.at("severity") == "note") continue;
    auto& finding = summary.findings.emplace_back(found.at("code"), found.at("severity"),
                                                  found.value("node", ""));
    finding.message = shareable_message(finding.code, found.at("message"), finding.node);
    for (const auto& count : found.value("rules", Document::array()))
      finding.rules.push_back({count.at("rule"), count.at("rows")});
  }
  return summary;
}

}  // namespace

RunSummary read_run_summary(const SourceFile& file, const std::string& pipeline) {
  constexpr auto hint = "save one with `pactline run --format json > run.json`";
  try {
    const auto report = Document::parse(file.text);
    if (const auto name = report.value("name", pipeline); name != pipeline)
      fail(code::bad_value, {}, fmt("{} is the report of another pipeline, `{}`", file.name, name),
           hint);
    return read_report(report);
  } catch (const Document::exception&) {
    fail(code::bad_value, {}, fmt("{} is not the report of a run", file.name), hint);
  }
}

}  // namespace pactline::core
