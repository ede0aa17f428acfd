#pragma once

#include <string_view>

/// Files of this repository that the program carries. src/CMakeLists.txt names them.
namespace pactline::core::embedded {

extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view project_schema;
extern const std::string_view diagnostics_page;
extern const std::string_view airflow_dag;
extern const std::string_view language_cases;  // Only the conformance suite has this.

}  // namespace pactline::core::embedded
