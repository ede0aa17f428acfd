#include "project/standards/foreign_keys.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"
#include "project/reading.hpp"

namespace pactline::core {

void check_keys(const yaml::Node& map, const ForeignKeys& keys, Diagnostics& warnings) {
  Diagnostics mistakes;
  for (const auto& [key, span, value] : yaml::as_map(map)) {
    const bool is_known =
        std::ranges::contains(keys.of_rules, key) || std::ranges::contains(keys.others, key);
    if (is_known || key.starts_with("x-") || key.contains(':')) continue;
    const bool is_operator = fold(key).starts_with("must") && has_name(keys.of_rules, "mustBe");
    if (is_operator || nearest(key, keys.of_rules)) {
      mistakes.error(code::unknown_key, span, fmt("{} has no key `{}`", keys.standard, key),
                     suggest(key, keys.of_rules, "keys of rules"));
    } else {
      warnings.warn(code::unknown_key, span,
                    fmt("`{}` is not a key of {}, and is ignored", key, keys.standard),
                    "if it is a rule, write it as the standard does");
    }
  }
  mistakes.throw_if_errors();
}

}  // namespace pactline::core
