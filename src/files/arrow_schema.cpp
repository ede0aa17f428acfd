#include "files/arrow_schema.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace pactline::core {
namespace {

/// A table of a FlatBuffer. Every read throws std::out_of_range unless it is within the bytes.
class FlatTable {
 public:
  /// `pointer` is where the distance to the table is stored.
  FlatTable(std::string_view bytes, std::size_t pointer) : bytes_(bytes), start_(follow(pointer)) {}

  template <class Number>
  [[nodiscard]] Number number(int field, Number fallback) const {
    const auto at = find(field);
    return at == 0 ? fallback : read<Number>(at);
  }
  [[nodiscard]] FlatTable table(int field) const { return {bytes_, find(field)}; }
  [[nodiscard]] std::vector<FlatTable> tables(int field) const {
    std::vector<FlatTable> items;
    if (find(field) == 0) return items;
    const auto list = follow(find(field));
    for (std::size_t at = 1; at <= read<std::uint32_t>(list); ++at)
      items.emplace_back(bytes_, list + 4 * at);
    return items;
  }

 private:
  template <class Number>
  [[nodiscard]] Number read(std::size_t at) const {
    Number value{};
    if (bytes_.substr(at).size() < sizeof value) throw std::out_of_range("past the end");
    std::memcpy(&value, &bytes_[at], sizeof value);
    return value;
  }
  [[nodiscard]] std::size_t follow(std::size_t pointer) const {
    return pointer + read<std::uint32_t>(pointer);
  }

  /// Zero if the field is absent.
  [[nodiscard]] std::size_t find(int field) const {
    const std::size_t layout = start_ - read<std::int32_t>(start_);
    const std::size_t entry = 4 + 2 * field;
    const auto offset =
        entry < read<std::uint16_t>(layout) ? read<std::uint16_t>(layout + entry) : 0;
    return offset == 0 ? 0 : start_ + offset;
  }

  std::string_view bytes_;
  std::size_t start_;
};

// The numbers of fields and types in Arrow's Message.fbs and Schema.fbs.
constexpr int message_header = 2;
constexpr int schema_fields = 1;
constexpr int field_type_tag = 2;
constexpr int field_type = 3;
constexpr int field_children = 5;
constexpr std::uint8_t duration_tag = 18;
constexpr std::array<std::uint8_t, 5> list_tags{12, 16, 21, 25, 26};

/// `budget` bounds the work on a schema whose fields share their children.
ArrowColumn arrow_column_of(const FlatTable& field, std::size_t& budget, int depth = 0) {
  constexpr std::array units{"seconds", "milliseconds", "microseconds", "nanoseconds"};
  constexpr int deepest = 100;
  if (budget-- == 0 || depth > deepest) throw std::out_of_range("too many fields");
  const auto tag = field.number<std::uint8_t>(field_type_tag, 0);
  if (tag == duration_tag) return {units.at(field.table(field_type).number<std::uint16_t>(0, 1))};
  ArrowColumn column;
  for (const auto& child : field.tables(field_children)) {
    const auto inner = arrow_column_of(child, budget, depth + 1);
    if (depth == 0 && std::ranges::contains(list_tags, tag)) return inner;
    column.nests_durations |= inner.nests_durations || !inner.duration_unit.empty();
  }
  return column;
}

}  // namespace

std::vector<ArrowColumn> read_arrow_schema(std::string_view message) try {
  // The message follows its length, and since Arrow 0.15 a marker before that.
  const auto bytes = message.substr(message.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4);
  std::vector<ArrowColumn> columns;
  auto budget = bytes.size();
  for (const auto& field : FlatTable(bytes, 0).table(message_header).tables(schema_fields))
    columns.push_back(arrow_column_of(field, budget));
  return columns;
} catch (const std::out_of_range&) {
  return {};
}

}  // namespace pactline::core
