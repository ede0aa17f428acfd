#include <bit>
#include <cerrno>
#include <deque>
#include <limits>

#include "arrow/arrow.hpp"
#include "pactline/core/array.hpp"
#include "pactline/core/cells.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

std::string format_of(const Type& type, const ArrowStyle& style) {
  switch (type.kind) {
    case Kind::integer: return "l";
    case Kind::decimal:
      return "d:" + std::to_string(type.precision) + "," + std::to_string(type.scale);
    case Kind::floating: return "g";
    case Kind::boolean: return "b";
    case Kind::date: return "tdD";
    case Kind::time: return "ttu";
    case Kind::timestamp: return "tsu:";
    case Kind::timestamptz: return "tsu:UTC";
    case Kind::binary: return "z";
    case Kind::interval: return style.has_durations ? "tDu" : "tin";
    case Kind::array: return "+l";
    case Kind::unknown: return "n";
    case Kind::string:
    case Kind::uuid:
    case Kind::json: break;
  }
  return "u";
}

/// What a schema or an array owns. A consumer may move a child out, and release it apart.
template <class Node>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    for (auto& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void release(Node* node) {
    delete static_cast<Owned*>(node->private_data);
    node->release = nullptr;
  }

  void adopt(const Node& child) { child_pointers.push_back(&children.emplace_back(child)); }

  std::deque<std::string> bytes;
  std::vector<const void*> buffers;
  std::deque<Node> children;
  std::vector<Node*> child_pointers;
};

ArrowSchema make_schema(const std::string& format, const std::string& name, bool nullable,
                        const Fields& children, const ArrowStyle& style) {
  auto owned = std::make_unique<Owned<ArrowSchema>>();
  for (const auto& [child, type, child_nullable] : children) {
    Fields elements;
    if (type.kind == Kind::array) elements.push_back({"item", type.element()});
    owned->adopt(make_schema(format_of(type, style), child, child_nullable, elements, style));
  }
  return {.format = owned->bytes.emplace_back(format).c_str(),
          .name = owned->bytes.emplace_back(name).c_str(),
          .flags = nullable ? ARROW_FLAG_NULLABLE : 0,
          .n_children = std::ssize(children),
          .children = owned->child_pointers.data(),
          .release = Owned<ArrowSchema>::release,
          .private_data = owned.release()};
}

template <class T>
void put(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_bit(bool bit, std::size_t at, std::string& bits) {
  if (at % 8 == 0) bits += '\0';
  if (bit) bits.back() = static_cast<char>(bits.back() | 1 << at % 8);
}

template <class T>
T or_zero(const Cell& cell) {
  if (const auto* value = std::get_if<T>(&cell)) return *value;
  if (!is_null(cell)) throw ValueError("a value is not one of its column's type");
  return T{};
}

void put_interval(const Interval& interval, std::string& out) {
  std::int64_t nanos = 0;
  if (__builtin_mul_overflow(interval.micros, 1000, &nanos))
    throw ValueError("an interval has more hours than Arrow can hold");
  put(interval.months, out);
  put(interval.days, out);
  put(nanos, out);
}

void put_duration(const Interval& interval, std::string& out) {
  if (interval.months != 0)
    throw ValueError("an interval has months, which a duration cannot hold");
  put(as_ticks(interval, 1000, std::numeric_limits<std::int64_t>::min(),
               std::numeric_limits<std::int64_t>::max()),
      out);
}

ArrowArray finish(std::unique_ptr<Owned<ArrowArray>> owned, std::size_t length,
                  std::int64_t nulls) {
  for (const auto& buffer : owned->bytes) owned->buffers.push_back(buffer.data());
  if (nulls == 0 && !owned->buffers.empty()) owned->buffers.front() = nullptr;
  return {.length = static_cast<std::int64_t>(length),
          .null_count = nulls,
          .n_buffers = std::ssize(owned->buffers),
          .n_children = std::ssize(owned->children),
          .buffers = owned->buffers.data(),
          .children = owned->child_pointers.data(),
          .release = Owned<ArrowArray>::release,
          .private_data = owned.release()};
}

ArrowArray make_array(const ColumnValues& column, const ArrowStyle& style) {
  constexpr std::size_t aligned = 64;  // A string this long is on the heap.
  auto owned = std::make_unique<Owned<ArrowArray>>();
  const auto format = format_of(column.type(), style);
  if (format == "n")
    return finish(std::move(owned), column.size(), static_cast<std::int64_t>(column.size()));
  const bool has_bytes = format == "u" || format == "z";
  owned->bytes.resize(has_bytes ? 3 : 2);
  for (auto& buffer : owned->bytes) buffer.reserve(aligned);
  auto& validity = owned->bytes[0];
  auto& values = owned->bytes[1];
  ColumnValues elements(column.type().element());
  if (has_bytes || format == "+l") put<std::int32_t>(0, values);
  std::int64_t nulls = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    const auto cell = column[row];
    put_bit(!is_null(cell), row, validity);
    nulls += is_null(cell) ? 1 : 0;
    switch (column.type().kind) {
      case Kind::boolean: put_bit(or_zero<bool>(cell), row, values); break;
      case Kind::floating: put(or_zero<double>(cell), values); break;
      case Kind::decimal: put(or_zero<Decimal>(cell).units, values); break;
      case Kind::date: put(static_cast<std::int32_t>(or_zero<std::int64_t>(cell)), values); break;
      case Kind::interval:
        (style.has_durations ? put_duration : put_interval)(or_zero<Interval>(cell), values);
        break;
      case Kind::array:
        if (!is_null(cell)) style.add_elements(std::get<std::string_view>(cell), elements);
        put(static_cast<std::int32_t>(elements.size()), values);
        break;
      default:
        has_bytes ? put(static_cast<std::int32_t>(
                            owned->bytes[2].append(or_zero<std::string_view>(cell)).size()),
                        values)
                  : put(or_zero<std::int64_t>(cell), values);
    }
  }
  if (format == "+l") owned->adopt(make_array(elements, style));
  return finish(std::move(owned), column.size(), nulls);
}

ArrowArray make_array(const Batch& batch, const ArrowStyle& style) {
  auto owned = std::make_unique<Owned<ArrowArray>>();
  owned->bytes.emplace_back();
  for (const auto& column : batch.columns) owned->adopt(make_array(column, style));
  return finish(std::move(owned), batch.size(), 0);
}

struct Exported {
  std::shared_ptr<RowStream> rows;
  ArrowStyle style;
  std::string error;

  static Exported& of(ArrowArrayStream* stream) {
    return *static_cast<Exported*>(stream->private_data);
  }

  /// No exception may cross into C.
  template <class Work>
  int guard(const Work& work) try {
    work();
    return 0;
  } catch (const std::exception& failure) {
    error = failure.what();
    return EIO;
  }
};

}  // namespace

void export_arrow(std::shared_ptr<RowStream> rows, ArrowArrayStream* out) {
  export_arrow(std::move(rows), out, {[](std::string_view array, ColumnValues& elements) {
                 for (const auto& value : values_of(array, elements.type()))
                   elements.append(view(value));
               }});
}

void export_arrow(std::shared_ptr<RowStream> rows, ArrowArrayStream* out, const ArrowStyle& style) {
  *out = {
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* schema) {
            auto& own = Exported::of(stream);
            return own.guard(
                [&] { *schema = make_schema("+s", "", false, own.rows->fields(), own.style); });
          },
      .get_next =
          [](ArrowArrayStream* stream, ArrowArray* array) {
            auto& own = Exported::of(stream);
            return own.guard([&] {
              const auto batch = own.rows->next();
              *array = batch ? make_array(*batch, own.style) : ArrowArray{};
            });
          },
      .get_last_error = [](ArrowArrayStream* stream) { return Exported::of(stream).error.c_str(); },
      .release =
          [](ArrowArrayStream* stream) {
            delete &Exported::of(stream);
            stream->release = nullptr;
          },
      .private_data = new Exported{std::move(rows), style}};
}

}  // namespace pactline::core
