#include "run/cursors.hpp"

#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/temporal.hpp"
#include "types/calendar.hpp"

namespace pactline::core {
namespace {

Value least_of(const Type& type) {
  switch (type.kind) {
    case Kind::integer: return std::numeric_limits<std::int64_t>::min();
    case Kind::decimal: return Decimal{1 - power_of_ten(type.precision), type.scale};
    case Kind::string: return std::string();
    default: return parse_value("0001-01-01", type, Reading::cast).value();
  }
}

/// Stops at the least value of the type.
Value look_back(const Value& from, const Value& distance, const Type& type) try {
  if (const auto* time = std::get_if<Interval>(&distance)) {
    const bool is_date = type.kind == Kind::date;
    const auto earlier =
        shift(std::get<std::int64_t>(from) * (is_date ? micros_per_day : 1), multiply(*time, -1));
    return is_date ? day_of(earlier) : earlier;
  }
  const auto amount = exact_number(view(distance));
  const auto earlier = add(exact_number(view(from)), {-amount.units, amount.scale});
  const auto fitted = earlier ? fit_number(*earlier, type, Rounding::exact) : std::nullopt;
  return fitted ? own(*fitted) : least_of(type);
} catch (const ValueError&) {
  return least_of(type);
}

}  // namespace

std::optional<Diagnostic> Cursors::resume(const Write& write, const Ledger::StoredCursor& stored) {
  const auto& cursor = cursor_of(write);
  const auto& now = write.fingerprint;
  const auto value = parse_value(stored.value, cursor.column.type);
  const auto* change = !value || !now.source.starts_with(stored.fingerprint.source)
                           ? "the source, the cursor or the write mode"
                       : stored.fingerprint.selection != now.selection   ? "the `where`"
                       : stored.fingerprint.parameters != now.parameters ? "a parameter"
                                                                         : nullptr;
  positions_[&write] = change == nullptr ? Position{*value, stored.invalid} : Position{};
  if (write.is_quarantine || (change == nullptr && stored.fingerprint.steps == now.steps))
    return std::nullopt;

  Diagnostic found{
      .code = code::needs_full_refresh,
      .message = fmt("{} of `{}` has changed since `{}` was last loaded, and older "
                     "rows would not be read again",
                     change != nullptr ? change : "the SQL or a contract downstream", cursor.node,
                     to_string(write.target.id)),
      .hint = change != nullptr
                  ? "run with `--full-refresh`, or undo the change"
                  : "if the change should apply to older rows too, run with `--full-refresh`",
      .span = cursor.span,
      .severity = change != nullptr ? Severity::error : Severity::warning,
      .node = cursor.node};
  if (change != nullptr) throw Error(found);
  return found;
}

Value Cursors::start_of(const Cursor& cursor) const {
  Value start;
  for (const auto& [write, known] : positions_) {
    const auto& position = known.value;
    if (&cursor_of(*write) != &cursor) continue;
    if (is_null(position)) return least_of(cursor.column.type);
    if (is_null(start) || compare(view(position), view(start)) < 0) start = position;
  }
  if (is_null(start)) return least_of(cursor.column.type);
  return is_null(cursor.lookback) ? start : look_back(start, cursor.lookback, cursor.column.type);
}

void Cursors::advance(const std::string& extract, const Value& newest) {
  for (auto& [write, known] : positions_) {
    auto& position = known.value;
    if (cursor_of(*write).node != extract || is_null(newest)) continue;
    if (is_null(position) || compare(view(position), view(newest)) < 0) position = newest;
  }
}

std::int64_t Cursors::known_invalid(const std::string& extract) const {
  std::optional<std::int64_t> least;
  for (const auto& [write, position] : positions_) {
    if (cursor_of(*write).node == extract)
      least = std::min(least.value_or(position.invalid), position.invalid);
  }
  return least.value_or(0);
}

void Cursors::set_known_invalid(const std::string& extract, std::int64_t rows) {
  for (auto& [write, position] : positions_) {
    if (cursor_of(*write).node == extract) position.invalid = rows;
  }
}

}  // namespace pactline::core
