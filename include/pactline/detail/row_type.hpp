#pragma once

#include <span>
#include <string>
#include <string_view>

#include "pactline/core/rows.hpp"
#include "pactline/detail/codec.hpp"
#include "pactline/detail/members.hpp"

namespace pactline::detail {

/// Walks along one row of a batch.
class RowCursor {
 public:
  RowCursor(const core::Batch& batch, std::size_t row) : from_(&batch), row_(row) {}
  explicit RowCursor(core::Batch& batch) : into_(&batch) {}

  Cell take();
  void put(const Cell& cell);
  /// The number of cells so far.
  [[nodiscard]] std::size_t column() const { return column_; }

  std::string scratch;

 private:
  const core::Batch* from_ = nullptr;
  core::Batch* into_ = nullptr;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
};

/// A struct's columns, and how its rows go into a batch and come out. It keeps all other code free
/// of templates.
struct RowType {
  struct Column {
    std::string_view name;
    Type type;
    bool nullable;
  };

  [[nodiscard]] core::Fields fields() const;
  void append(const void* row, core::Batch& batch) const;
  /// Throws a ValueError that names the column.
  void read(const core::Batch& batch, std::size_t at, void* row) const;
  /// Gives the text of that in place of throwing it.
  std::optional<std::string> try_read(const core::Batch& batch, std::size_t at, void* row) const;
  /// The same as `read` for a whole batch, whose rows go nowhere.
  void verify(const core::Batch& batch) const;

  std::span<const Column> columns;
  void (*encode)(const void* row, RowCursor& cursor);
  void (*decode)(RowCursor& cursor, void* row);  // Into a row of its own, if that is null.
};

template <class T>
constexpr auto columns_of = []<std::size_t... At>(std::index_sequence<At...>) {
  static_assert(std::is_aggregate_v<T> && std::is_default_constructible_v<T> && sizeof...(At) > 0,
                "a contract is a plain struct: public members, no constructor and no base class");
  return std::array{RowType::Column{member_names<T>[At],
                                    Codec<boost::pfr::tuple_element_t<At, T>>::type,
                                    is_optional<boost::pfr::tuple_element_t<At, T>>}...};
}(std::make_index_sequence<member_count<T>>());

template <class T>
void encode_row(const void* row, RowCursor& cursor) {
  each_member(*static_cast<const T*>(row),
              [&]<class Member>(const Member& member, std::size_t /*at*/) {
                cursor.put(Codec<Member>::encode(member, cursor.scratch));
              });
}

template <class T>
void decode_row(RowCursor& cursor, void* row) {
  if (row == nullptr) {
    T own{};
    return decode_row<T>(cursor, &own);
  }
  each_member(*static_cast<T*>(row), [&]<class Member>(Member& member, std::size_t /*at*/) {
    member = Codec<Member>::decode(cursor.take());
  });
}

template <class T>
constexpr RowType row_type{columns_of<T>, encode_row<T>, decode_row<T>};

template <class T>
void append_rows(const core::Batch& batch, std::vector<T>& rows) {
  for (std::size_t at = 0; at < batch.size(); ++at)
    row_type<T>.read(batch, at, &rows.emplace_back());
}

}  // namespace pactline::detail
