#pragma once

#include <optional>
#include <string>
#include <utility>

#include "pactline/detail/codec.hpp"
#include "pactline/detail/members.hpp"

/// The members of a transformation, which is a plain struct of these three kinds.
namespace pactline {

class Pipeline;

namespace detail {

template <class T>
constexpr bool is_one_of = false;
template <Word... Words>
constexpr bool is_one_of<OneOf<Words...>> = true;

template <class T>
struct Bare {
  using Type = T;
};
template <class T>
struct Bare<std::optional<T>> {
  using Type = T;
};

template <class Given, class T>
concept IsNarrowed =
    std::is_arithmetic_v<T> && !std::is_class_v<Given> &&
    !(std::same_as<Given, int> && std::same_as<T, double>) && !requires(Given given) { T{given}; };

/// PFR counts a struct's members with an object that converts to anything.
template <class Given>
concept IsProbe = requires { std::remove_cvref_t<Given>::ignore; };

template <class Given, class T>
concept Fits = !IsNarrowed<std::decay_t<Given>, typename Bare<T>::Type> &&
               !(is_one_of<typename Bare<T>::Type> && std::is_pointer_v<std::decay_t<Given>>) &&
               !IsProbe<Given> && std::is_convertible_v<Given, T>;

}  // namespace detail

/// Rows of the contract `Row` that a node gives. `Pipeline::extract` returns one, and
/// `Pipeline::step` fills in those of a transformation.
template <class Row>
class Output {
 public:
  using Contract = Row;

  Output() = default;

  /// `node` or `node.output`. Empty until it is part of a pipeline.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend class Pipeline;
  explicit Output(std::string name) : name_(std::move(name)) {}

  std::string name_;
};

/// What a transformation reads. Only an Output of the same contract can feed it, and one must.
template <class Row>
class Input {
 public:
  using Contract = Row;

  Input(const Output<Row>& from) : from_(from.name()) {}

  /// The name of the Output that feeds it.
  [[nodiscard]] const std::string& from() const { return from_; }

 private:
  friend struct detail::Access;
  Input() = default;

  std::string from_;
};

/// For a parameter whose value is to come from `Pipeline::set_parameter`.
struct Deferred {};
inline constexpr Deferred deferred;

/// A value that a step is given. The member's initializer is its default. With none, each step must
/// give a value, or `deferred`.
template <class T>
class Parameter {
 public:
  using Value = T;

  /// Takes whatever converts to a `T` and cannot lose anything by it.
  template <detail::Fits<T> Given>
  constexpr Parameter(Given&& given) : value_(std::in_place, std::forward<Given>(given)) {}
  /// For a OneOf, a literal that is not allowed does not compile.
  template <std::size_t Size>
    requires detail::is_one_of<T>
  consteval Parameter(const char (&literal)[Size]) : value_(T(std::string_view(literal))) {}
  constexpr Parameter(Deferred /*later*/) {}

  /// Nothing if it is deferred.
  [[nodiscard]] const std::optional<T>& value() const { return value_; }

 private:
  friend struct detail::Access;
  Parameter() = default;

  std::optional<T> value_;
};

}  // namespace pactline
