#include <cmath>
#include <memory>

#include "engines/sqlite/functions.hpp"
#include "pactline/core/convert.hpp"

namespace pactline::core::sqlite {
namespace {

/// SQLite gives each group some zeroed memory, which holds a pointer to its state.
template <class State>
State*& state_of(sqlite3_context* context) {
  void* memory = sqlite3_aggregate_context(context, sizeof(void*));
  if (memory == nullptr) throw std::bad_alloc();
  auto*& state = *static_cast<State**>(memory);
  if (state == nullptr) state = new State;
  return state;
}

/// `State` takes each row with `add(value, 1)`, and gives it back with `add(value, -1)`.
template <class State>
void define_aggregate(sqlite3* database, const char* name) {
  const auto enter = [](sqlite3_context* context, int, sqlite3_value** args) {
    guarded(context, [&] { state_of<State>(context)->add(native_of(args[0]), 1); });
  };
  const auto leave = [](sqlite3_context* context, int, sqlite3_value** args) {
    guarded(context, [&] { state_of<State>(context)->add(native_of(args[0]), -1); });
  };
  const auto peek = [](sqlite3_context* context) {
    guarded(context, [&] { set_result(context, state_of<State>(context)->result()); });
  };
  const auto finish = [](sqlite3_context* context) {
    guarded(context, [&] {
      set_result(context, std::unique_ptr<State>(state_of<State>(context))->result());
    });
  };
  sqlite3_create_window_function(database, name, 1, function_flags, nullptr, enter, finish, peek,
                                 leave, nullptr);
}

class DecimalSum {
 public:
  void add(const Native& term, int sign) {
    if (is_null(term.cell)) return;
    const auto number =
        exact_number(term.is_blob ? from_query_form(term, Kind::decimal) : term.cell);
    if (__builtin_add_overflow(sum_.units, number.units * sign, &sum_.units))
      wraps_ += number.units > 0 ? sign : -sign;
    sum_.scale = number.scale;
    count_ += sign;
  }
  Native result() {
    if (wraps_ != 0 || !has_precision(sum_, max_precision))
      throw ValueError("a sum has more than 38 digits");
    return count_ == 0 ? Native{} : to_query_form(sum_, Kind::decimal, scratch_);
  }

 private:
  Decimal sum_;
  std::int64_t count_ = 0;
  int wraps_ = 0;  // How often the units overflowed, upward less downward.
  std::string scratch_;
};

/// The dialect does not claim it for frames that give rows back.
class FloatSum {
 public:
  void add(const Native& term, int /*sign*/) {
    if (is_null(term.cell)) return;
    const double real = std::get<double>(from_query_form(term, Kind::floating));
    const double before = sum_.value_or(-0.0);
    if (std::isinf(before + real) && !std::isinf(before) && !std::isinf(real))
      throw ValueError("float out of range: overflow");
    sum_ = before + real;
  }
  Native result() { return sum_ ? to_query_form(*sum_, Kind::floating, scratch_) : Native{}; }

 private:
  std::optional<double> sum_;
  std::string scratch_;
};

class OnlyValue {
 public:
  void add(const Native& value, int /*sign*/) {
    if (value_) throw ValueError("a subquery that is used as a value gave more than one row");
    value_ = own(value.cell);
    is_blob_ = value.is_blob;
  }
  [[nodiscard]] Native result() const {
    return value_ ? Native{view(*value_), is_blob_} : Native{};
  }

 private:
  std::optional<Value> value_;
  bool is_blob_ = false;
};

}  // namespace

void register_aggregates(sqlite3* database) {
  define_aggregate<DecimalSum>(database, "pl_decimal_sum");
  define_aggregate<FloatSum>(database, "pl_float_sum");
  define_aggregate<OnlyValue>(database, "pl_only_value");
}

}  // namespace pactline::core::sqlite
