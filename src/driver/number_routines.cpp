#include <cmath>
#include <limits>

#include "driver/routines.hpp"
#include "pactline/core/format.hpp"
#include "types/decimal_math.hpp"
#include "types/number_format.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using Args = Routine::Args;
using Integer = std::int64_t;

void refuse_if(bool condition, const char* message) {
  if (condition) throw ValueError(message);
}

Integer checked(Int128 result) {
  refuse_if(result != static_cast<Integer>(result), "integer out of range");
  return static_cast<Integer>(result);
}

Decimal checked(std::optional<Decimal> result) {
  refuse_if(!result, "a decimal result has more than 38 digits");
  return *result;
}

/// Infinity and zero are results only where an operand accounts for them.
double checked(double result, bool may_be_infinite, bool may_be_zero = true) {
  refuse_if(std::isinf(result) && !may_be_infinite, "float out of range: overflow");
  refuse_if(result == 0 && !may_be_zero, "float out of range: underflow");
  return result;
}

template <class T>
T divisor(T value) {
  refuse_if(value == T{}, "division by zero");
  return value;
}

double logarithm(double x, double result) {
  refuse_if(x <= 0, "cannot take the logarithm of zero or a negative number");
  return result;
}

double float_power(double base, double exponent) {
  if (std::isnan(base) || std::isnan(exponent)) return std::pow(base, exponent);
  refuse_if(base == 0 && exponent < 0, "zero raised to a negative power is undefined");
  refuse_if(base < 0 && std::floor(exponent) != exponent,
            "a negative number raised to a fraction is not a real number");
  const bool infinite = std::isinf(base) || std::isinf(exponent);
  return checked(std::pow(base, exponent), infinite, infinite || base == 0);
}

/// Adds routines whose arguments and result are all `T`s.
template <class T>
struct Family {
  std::vector<Routine>& all;
  Kind kind;

  template <class Body>
  void unary(const std::string& name, Fn function, Body body) const {
    all.push_back({fmt("{}_{}", to_string(kind), name),
                   function,
                   {kind},
                   kind,
                   [body](Args args, std::string&) -> Cell { return body(std::get<T>(args[0])); }});
  }
  template <class Body>
  void binary(const std::string& name, Fn function, Body body) const {
    all.push_back({fmt("{}_{}", to_string(kind), name),
                   function,
                   {kind, kind},
                   kind,
                   [body](Args args, std::string&) -> Cell {
                     return body(std::get<T>(args[0]), std::get<T>(args[1]));
                   }});
  }
};

void add_integer_routines(const Family<Integer>& add) {
  add.binary("add", Fn::add, [](Int128 a, Integer b) { return checked(a + b); });
  add.binary("subtract", Fn::subtract, [](Int128 a, Integer b) { return checked(a - b); });
  add.binary("multiply", Fn::multiply, [](Int128 a, Integer b) { return checked(a * b); });
  add.binary("divide", Fn::divide, [](Int128 a, Integer b) { return checked(a / divisor(b)); });
  add.binary("modulo", Fn::modulo, [](Int128 a, Integer b) { return checked(a % divisor(b)); });
  add.unary("minus", Fn::minus, [](Int128 a) { return checked(-a); });
  add.unary("abs", Fn::abs, [](Int128 a) { return checked(a < 0 ? -a : a); });
}

void add_float_routines(const Family<double>& add) {
  using std::isinf;
  add.binary("add", Fn::add,
             [](double a, double b) { return checked(a + b, isinf(a) || isinf(b)); });
  add.binary("subtract", Fn::subtract,
             [](double a, double b) { return checked(a - b, isinf(a) || isinf(b)); });
  add.binary("multiply", Fn::multiply, [](double a, double b) {
    return checked(a * b, isinf(a) || isinf(b), a == 0 || b == 0);
  });
  add.binary("divide", Fn::divide, [](double a, double b) {
    return std::isnan(a) ? a : checked(a / divisor(b), isinf(a), a == 0 || isinf(b));
  });
  add.binary("power", Fn::power, float_power);
  add.unary("minus", Fn::minus, [](double a) { return -a; });
  add.unary("abs", Fn::abs, [](double a) { return std::abs(a); });
  add.unary("sign", Fn::sign, [](double a) { return a > 0 ? 1.0 : a < 0 ? -1.0 : 0.0; });
  add.unary("round", Fn::round, [](double a) { return std::nearbyint(a); });
  add.unary("trunc", Fn::trunc, [](double a) { return std::trunc(a); });
  add.unary("floor", Fn::floor, [](double a) { return std::floor(a); });
  add.unary("ceil", Fn::ceil, [](double a) { return std::ceil(a); });
  add.unary("exp", Fn::exp, [](double a) { return checked(std::exp(a), isinf(a), isinf(a)); });
  add.unary("ln", Fn::ln, [](double a) { return logarithm(a, std::log(a)); });
  add.unary("log10", Fn::log10, [](double a) { return logarithm(a, std::log10(a)); });
  const auto of_angle = [](double (*function)(double), double largest) {
    return [=](double a) {
      refuse_if(std::abs(a) > largest, "an angle or a sine is out of range");
      return function(a);
    };
  };
  constexpr double finite = std::numeric_limits<double>::max();
  add.unary("sin", Fn::sin, of_angle(std::sin, finite));
  add.unary("cos", Fn::cos, of_angle(std::cos, finite));
  add.unary("tan", Fn::tan, of_angle(std::tan, finite));
  add.unary("asin", Fn::asin, of_angle(std::asin, 1));
  add.unary("acos", Fn::acos, of_angle(std::acos, 1));
  add.unary("atan", Fn::atan, [](double a) { return std::atan(a); });
  // Adding zero takes the sign from a zero, which not every engine stores.
  add.binary("atan2", Fn::atan2, [](double a, double b) { return std::atan2(a + 0.0, b + 0.0); });
  add.unary("sqrt", Fn::sqrt, [](double a) {
    refuse_if(a < 0, "cannot take the square root of a negative number");
    return std::sqrt(a);
  });
}

void add_decimal_routines(const Family<Decimal>& add) {
  constexpr Kind decimal = Kind::decimal;
  add.binary("add", Fn::add, [](Decimal a, Decimal b) { return checked(core::add(a, b)); });
  add.binary("subtract", Fn::subtract,
             [](Decimal a, Decimal b) { return checked(core::add(a, {-b.units, b.scale})); });
  add.binary("multiply", Fn::multiply,
             [](Decimal a, Decimal b) { return checked(multiply(a, b)); });
  add.binary("modulo", Fn::modulo,
             [](Decimal a, Decimal b) { return Decimal{a.units % divisor(b.units), a.scale}; });
  add.unary("minus", Fn::minus, [](Decimal a) { return Decimal{-a.units, a.scale}; });
  add.unary("abs", Fn::abs,
            [](Decimal a) { return Decimal{a.units < 0 ? -a.units : a.units, a.scale}; });
  add.unary("sign", Fn::sign, [](Decimal a) {
    return Decimal{a.units > 0 ? 1 : a.units < 0 ? -1 : 0};
  });
  add.unary("floor", Fn::floor, [](Decimal a) { return checked(rescale(a, 0, Rounding::down)); });
  add.unary("ceil", Fn::ceil, [](Decimal a) { return checked(rescale(a, 0, Rounding::up)); });
  const auto to_places = [](Rounding rounding) {
    return [rounding](Args args, std::string&) -> Cell {
      return checked(round_to(std::get<Decimal>(args[0]),
                              static_cast<int>(std::get<Integer>(args[1])), rounding));
    };
  };
  add.all.push_back({"decimal_round",
                     Fn::round,
                     {decimal, Kind::integer},
                     decimal,
                     to_places(Rounding::half_away_from_zero)});
  add.all.push_back({"decimal_trunc",
                     Fn::trunc,
                     {decimal, Kind::integer},
                     decimal,
                     to_places(Rounding::toward_zero)});
}

void add_inexact_decimal_routines(std::vector<Routine>& all) {
  using Body = Decimal (*)(Decimal, Decimal, int);
  const auto add = [&](const std::string& name, Fn function, std::size_t count, Body body) {
    const auto call = [count, body](Args args, std::string&) -> Cell {
      return body(std::get<Decimal>(args[0]), std::get<Decimal>(args[count - 1]),
                  static_cast<int>(std::get<Integer>(args.back())));
    };
    all.push_back({"decimal_" + name, function, std::vector(count, Kind::decimal), Kind::decimal,
                   call, true});
  };
  add("divide", Fn::divide, 2,
      [](Decimal a, Decimal b, int scale) { return checked(divide(a, divisor(b), scale)); });
  add("sqrt", Fn::sqrt, 1, [](Decimal a, Decimal, int scale) { return square_root(a, scale); });
  for (const bool takes_root : {false, true}) {
    const auto body = [takes_root](Args args, std::string&) -> Cell {
      const auto at = [&](std::size_t index) { return std::get<Decimal>(args[index]); };
      return spread({at(0), at(1), at(2), {at(3), at(4), at(5)}}, takes_root,
                    static_cast<int>(std::get<Integer>(args.back())));
    };
    all.push_back({takes_root ? "deviation" : "variance",
                   takes_root ? Fn::deviation_of_sums : Fn::variance_of_sums,
                   std::vector(6, Kind::decimal), Kind::decimal, body, true});
  }
  add("exp", Fn::exp, 1, [](Decimal a, Decimal, int scale) { return exponential(a, scale); });
  add("ln", Fn::ln, 1, [](Decimal a, Decimal, int scale) { return natural_log(a, scale); });
  add("log10", Fn::log10, 1, [](Decimal a, Decimal, int scale) { return common_log(a, scale); });
  add("power", Fn::power, 2, power);
}

}  // namespace

void add_number_routines(std::vector<Routine>& all) {
  add_integer_routines({all, Kind::integer});
  add_float_routines({all, Kind::floating});
  add_decimal_routines({all, Kind::decimal});
  add_inexact_decimal_routines(all);
  all.push_back({"format_number",
                 Fn::format_number,
                 {Kind::decimal, Kind::string},
                 Kind::string,
                 [](Args args, std::string& out) -> Cell {
                   return out = NumberFormat::parse(std::get<std::string_view>(args[1]))
                                    ->format(std::get<Decimal>(args[0]));
                 }});
}

}  // namespace pactline::core
