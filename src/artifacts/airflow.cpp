#include "artifacts/airflow.hpp"

#include <re2/re2.h>

#include "artifacts/embedded.hpp"
#include "artifacts/json.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

/// Python reads each of JSON's escapes in the same way.
std::string literal(const std::string& text) { return to_json_text(text); }

std::string airflow_id(std::string name) {
  constexpr std::size_t longest = 200;
  static const RE2 refused(R"([^\pL\pN_-]+)");
  RE2::GlobalReplace(&name, refused, "_");
  return std::string(take_code_points(name, longest));
}

std::string tasks_of(const std::vector<Names>& parts) {
  if (parts.size() == 1) return R"({"run": None})";
  Names ids;
  std::string lines;
  for (const auto& part : parts) {
    ids.push_back(unused_name(airflow_id(part.front()), ids));
    lines += fmt("    {}: {},\n", literal(ids.back()), literal(part.front()));
  }
  return "{\n" + lines + "}";
}

}  // namespace

std::string airflow_source(const AirflowDag& dag) {
  const auto page = embedded::airflow_dag;
  return fmt("{}DAG_ID = {}\nSCHEDULE = {}\nPROJECT = [{}]\nTASKS = {}\n{}",
             page.substr(0, page.find("DAG_ID = ")), literal(airflow_id(dag.pipeline)),
             dag.schedule.empty() ? "None" : literal(dag.schedule),
             join(map_to_vector(dag.arguments, literal), ", "), tasks_of(dag.parts),
             page.substr(page.find("\n# Wrong usage")));
}

}  // namespace pactline::core
