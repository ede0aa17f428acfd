#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/project.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/expr.hpp"

namespace pactline::core {

/// One `--param [STEP.]NAME=VALUE`.
struct Override {
  std::string step;  // Empty for every parameter of that name.
  std::string name;
  std::string text;
};

/// The parameters of one step, with the values that they have in this run.
class Parameters {
 public:
  /// The command line wins over `arguments`, and they win over the defaults.
  Parameters(const std::string& step, const std::vector<ParameterSpec>& specs,
             const std::vector<Argument>& arguments, const std::vector<Override>& overrides);

  /// Throws if there is no such parameter. Notes it in `unset` if it has no value.
  ir::ExprPtr use(const std::string& name, const Span& span, std::vector<Diagnostic>& unset) const;

 private:
  std::string step_;
  const std::vector<ParameterSpec>& specs_;
  std::map<std::string, Value> values_;
};

/// Reports each override that names no parameter of the project.
void check_overrides(const Project& project, const std::vector<Override>& overrides,
                     Diagnostics& diagnostics);

}  // namespace pactline::core
