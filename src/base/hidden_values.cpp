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

/// So much of a value's start is no accident. PostgreSQL cuts a name to 63 bytes, with no mark.
constexpr std::size_t telling_start = 48;

/// How much of `text` is the value, whole or cut short, in any case: SQL folds a name and a UUID.
std::size_t size_of_match(std::string_view text, std::string_view value) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const std::size_t size = std::ranges::mismatch(text, value, {}, lower, lower).in1 - text.begin();
  const bool is_cut =
      size >= telling_start || (size >= shortest_hidden && text.substr(size).starts_with("…"));
  return size == value.size() || is_cut ? size : 0;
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
    const auto matched = [&](const Form& form) { return size_of_match(text, form.text); };
    const auto& longest = *std::ranges::max_element(forms, {}, matched);
    const auto size = matched(longest);
    result += size > 0 ? std::string_view(longest.shown) : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

}  // namespace pactline::core
