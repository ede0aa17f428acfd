#include <algorithm>
#include <charconv>
#include <cstring>
#include <functional>
#include <map>
#include <ranges>

#include "arrow/arrow.hpp"
#include "pactline/core/cells.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

/// Gives the value at a position that has the array's offset in it, and is not null.
using Getter = std::function<Cell(const ArrowArray&, std::int64_t at, std::string& scratch)>;

struct Decoder {
  Type type;
  Getter get;

  /// `row` counts from the array's offset.
  Cell operator()(const ArrowArray& array, std::int64_t row, std::string& scratch) const;
};

template <class T>
T item(const void* buffer, std::int64_t at) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + at * sizeof value, sizeof value);
  return value;
}

bool bit(const void* bits, std::int64_t at) {
  return (item<std::uint8_t>(bits, at / 8) >> at % 8 & 1) != 0;
}

bool is_null_at(const ArrowArray& array, std::int64_t at) {
  return array.null_count != 0 && array.buffers[0] != nullptr && !bit(array.buffers[0], at);
}

Cell Decoder::operator()(const ArrowArray& array, std::int64_t row, std::string& scratch) const {
  if (type.kind == Kind::unknown || is_null_at(array, array.offset + row)) return Null{};
  return get(array, array.offset + row, scratch);
}

template <class Stored, class Convert>
Decoder fixed(Type type, Convert convert) {
  return {type, [convert](const ArrowArray& array, std::int64_t at, std::string& scratch) -> Cell {
            return convert(item<Stored>(array.buffers[1], at), scratch);
          }};
}

template <class Stored, class Wide = std::int64_t>
Decoder widened(Kind kind = Kind::integer) {
  return fixed<Stored>(kind,
                       [](Stored value, auto& /*scratch*/) { return static_cast<Wide>(value); });
}

template <class Stored>
Decoder decimals(int precision, int scale) {
  return fixed<Stored>(Type::decimal(precision, scale),
                       [scale](Stored units, auto& /*scratch*/) { return Decimal{units, scale}; });
}

template <class Stored>
Decoder ticks(Kind kind, char unit) {
  const Int128 tick = power_of_ten(3 * static_cast<int>(std::string_view("nums").find(unit)));
  return fixed<Stored>(kind, [=](Stored count, std::string& scratch) {
    return time_cell(count * tick, kind, scratch);
  });
}

template <class Offset>
Decoder bytes(Kind kind) {
  return {kind, [](const ArrowArray& array, std::int64_t at, std::string& /*scratch*/) -> Cell {
            const auto* data = static_cast<const char*>(array.buffers[2]);
            return std::string_view(data + item<Offset>(array.buffers[1], at),
                                    data + item<Offset>(array.buffers[1], at + 1));
          }};
}

/// A view is a length, and then up to twelve bytes, or else a prefix, a buffer and an offset.
Decoder views(Kind kind) {
  return {kind, [](const ArrowArray& array, std::int64_t at, std::string& /*scratch*/) -> Cell {
            const auto* words = static_cast<const char*>(array.buffers[1]) + at * 16;
            const auto size = item<std::int32_t>(words, 0);
            if (size <= 12) return std::string_view(words + 4, size);
            return std::string_view(
                static_cast<const char*>(array.buffers[2 + item<std::int32_t>(words, 2)]) +
                    item<std::int32_t>(words, 3),
                size);
          }};
}

struct MonthDayNano {
  std::int32_t months;
  std::int32_t days;
  std::int64_t nanos;
};

const std::map<std::string, Decoder, std::less<>>& plain_formats() {
  static const std::map<std::string, Decoder, std::less<>> formats{
      {"n", {Kind::unknown}},
      {"b",
       {Kind::boolean,
        [](const ArrowArray& array, std::int64_t at, std::string&) -> Cell {
          return bit(array.buffers[1], at);
        }}},
      {"c", widened<std::int8_t>()},
      {"C", widened<std::uint8_t>()},
      {"s", widened<std::int16_t>()},
      {"S", widened<std::uint16_t>()},
      {"i", widened<std::int32_t>()},
      {"I", widened<std::uint32_t>()},
      {"l", widened<std::int64_t>()},
      {"L", decimals<std::uint64_t>(20, 0)},
      {"f", widened<float, double>(Kind::floating)},
      {"g", widened<double, double>(Kind::floating)},
      {"u", bytes<std::int32_t>(Kind::string)},
      {"U", bytes<std::int64_t>(Kind::string)},
      {"vu", views(Kind::string)},
      {"z", bytes<std::int32_t>(Kind::binary)},
      {"Z", bytes<std::int64_t>(Kind::binary)},
      {"vz", views(Kind::binary)},
      {"tdD", fixed<std::int32_t>(Kind::date, day_cell)},
      {"tdm", fixed<std::int64_t>(Kind::date,
                                  [](std::int64_t millis, std::string& scratch) -> Cell {
                                    constexpr auto day = micros_per_day / 1000;
                                    return millis % day == 0 ? day_cell(millis / day, scratch)
                                                             : Cell(std::string_view(
                                                                   "a date with a time of day"));
                                  })},
      {"tts", ticks<std::int32_t>(Kind::time, 's')},
      {"ttm", ticks<std::int32_t>(Kind::time, 'm')},
      {"ttu", ticks<std::int64_t>(Kind::time, 'u')},
      {"ttn", ticks<std::int64_t>(Kind::time, 'n')},
      {"tDs", ticks<std::int64_t>(Kind::interval, 's')},
      {"tDm", ticks<std::int64_t>(Kind::interval, 'm')},
      {"tDu", ticks<std::int64_t>(Kind::interval, 'u')},
      {"tDn", ticks<std::int64_t>(Kind::interval, 'n')},
      {"tiM",
       fixed<std::int32_t>(Kind::interval,
                           [](std::int32_t months, auto&) { return Interval{.months = months}; })},
      {"tin",
       fixed<MonthDayNano>(Kind::interval, [](MonthDayNano parts, std::string& scratch) -> Cell {
         if (parts.nanos % 1000 != 0) return time_cell(parts.nanos, Kind::interval, scratch);
         return Interval{parts.months, parts.days, parts.nanos / 1000};
       })}};
  return formats;
}

/// Those after the colon of `d:18,2`.
std::vector<int> numbers_in(std::string_view format) {
  return map_to_vector(split(format.substr(format.find(':') + 1), ","), [](std::string_view text) {
    int number = -1;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  });
}

std::optional<Decoder> decimal_decoder(std::vector<int> numbers) {
  numbers.resize(3, 128);
  const int precision = numbers[0];
  const int scale = numbers[1];
  if (precision < 1 || precision > max_precision || scale < 0 || scale > precision)
    return std::nullopt;
  if (numbers[2] == 32) return decimals<std::int32_t>(precision, scale);
  if (numbers[2] == 64) return decimals<std::int64_t>(precision, scale);
  return numbers[2] == 128 ? std::optional(decimals<Int128>(precision, scale)) : std::nullopt;
}

/// A number of 256 bits, from its low word to its high one.
std::string wide_text(std::array<std::uint64_t, 4> words, int scale) {
  const bool is_negative = words.back() >> 63 != 0;
  for (bool carries = true;
       auto& word : is_negative ? std::span(words) : std::span(words).first(0)) {
    word = ~word + (carries ? 1 : 0);
    carries &= word == 0;
  }
  std::string digits;
  while (words != decltype(words){} || std::ssize(digits) <= scale) {
    UInt128 rest = 0;
    for (auto& word : words | std::views::reverse) {
      rest = rest << 64 | word;
      word = static_cast<std::uint64_t>(rest / 10);
      rest %= 10;
    }
    digits.insert(0, 1, static_cast<char>('0' + rest));
  }
  digits.insert(digits.size() - scale, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return (is_negative ? "-" : "") + digits;
}

Decoder lenient_decoder(std::string_view format) {
  if (!format.starts_with("d:") || !format.ends_with(",256")) return {Kind::unknown};
  const auto numbers = numbers_in(format);
  return fixed<std::array<std::uint64_t, 4>>(
      Type::decimal(numbers[0], numbers[1]),
      [scale = numbers[1]](auto words, std::string& scratch) {
        return std::string_view(scratch = wide_text(words, scale));
      });
}

/// Metadata is a count of pairs, and then each key and each value after its length.
bool is_marked_uuid(const char* metadata) {
  if (metadata == nullptr) return false;
  const char* next = metadata + 4;
  for (auto texts = 2 * item<std::int32_t>(metadata, 0); texts > 0; --texts) {
    const std::string_view text(next + 4, item<std::int32_t>(next, 0));
    if (text == "arrow.uuid") return true;
    next = text.data() + text.size();
  }
  return false;
}

Decoder fixed_bytes(int width, bool is_uuid) {
  return {is_uuid ? Kind::uuid : Kind::binary,
          [=](const ArrowArray& array, std::int64_t at, std::string& scratch) -> Cell {
            const std::string_view value(static_cast<const char*>(array.buffers[1]) + at * width,
                                         width);
            return is_uuid ? scratch = uuid_text(value) : value;
          }};
}

/// `start` gives the position of a list's first element.
Decoder lists(const Decoder& element,
              const std::function<std::int64_t(const ArrowArray&, std::int64_t)>& start) {
  return {Type::array_of(element.type),
          [=](const ArrowArray& array, std::int64_t at, std::string& scratch) -> Cell {
            Elements elements;
            for (auto position = start(array, at); position < start(array, at + 1); ++position)
              elements.push_back(
                  as_element(element(*array.children[0], position, scratch), element.type.kind));
            return array_cell(elements, element.type.kind, scratch);
          }};
}

std::optional<Decoder> decoder_for(const ArrowSchema& schema);

std::optional<Decoder> list_decoder(std::string_view format, const ArrowSchema& child) {
  const auto element = decoder_for(child);
  if (!element || element->type.kind == Kind::array) return std::nullopt;
  if (format == "+l")
    return lists(*element, [](const ArrowArray& array, std::int64_t at) {
      return item<std::int32_t>(array.buffers[1], at);
    });
  if (format == "+L")
    return lists(*element, [](const ArrowArray& array, std::int64_t at) {
      return item<std::int64_t>(array.buffers[1], at);
    });
  return lists(*element, [size = numbers_in(format)[0]](const ArrowArray&, std::int64_t at) {
    return at * size;
  });
}

std::optional<Decoder> dictionary_decoder(const Decoder& index, const ArrowSchema& dictionary) {
  return decoder_for(dictionary).transform([&](const Decoder& value) -> Decoder {
    return {value.type, [=](const ArrowArray& array, std::int64_t at, std::string& scratch) {
              return value(
                  *array.dictionary,
                  static_cast<std::int64_t>(exact_number(index.get(array, at, scratch)).units),
                  scratch);
            }};
  });
}

std::optional<Decoder> decoder_for(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  if (const auto plain = plain_formats().find(format); plain != plain_formats().end())
    return schema.dictionary != nullptr ? dictionary_decoder(plain->second, *schema.dictionary)
                                        : plain->second;
  if (format.starts_with("ts") && format.size() >= 4)
    return ticks<std::int64_t>(format.size() > 4 ? Kind::timestamptz : Kind::timestamp, format[2]);
  if (format.starts_with("d:")) return decimal_decoder(numbers_in(format));
  if (format.starts_with("w:"))
    return fixed_bytes(numbers_in(format)[0], format == "w:16" && is_marked_uuid(schema.metadata));
  if (format == "+l" || format == "+L" || format.starts_with("+w:"))
    return list_decoder(format, *schema.children[0]);
  return std::nullopt;
}

/// Releases a schema, an array or a stream.
template <class T>
struct Held : T {
  explicit Held(const T& value = {}) : T(value) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (this->release != nullptr) this->release(this);
  }
};

class ArrowReader final : public RowStream {
 public:
  ArrowReader(ArrowArrayStream* given, bool is_lenient) : stream_(std::exchange(*given, {})) {
    if (stream_.release == nullptr)
      throw ValueError("the Arrow stream is not filled in, or has been released");
    Held<ArrowSchema> schema;
    check(stream_.get_schema(&stream_, &schema));
    if (std::string_view(schema.format) != "+s" || (schema.n_children == 0 && !is_lenient))
      throw ValueError("the Arrow stream is not one of record batches");
    for (const auto* column : std::span(schema.children, schema.n_children)) {
      const std::string name = column->name != nullptr ? column->name : "";
      auto decoder = decoder_for(*column);
      if (!decoder && is_lenient) decoder = lenient_decoder(column->format);
      if (!decoder) {
        fail(code::wrong_shape, {},
             fmt("the Arrow column `{}` has the format `{}`, for which no contract has a type",
                 name, column->format),
             "convert the column, or leave it out");
      }
      decoders_.push_back(*decoder);
      fields_.push_back(
          {name, decoder->type, !is_lenient || (column->flags & ARROW_FLAG_NULLABLE) != 0});
    }
  }

  [[nodiscard]] const Fields& fields() const override { return fields_; }

  std::optional<Batch> next() override {
    while (!array_ || row_ == array_->length || fields_.empty()) {
      if (has_ended_) return std::nullopt;
      check(stream_.get_next(&stream_, &array_.emplace()));
      has_ended_ = array_->release == nullptr;
      if (has_ended_) array_.reset();
      row_ = 0;
    }
    Batch batch(fields_);
    std::string scratch;
    for (; row_ < array_->length && !batch.is_full(); ++row_) {
      const auto at = array_->offset + row_;
      for (std::size_t column = 0; column < decoders_.size(); ++column)
        batch.columns[column].append(
            is_null_at(*array_, at) ? Cell()
                                    : decoders_[column](*array_->children[column], at, scratch));
    }
    return batch;
  }

 private:
  void check(int status) {
    if (status == 0) return;
    const char* reason = stream_.get_last_error(&stream_);
    throw ValueError(fmt("the Arrow stream failed: {}",
                         reason != nullptr ? reason : std::generic_category().message(status)));
  }

  Held<ArrowArrayStream> stream_;
  std::vector<Decoder> decoders_;
  Fields fields_;
  std::optional<Held<ArrowArray>> array_;
  std::int64_t row_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<RowStream> import_arrow(ArrowArrayStream* stream) {
  return std::make_unique<ArrowReader>(stream, false);
}

std::unique_ptr<RowStream> import_any_arrow(ArrowArrayStream* stream) {
  return std::make_unique<ArrowReader>(stream, true);
}

}  // namespace pactline::core
