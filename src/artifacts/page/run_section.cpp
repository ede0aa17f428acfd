#include <algorithm>

#include "artifacts/page/sections.hpp"

namespace pactline::core {
namespace {

Html finding_of(const RunSummary::Finding& finding) {
  const auto rules = each(finding.rules, [](const RuleCount& count) {
    return html("<li>{}{}</li>", code_span(count.rule),
                count.rows > 0 ? " " + counted(count.rows, "row") : "");
  });
  return html(R"(<div class="finding {0}"><p><b>{0} {1}</b> {2}</p>{3}</div>)", finding.severity,
              finding.code, with_code_spans(finding.message),
              rules.empty() ? rules : html("<ul>{}</ul>", rules));
}

Html result_of(const RunSummary::Node& node) {
  auto result = html("{}{}", node.outcome, node.changes.empty() ? "" : ": " + node.changes);
  return result += each(node.measures, [](const MeasureReport& found) {
           return html("<div>{}{}{}</div>", code_span(found.rule),
                       found.value.empty() ? "" : " is " + found.value,
                       found.passed ? badge("kept", "good") : badge("broken", "error"));
         });
}

Html timing_of(const RunSummary::Node& node, Seconds longest) {
  if (!node.rows && node.time == Seconds{}) return {};
  const auto share = longest > Seconds{} ? std::clamp(node.time / longest, 0.0, 1.0) : 0;
  return html(R"(<span class="bar" style="--share:{}"></span>{})", fmt("{:.2f}", share),
              format_time(node.time));
}

}  // namespace

const RunSummary::Node* report_of(const PageContent& content, const LineageNode& node) {
  return content.run != nullptr ? find_named(content.run->nodes, node.name) : nullptr;
}

std::string trouble_at(const RunSummary& run, const std::string& node) {
  std::string worst;
  for (const auto& finding : run.findings) {
    if (finding.node == node && worst != "error") worst = finding.severity;
  }
  return worst;
}

Html findings_at(const PageContent& content, const std::string& node) {
  if (content.run == nullptr) return {};
  return each(content.run->findings, [&](const auto& finding) {
    return finding.node == node ? finding_of(finding) : Html();
  });
}

Html run_section(const PageContent& content) {
  const auto& run = *content.run;
  Seconds longest{};
  for (const auto& node : run.nodes) longest = std::max(longest, node.time);
  const auto rows = map_to_vector(run.nodes, [&](const RunSummary::Node& node) {
    return std::vector{node_link(content.lineage, node.name),
                       html("{}", node.engine),
                       html("{}", node.rows     ? with_commas(*node.rows)
                                  : node.passed ? "fused"
                                                : ""),
                       html("{}", node.invalid > 0 ? with_commas(node.invalid) : ""),
                       timing_of(node, longest),
                       result_of(node)};
  });
  return html(R"(<p class="lead">{} {} {} in {}.</p>{}<article class="card figures">{}</article>)",
              run.is_dry_run ? "The dry run" : "The run", code_span(run.run_id),
              run.status == "partial"     ? "was partly published"
              : run.status == "cancelled" ? "was cancelled"
                                          : run.status,
              format_time(run.time), each(run.findings, finding_of),
              table({"Node", "Engine", "Rows", "Invalid", "Time", "Result"}, rows));
}

}  // namespace pactline::core
