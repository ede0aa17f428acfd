#include "model/profile.hpp"

namespace pactline {

const Names& write_mode_names() {
  static const Names names{"fail",   "append",        "replace",         "merge",
                           "update", "delete_insert", "append_snapshot", "history"};
  return names;
}

std::string to_string(WriteMode mode) {
  return write_mode_names().at(static_cast<std::size_t>(mode));
}

}  // namespace pactline
