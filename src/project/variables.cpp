#include "project/variables.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

bool is_variable_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, allowed);
}

std::string value_of(const std::string& name, const std::filesystem::path& folder,
                     const Span& span) {
  if (name.starts_with("file:")) {
    const auto path = name.substr(5);
    auto text = read_source(folder / path, path, span)->text;
    return text.erase(text.find_last_not_of("\r\n") + 1);
  }
  if (const char* value = std::getenv(name.c_str())) return value;
  fail(code::missing_variable, span, fmt("the environment variable {} is not set", name),
       fmt("run `export {}=…` first", name));
}

std::string expand(const yaml::Node& scalar, const std::filesystem::path& folder,
                   UnsetVariables& unset, std::vector<Variable>& used) {
  const auto source = scalar.source_text();
  const auto& text = source.text;
  std::string result;
  std::size_t done = 0;
  for (auto open = text.find("${"); open != std::string::npos; open = text.find("${", done)) {
    result += text.substr(done, open - done);
    if (open > done && text[open - 1] == '$') {
      result += '{';
      done = open + 2;
      continue;
    }
    done = text.find('}', open) + 1;
    const auto name = done == 0 ? "" : text.substr(open + 2, done - open - 3);
    if (!is_variable_name(name) && !name.starts_with("file:")) {
      fail(code::bad_value, source.span(open, open + 2),
           "this `${` is not the start of a valid variable",
           "write `${NAME}` or `${file:path}`, or `$${` for a literal `${`");
    }
    try {
      result += used.emplace_back(name, value_of(name, folder, source.span(open, done))).value;
    } catch (const Error& error) {
      unset.append_range(error.diagnostics);
      result += text.substr(open, done - open);
    }
  }
  return result + text.substr(done);
}

}  // namespace

yaml::NodePtr expand_variables(const yaml::NodePtr& node, const std::filesystem::path& folder,
                               UnsetVariables& unset) {
  auto copy = *node;
  std::vector<Variable> used;
  if (copy.text.contains("${")) copy.text = expand(*node, folder, unset, used);
  for (auto& item : copy.items) item = expand_variables(item, folder, unset);
  for (auto& entry : copy.entries) entry.value = expand_variables(entry.value, folder, unset);
  return std::make_shared<const yaml::Node>(std::move(copy));
}

std::vector<Variable> variables_in(const yaml::Node& scalar, const std::filesystem::path& folder) {
  UnsetVariables unset;
  std::vector<Variable> used;
  expand(scalar, folder, unset, used);
  return used;
}

}  // namespace pactline::core
