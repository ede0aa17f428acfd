#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

/// What one `${NAME}` of a profile stood for.
struct Variable {
  std::string name;
  std::string value;
};

/// The values of the variables in users' SQL. Any of them may be a secret, so whatever is shown of
/// a statement, or of an engine's answer to it, has `${NAME}` in their place.
class HiddenValues {
 public:
  /// Also hides the forms that quoting gives the value, and the SQL strings inside it.
  void add(const Variable& variable);

  [[nodiscard]] bool empty() const { return forms_.empty(); }
  [[nodiscard]] std::string hide(std::string_view text) const { return hide(text, forms_); }
  /// For what a parser or an engine said, which may quote a single word of a value.
  void hide_in_message(Diagnostic& diagnostic) const;
  void hide_in_samples(Diagnostic& diagnostic) const;

 private:
  struct Form {
    std::string text;
    std::string shown;
  };

  void add_form(const std::string& text, const std::string& shown);
  static std::string hide(std::string_view text, const std::vector<Form>& forms);

  std::vector<Form> forms_;
  std::vector<Form> words_;
};

}  // namespace pactline::core
