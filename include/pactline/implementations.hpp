#pragma once

#include <stop_token>
#include <string_view>

#include "pactline/native.hpp"
#include "pactline/rules.hpp"
#include "pactline/sql.hpp"

namespace pactline {

namespace detail {

struct Implemented;

/// `output` is empty for the only one.
void set_sql(Implemented& target, std::string_view dialect, std::string_view output,
             std::string_view sql, Where where);
void set_function(Implemented& target, core::NativeFunction function);

/// Hands out the parts of a call, each kind in its order.
struct CallParts {
  const core::NativeCall& call;
  std::size_t inputs = 0;
  std::size_t parameters = 0;
  std::size_t outputs = 0;
};

/// What a native function gets for one member of its transformation.
template <class Member>
struct NativeArgument;

template <class Row>
struct NativeArgument<Input<Row>> {
  explicit NativeArgument(CallParts& parts) : value(parts.call.inputs[parts.inputs++]) {}
  void finish() {}
  Reader<Row> value;
};

template <class T>
struct NativeArgument<Parameter<T>> {
  explicit NativeArgument(CallParts& parts)
      : value(Codec<T>::decode(core::view(parts.call.parameters[parts.parameters++]))) {}
  void finish() {}
  const T value;
};

template <class Row>
struct NativeArgument<Output<Row>> {
  explicit NativeArgument(CallParts& parts) : value(*parts.call.outputs[parts.outputs++]) {}
  void finish() { value.flush(); }
  Writer<Row> value;
};

/// Makes the arguments one by one, since none can be moved, and then calls.
template <class Transformation, std::size_t At = 0, class Function, class... Arguments>
void call_native(const Function& function, CallParts& parts, Arguments&... arguments) {
  if constexpr (At < member_count<Transformation>) {
    NativeArgument<boost::pfr::tuple_element_t<At, Transformation>> next(parts);
    call_native<Transformation, At + 1>(function, parts, arguments..., next.value);
    next.finish();
  } else if constexpr (std::is_invocable_v<const Function&, Arguments&...>) {
    static_assert(std::is_void_v<std::invoke_result_t<const Function&, Arguments&...>>,
                  "a native function returns nothing: it writes its rows, and throws to fail");
    function(arguments...);
  } else {
    static_assert(std::is_invocable_v<const Function&, Arguments&..., std::stop_token>,
                  "a native function takes the transformation's members in order: Reader<Row>& for "
                  "an Input, the value of a Parameter, Writer<Row>& for an Output");
    function(arguments..., parts.call.stop);
  }
}

template <class Member>
constexpr bool is_input = false;
template <class Row>
constexpr bool is_input<Input<Row>> = true;
template <class Member>
constexpr bool is_output = false;
template <class Row>
constexpr bool is_output<Output<Row>> = true;

template <class Transformation, std::size_t At = 0, class Build, class... Arguments>
sql::Query call_builder(const Build& build, const Arguments&... arguments) {
  if constexpr (At == member_count<Transformation>) {
    static_assert(std::is_invocable_r_v<sql::Query, const Build&, const Arguments&...>,
                  "a builder returns a sql::Query, and takes in order a sql::RelationRef<Row> for "
                  "each Input and a sql::Expr for each Parameter");
    return build(arguments...);
  } else {
    using Member = boost::pfr::tuple_element_t<At, Transformation>;
    const auto name = member_names<Transformation>[At];
    if constexpr (is_output<Member>) {
      return call_builder<Transformation, At + 1>(build, arguments...);
    } else if constexpr (is_input<Member>) {
      return call_builder<Transformation, At + 1>(
          build, arguments..., sql::RelationRef<typename Member::Contract>(sql::table(name)));
    } else {
      return call_builder<Transformation, At + 1>(build, arguments..., sql::parameter(name));
    }
  }
}

}  // namespace detail

/// The ways in which one transformation can be computed, which must all give the same rows.
/// Portable SQL runs if it can where its inputs are. Otherwise a native function does, and with
/// none the local engine. A later one of a kind replaces an earlier. It lasts until its pipeline is
/// moved or copied.
template <class Transformation>
class Implementations {
  using Where = detail::Where;

 public:
  explicit Implementations(detail::Implemented& target) : target_(target) {}

  /// Portable SQL for the only output: text, a sql::Query, or a function that builds one. Its
  /// tables are the inputs, and `:name` is a parameter.
  template <class Sql>
  Implementations& sql(const Sql& query, Where where = Where::current()) {
    detail::set_sql(target_, "", "", text_of(query), where);
    return *this;
  }
  /// The same for one output of several.
  template <class Row, class Sql>
  Implementations& sql(Output<Row> Transformation::* output, const Sql& query,
                       Where where = Where::current()) {
    detail::set_sql(target_, "", name_of(output), text_of(query), where);
    return *this;
  }

  /// One query in an engine's own SQL, which wins on that engine if the profile has
  /// `allow_raw_sql`.
  Implementations& raw_sql(std::string_view dialect, std::string_view query,
                           Where where = Where::current()) {
    detail::set_sql(target_, dialect, "", query, where);
    return *this;
  }
  template <class Row>
  Implementations& raw_sql(Output<Row> Transformation::* output, std::string_view dialect,
                           std::string_view query, Where where = Where::current()) {
    detail::set_sql(target_, dialect, name_of(output), query, where);
    return *this;
  }

  /// A function that takes the transformation's members in order: a `Reader<Row>&` for each Input,
  /// the value of each Parameter, a `Writer<Row>&` for each Output, and perhaps a
  /// `std::stop_token`. It runs on the thread of the run, and again if the run starts over. If it
  /// throws, the run fails. Runs on several threads share the one function.
  template <class Function>
  Implementations& native(Function function) {
    const auto call = [function = std::move(function)](const core::NativeCall& given) {
      detail::CallParts parts{given};
      detail::call_native<Transformation>(function, parts);
    };
    detail::set_function(target_, call);
    return *this;
  }

 private:
  template <class Sql>
  static std::string text_of(const Sql& query) {
    if constexpr (std::is_convertible_v<const Sql&, std::string_view>) {
      return std::string(query);
    } else if constexpr (std::same_as<Sql, pactline::sql::Query>) {
      return query.to_sql();
    } else {
      return detail::call_builder<Transformation>(query).to_sql();
    }
  }

  template <class Row>
  static std::string_view name_of(Output<Row> Transformation::* output) {
    return detail::member_names<Transformation>[detail::position_of(output)];
  }

  detail::Implemented& target_;
};

}  // namespace pactline
