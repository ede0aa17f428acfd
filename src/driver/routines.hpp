#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pactline/core/spellings.hpp"
#include "pactline/core/text.hpp"
#include "pactline/core/value.hpp"

/// Portable functions written in C++, for engines that run in this process and whose own function
/// means something else. Each follows PostgreSQL, errors included.
namespace pactline::core {

struct Routine {
  using Args = std::span<const Cell>;
  /// Never sees null. Throws ValueError.
  /// A text result may point into an argument, or into `scratch`, which starts empty.
  using Body = std::function<Cell(Args args, std::string& scratch)>;

  std::string name;
  ir::Fn function;
  std::vector<Kind> parameters;
  Kind result;
  Body body;
  /// The result's precision and scale follow as two more arguments.
  bool takes_result_type = false;

  /// Its integers are counts and positions, for which PostgreSQL takes 32 bits.
  bool takes_small_integers = false;

  [[nodiscard]] std::vector<Kind> all_parameters() const;
  /// `body`, or null if an argument is.
  Cell call(Args args, std::string& scratch) const;
};

/// A routine's text argument. Its data is never a null pointer, which would make an empty match of
/// a regular expression look like none.
inline std::string_view text_in(const Cell& cell) {
  const auto text = std::get<std::string_view>(cell);
  return text.empty() ? "" : text;
}

const std::vector<Routine>& routines();

/// Null if no routine covers the call.
const Routine* find_routine(const ir::Call& call, const Type& result);
/// Whether one does.
bool has_routine(const ir::Call& call, const Type& result);
/// Spells a call as the routine that covers it.
sql::Sql call_routine(const sql::CallSite& site);

void add_number_routines(std::vector<Routine>& all);
void add_text_routines(std::vector<Routine>& all);
void add_regex_routines(std::vector<Routine>& all);
void add_time_routines(std::vector<Routine>& all);
void add_collection_routines(std::vector<Routine>& all);

}  // namespace pactline::core
