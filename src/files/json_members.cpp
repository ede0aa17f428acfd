#include "files/json_members.hpp"

#include <nlohmann/json.hpp>

#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

/// Lets the events below see how far the library has read.
struct Reach {
  // NOLINTBEGIN(readability-identifier-naming): the standard library asks for these names.
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;
  // NOLINTEND(readability-identifier-naming)

  reference operator*() const { return **at; }
  Reach& operator++() {
    ++*at;
    return *this;
  }
  bool operator==(const Reach& other) const { return *at == *other.at; }

  const char** at;
};

/// Receives the library's events, which alone give a number's own digits.
class Members final : public nlohmann::json::json_sax_t {
 public:
  Members(const char* const& position, std::vector<JsonMember>& members)
      : position_(position), members_(members) {}

  bool null() override { return scalar(Form::null, "null"); }
  bool boolean(bool truth) override { return scalar(Form::boolean, truth ? "true" : "false"); }
  bool number_integer(number_integer_t number) override {
    return scalar(Form::number, std::to_string(number));
  }
  bool number_unsigned(number_unsigned_t number) override {
    return scalar(Form::number, std::to_string(number));
  }
  bool number_float(number_float_t /*number*/, const string_t& written) override {
    return scalar(Form::number, written);
  }
  bool string(string_t& text) override { return scalar(Form::quoted, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return start(); }
  bool start_array(std::size_t /*size*/) override { return depth_ > 0 && start(); }
  bool end_object() override { return end(); }
  bool end_array() override { return end(); }
  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    if (count == members_.size()) members_.emplace_back();
    members_[count++].key = name;
    return count <= most_columns;
  }
  bool parse_error(std::size_t at, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    failed_at = at;
    return false;
  }

  std::size_t count = 0;  // The members past it are kept for their memory.
  std::size_t failed_at = 0;

 private:
  bool scalar(Form form, std::string_view text) {
    if (depth_ == 1) {
      members_[count - 1].form = form;
      members_[count - 1].text = text;
    }
    return depth_ > 0;
  }
  bool start() {
    if (depth_++ == 1) nested_ = position_ - 1;
    return true;
  }
  bool end() { return --depth_ != 1 || scalar(Form::nested, {nested_, position_}); }

  const char* const& position_;
  std::vector<JsonMember>& members_;
  const char* nested_ = nullptr;
  std::size_t depth_ = 0;
};

}  // namespace

std::expected<void, std::string> split_object(std::string_view text,
                                              std::vector<JsonMember>& members) {
  // The library would stop at a NUL.
  if (!is_text(text)) return std::unexpected("is not UTF-8 text: set `encoding`");
  const char* position = text.begin();
  const char* end = text.end();
  Members events(position, members);
  const bool is_object = nlohmann::json::sax_parse(Reach{&position}, Reach{&end}, &events);
  members.resize(events.count);
  if (is_object) return {};

  if (events.failed_at == 0) return std::unexpected("is not a JSON object");
  if (const auto rest = text.substr(std::min(events.failed_at, text.size()) - 1);
      rest.starts_with("NaN") || rest.starts_with("Infinity"))
    return std::unexpected("has NaN or Infinity, which JSON takes only in quotes");
  return std::unexpected(
      fmt("is not JSON, at character {}", count_code_points(text.substr(0, events.failed_at))));
}

}  // namespace pactline::core
