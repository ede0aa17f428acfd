#pragma once

#include <span>
#include <string_view>

/// Files of this repository that the program carries. src/CMakeLists.txt names them.
namespace pactline::core::embedded {

extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view project_schema;
extern const std::string_view airflow_dag;
extern const std::string_view language_cases;  // Only the conformance suite has this.

struct ManualPage {
  std::string_view name;     // The stem of its file, which is its topic in `pactline help`.
  std::string_view section;  // Its folder under docs, or empty.
  std::string_view text;     // Markdown.
};

extern const std::span<const ManualPage> manual;

}  // namespace pactline::core::embedded
