#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <ratio>
#include <type_traits>

#include "pactline/core/cells.hpp"
#include "pactline/values.hpp"

namespace pactline::detail {

using core::array_cell;
using core::as_ticks;
using core::Cell;
using core::day_cell;
using core::Int128;
using core::Kind;
using core::time_cell;
using core::Type;

// Each throws ValueError if the cell is null, or has no such value.
bool as_boolean(const Cell& cell);
std::int64_t as_integer(const Cell& cell, std::int64_t least, std::int64_t most);
double as_float(const Cell& cell);
core::Decimal as_decimal(const Cell& cell);
std::string_view as_bytes(const Cell& cell);
Interval as_interval(const Cell& cell);

/// A date that the calendar lacks comes as text, which then breaks its contract.
Cell date_cell(Date date, std::string& scratch);

template <class T>
constexpr bool never = false;

/// How a C++ type is a column: its `type`, an `encode` whose bytes may go in `scratch`, and a
/// `decode`.
template <class T>
struct Codec {
  static_assert(never<T>,
                "a column cannot have this type: `pactline help cpp` lists those that it can");
};

template <>
struct Codec<bool> {
  static constexpr Type type = Kind::boolean;
  static Cell encode(bool value, std::string& /*scratch*/) { return value; }
  static bool decode(const Cell& cell) { return as_boolean(cell); }
};

template <Whole T>
struct Codec<T> {
  static_assert(std::numeric_limits<T>::digits < 64,
                "an integer column is signed and has 64 bits: use std::int64_t, or Decimal<20, 0>");
  static constexpr Type type = Kind::integer;
  static constexpr std::int64_t least = +std::numeric_limits<T>::min();
  static constexpr std::int64_t most = std::numeric_limits<T>::max();
  static Cell encode(T value, std::string& /*scratch*/) { return static_cast<std::int64_t>(value); }
  static T decode(const Cell& cell) { return static_cast<T>(as_integer(cell, least, most)); }
};

template <>
struct Codec<double> {
  static constexpr Type type = Kind::floating;
  static Cell encode(double value, std::string& /*scratch*/) { return value; }
  static double decode(const Cell& cell) { return as_float(cell); }
};

template <int P, int S>
struct Codec<Decimal<P, S>> {
  static constexpr Type type = Type::decimal(P, S);
  static Cell encode(Decimal<P, S> value, std::string& /*scratch*/) { return value.number(); }
  static Decimal<P, S> decode(const Cell& cell) { return Decimal<P, S>(as_decimal(cell)); }
};

template <>
struct Codec<std::string> {
  static constexpr Type type = Kind::string;
  static Cell encode(const std::string& value, std::string& /*scratch*/) {
    return std::string_view(value);
  }
  static std::string decode(const Cell& cell) { return std::string(as_bytes(cell)); }
};

template <Word... Words>
struct Codec<OneOf<Words...>> {
  static constexpr Type type = Kind::string;
  static constexpr auto allowed = OneOf<Words...>::allowed;
  static Cell encode(OneOf<Words...> value, std::string& /*scratch*/) { return value.text(); }
  static OneOf<Words...> decode(const Cell& cell) { return OneOf<Words...>(as_bytes(cell)); }
};

template <class T>
  requires(std::same_as<T, Uuid> || std::same_as<T, Json>)
struct Codec<T> {
  static constexpr Type type = std::same_as<T, Uuid> ? Kind::uuid : Kind::json;
  static Cell encode(const T& value, std::string& /*scratch*/) {
    return std::string_view(value.text);
  }
  static T decode(const Cell& cell) { return {std::string(as_bytes(cell))}; }
};

template <>
struct Codec<Bytes> {
  static constexpr Type type = Kind::binary;
  static Cell encode(const Bytes& value, std::string& scratch);
  static Bytes decode(const Cell& cell);
};

template <>
struct Codec<Date> {
  static constexpr Type type = Kind::date;
  static Cell encode(Date value, std::string& scratch) { return date_cell(value, scratch); }
  static Date decode(const Cell& cell);
};

template <>
struct Codec<Interval> {
  static constexpr Type type = Kind::interval;
  static Cell encode(Interval value, std::string& /*scratch*/) { return value; }
  static Interval decode(const Cell& cell) { return as_interval(cell); }
};

/// Any whole number of nanoseconds serves as a tick. A value between two ticks is an error.
template <class Duration, Kind Of>
struct TickCodec {
  using Count = typename Duration::rep;
  using Tick = std::ratio_divide<typename Duration::period, std::nano>;
  static_assert(std::signed_integral<Count> && Tick::den == 1,
                "a time counts whole ticks of a nanosecond or more");

  static constexpr Type type = Of;
  static Cell encode(Duration value, std::string& scratch) {
    return time_cell(Int128{value.count()} * Tick::num, Of, scratch);
  }
  static Duration decode(const Cell& cell) {
    return Duration(as_ticks(cell, Tick::num, std::numeric_limits<Count>::min(),
                             std::numeric_limits<Count>::max()));
  }
};

template <class Count, class Period>
struct Codec<std::chrono::duration<Count, Period>>
    : TickCodec<std::chrono::duration<Count, Period>, Kind::interval> {
  static_assert(!std::same_as<Period, std::chrono::months::period> &&
                    !std::same_as<Period, std::chrono::years::period>,
                "a month has no one length: use pactline::Interval");
};

template <class Duration>
struct Codec<std::chrono::hh_mm_ss<Duration>> {
  using Value = std::chrono::hh_mm_ss<Duration>;
  using Ticks = TickCodec<typename Value::precision, Kind::time>;
  static constexpr Type type = Kind::time;
  static Cell encode(Value value, std::string& scratch) {
    return Ticks::encode(value.to_duration(), scratch);
  }
  static Value decode(const Cell& cell) {
    return Value(
        std::chrono::duration_cast<Duration>(TickCodec<Duration, Kind::time>::decode(cell)));
  }
};

template <class Clock>
concept CivilClock =
    std::same_as<Clock, std::chrono::system_clock> || std::same_as<Clock, std::chrono::local_t>;

template <CivilClock Clock, class Duration>
struct Codec<std::chrono::time_point<Clock, Duration>> {
  using Value = std::chrono::time_point<Clock, Duration>;
  using Ticks = TickCodec<Duration, std::same_as<Clock, std::chrono::local_t> ? Kind::timestamp
                                                                              : Kind::timestamptz>;
  static constexpr Type type = Ticks::type;
  static Cell encode(Value value, std::string& scratch) {
    return Ticks::encode(value.time_since_epoch(), scratch);
  }
  static Value decode(const Cell& cell) { return Value(Ticks::decode(cell)); }
};

template <CivilClock Clock>
struct Codec<std::chrono::time_point<Clock, std::chrono::days>> {
  using Value = std::chrono::time_point<Clock, std::chrono::days>;
  static constexpr Type type = Kind::date;
  static Cell encode(Value value, std::string& scratch) {
    return day_cell(value.time_since_epoch().count(), scratch);
  }
  static Value decode(const Cell& cell) {
    return Value(std::chrono::sys_days(Codec<Date>::decode(cell)).time_since_epoch());
  }
};

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
struct Codec<std::optional<T>> : Codec<T> {
  static_assert(!is_optional<T>, "a column has only one null");
  static Cell encode(const std::optional<T>& value, std::string& scratch) {
    return value ? Codec<T>::encode(*value, scratch) : Cell();
  }
  static std::optional<T> decode(const Cell& cell) {
    return core::is_null(cell) ? std::nullopt : std::optional<T>(Codec<T>::decode(cell));
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static constexpr Type element = Codec<T>::type;
  static_assert(element.kind != Kind::array, "an array cannot hold arrays: use Json");
  static constexpr Type type = Type::array_of(element);

  static Cell encode(const std::vector<T>& values, std::string& scratch) {
    core::Elements elements;
    for (const T& value : values)
      elements.push_back(core::as_element(Codec<T>::encode(value, scratch), element.kind));
    return array_cell(elements, element.kind, scratch);
  }

  static std::vector<T> decode(const Cell& cell) {
    std::vector<T> values;
    for (const auto& value : core::values_of(as_bytes(cell), element))
      values.push_back(Codec<T>::decode(core::view(value)));
    return values;
  }
};

/// As a project file would write it. Nothing for null.
std::optional<std::string> cell_text(const Cell& cell, Kind kind);

template <class T>
std::optional<std::string> value_text(const T& value) {
  std::string scratch;
  return cell_text(Codec<T>::encode(value, scratch), Codec<T>::type.kind);
}

}  // namespace pactline::detail
