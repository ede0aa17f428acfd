#pragma once

#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

/// The members of a plain struct, by Boost.PFR.
namespace pactline::detail {

/// The only one who may make a transformation whose inputs are not yet wired.
struct Access {
  template <class T>
  static T blank() {
    return T{};
  }
};

template <class T>
constexpr std::size_t member_count = boost::pfr::tuple_size_v<T>;

template <class T>
constexpr auto member_names = boost::pfr::names_as_array<T>();

/// Calls `visit(member, position)` for each member of a struct, in order.
template <class T, class Visit>
void each_member(T& object, const Visit& visit) {
  boost::pfr::for_each_field(object, [&](auto& member, std::size_t at) { visit(member, at); });
}

template <class T, class Member>
std::size_t position_of(Member T::* wanted) {
  const auto object = Access::blank<T>();
  const void* const address = &(object.*wanted);
  std::size_t found = 0;
  each_member(object, [&](const auto& member, std::size_t at) {
    if (static_cast<const void*>(&member) == address) found = at;
  });
  return found;
}

/// The name of `T`, without its namespaces, in the signature of `type_name<T>`.
std::string_view name_in_signature(std::string_view signature);

template <class T>
std::string_view type_name() {
  return name_in_signature(__PRETTY_FUNCTION__);
}

/// Its address tells a type from a namesake.
template <class T>
inline char type_tag = 0;

}  // namespace pactline::detail
