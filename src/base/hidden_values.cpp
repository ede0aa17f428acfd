#include "base/hidden_values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

/// A shorter value, such as `1`, would be found all over a statement.
constexpr std::size_t shortest_hidden = 4;

/// SQL folds the case of a name, and of a UUID's digits.
bool starts_in_any_case(std::string_view text, std::string_view start) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(text.substr(0, start.size()), start, {}, lower, lower);
}

}  // namespace

void HiddenValues::add(const Variable& variable) {
  static const RE2 sql_string("'((?:[^']|'')*)'");
  static const RE2 word(R"(([\pL\pN_]+))");
  const auto shown = fmt("${{{}}}", variable.name);
  add_form(variable.value, shown);
  std::string part;
  for (std::string_view rest = variable.value; RE2::FindAndConsume(&rest, sql_string, &part);)
    add_form(part, shown);
  if (variable.value.contains('\n')) return;  // A whole query, whose words an error must name.
  for (std::string_view rest = variable.value; RE2::FindAndConsume(&rest, word, &part);) {
    if (part.size() >= shortest_hidden) words_.push_back({part, shown});
  }
}

void HiddenValues::add_form(const std::string& text, const std::string& shown) {
  if (text.empty()) return;
  if (text.size() < shortest_hidden) return forms_.push_back({"'" + text + "'", "'" + shown + "'"});
  for (const auto& form : {text, replace_all(text, "''", "'"), replace_all(text, "'", "''"),
                           replace_all(text, "\\", "\\\\")})
    forms_.push_back({form, shown});
}

void HiddenValues::hide_in_message(Diagnostic& diagnostic) const {
  auto forms = forms_;
  forms.append_range(words_);
  diagnostic.message = hide(diagnostic.message, forms);
}

void HiddenValues::hide_in_samples(Diagnostic& diagnostic) const {
  for (auto& sample : diagnostic.samples) {
    sample.key = hide(sample.key);
    sample.values = hide(sample.values);
  }
}

std::string HiddenValues::hide(std::string_view text, const std::vector<Form>& forms) {
  if (forms.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto matched = [&](const Form& form) {
      return starts_in_any_case(text, form.text) ? form.text.size() : 0;
    };
    const auto& longest = *std::ranges::max_element(forms, {}, matched);
    const auto size = matched(longest);
    result += size > 0 ? std::string_view(longest.shown) : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

}  // namespace pactline::core
