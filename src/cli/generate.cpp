#include "cli/generate.hpp"

#include <algorithm>

#include "artifacts/contract_bundle.hpp"
#include "artifacts/embedded.hpp"
#include "artifacts/lineage_formats.hpp"
#include "artifacts/page/page.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace pactline::cli {
namespace {

namespace fs = std::filesystem;

/// It also keeps a slip from writing over a source of another kind.
std::string extension_among(const fs::path& output, const Names& known) {
  auto extension = fold(output.extension().string());
  if (std::ranges::contains(known, extension)) return extension;
  fail(code::wrong_usage, {}, fmt("`{}` does not end in {}", output.string(), join(known, ", ")),
       "the extension says what is written");
}

std::string lineage_text(const Generation& wanted, const Pipeline& pipeline) {
  const auto extension =
      extension_among(wanted.output, {".mmd", ".mermaid", ".dot", ".gv", ".json"});
  const auto detail = wanted.with_columns ? LineageDetail::columns : LineageDetail::nodes;
  const Lineage lineage(pipeline);
  if (extension == ".json") return lineage_json(lineage, pipeline.name);
  return extension == ".dot" || extension == ".gv" ? lineage_dot(lineage, pipeline.name, detail)
                                                   : lineage_mermaid(lineage, detail);
}

std::string page_text(const Generation& wanted, const fs::path& folder, const Project& project,
                      const Pipeline& pipeline, const Plan* plan) {
  extension_among(wanted.output, {".html", ".htm"});
  std::optional<RunSummary> run;
  if (!wanted.report.empty())
    run = read_run_summary(*read_source(folder / wanted.report, wanted.report), project.name);
  return documentation_page({project, pipeline, Lineage(pipeline), plan, run ? &*run : nullptr});
}

// A file that the project reads may hold much that Pactline would not write back.
std::vector<Artifact> contract_files(const Generation& wanted, const fs::path& folder,
                                     const Project& project, const Pipeline& pipeline) {
  auto files = contract_bundle(project, pipeline);
  for (auto& [path, text] : files) {
    path = (wanted.output / path).lexically_normal();
    std::error_code ignored;
    if (!std::ranges::contains(project.imported_files,
                               fs::weakly_canonical(fs::absolute(folder / path), ignored).string()))
      continue;
    fail(code::wrong_usage, {}, fmt("this would write over {}, which the project reads", path),
         "choose another folder");
  }
  return files;
}

Names write_all(const std::vector<Artifact>& files, const fs::path& folder) {
  for (const auto& [path, text] : files) write_file((folder / path).lexically_normal(), text);
  return map_to_vector(files, &Artifact::path);
}

}  // namespace

Names generate_schema(const Generation& wanted, const fs::path& folder) {
  extension_among(wanted.output, {".json"});
  return write_all({{wanted.output, std::string(embedded::project_schema)}}, folder);
}

Names generate(const Generation& wanted, const fs::path& folder, const Project& project,
               const Pipeline& pipeline, const Plan* plan) {
  if (wanted.kind == Generation::Kind::contracts)
    return write_all(contract_files(wanted, folder, project, pipeline), folder);
  return write_all({{wanted.output, wanted.kind == Generation::Kind::lineage
                                        ? lineage_text(wanted, pipeline)
                                        : page_text(wanted, folder, project, pipeline, plan)}},
                   folder);
}

}  // namespace pactline::cli
