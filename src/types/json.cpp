#include "types/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "pactline/core/text.hpp"
#include "pactline/core/value.hpp"

namespace pactline::core {
namespace {

constexpr std::size_t deepest = 500;

/// A number without an exponent, with the places that it was written with.
std::string plain_number(std::string_view written) {
  const auto numeral = parse_numeral(written);
  if (!numeral) throw ValueError("a JSON number is out of range");
  const auto places = static_cast<std::size_t>(std::max(-numeral->exponent, 0));
  auto text = numeral->digits +
              std::string(numeral->digits.empty() ? 0 : std::max(numeral->exponent, 0), '0');
  if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
  if (places > 0) text.insert(text.size() - places, ".");
  return numeral->negative && !numeral->digits.empty() ? "-" + text : text;
}

std::string_view without_trailing_zeros(std::string_view number) {
  if (!number.contains('.')) return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.ends_with('.') ? 1 : 0));
}

/// Receives the library's events, which alone give a number's own digits.
class Builder final : public nlohmann::json::json_sax_t {
 public:
  Json take() { return std::move(open_.front().items.front()); }

  bool null() override { return add({Json::Shape::null, "null"}); }
  bool boolean(bool truth) override {
    return add({Json::Shape::boolean, truth ? "true" : "false"});
  }
  bool number_integer(number_integer_t number) override {
    return add({Json::Shape::number, std::to_string(number)});
  }
  bool number_unsigned(number_unsigned_t number) override {
    return add({Json::Shape::number, std::to_string(number)});
  }
  bool number_float(number_float_t /*number*/, const string_t& written) override {
    return add({Json::Shape::number, plain_number(written)});
  }
  bool string(string_t& text) override {
    return !text.contains('\0') && add({Json::Shape::string, std::move(text)});
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return start(Json::Shape::object); }
  bool start_array(std::size_t /*size*/) override { return start(Json::Shape::array); }
  bool key(string_t& name) override {
    return !open_.back().keys.emplace_back(std::move(name)).contains('\0');
  }
  bool end_array() override { return add(pop()); }
  bool end_object() override {
    auto written = pop();
    std::map<std::pair<std::size_t, std::string>, Json> sorted;
    for (std::size_t at = 0; at < written.keys.size(); ++at)
      sorted[{written.keys[at].size(), written.keys[at]}] = std::move(written.items[at]);
    Json object{Json::Shape::object};
    for (auto& [name, value] : sorted) {
      object.keys.push_back(name.second);
      object.items.push_back(std::move(value));
    }
    return add(std::move(object));
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(Json value) {
    open_.back().items.push_back(std::move(value));
    return true;
  }
  bool start(Json::Shape shape) {
    open_.push_back({shape});
    return open_.size() <= deepest;
  }
  Json pop() {
    auto last = std::move(open_.back());
    open_.pop_back();
    return last;
  }

  std::vector<Json> open_{1};
};

}  // namespace

Json Json::parse(std::string_view text) {
  Builder builder;
  if (!nlohmann::json::sax_parse(text, &builder))
    throw ValueError("JSON is malformed, holds \\u0000, or nests more than 500 deep");
  return builder.take();
}

std::string Json::quote(std::string_view text) { return nlohmann::json(text).dump(); }

std::string Json::dump() const {
  if (is_scalar()) return shape == Shape::string ? quote(text) : text;
  auto parts = map_to_vector(items, &Json::dump);
  for (std::size_t at = 0; at < keys.size(); ++at) parts[at].insert(0, quote(keys[at]) + ": ");
  return shape == Shape::array ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
}

const Json* Json::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

bool Json::equals(const Json& other) const {
  if (shape != other.shape) return false;
  if (shape == Shape::number)
    return without_trailing_zeros(text) == without_trailing_zeros(other.text);
  return text == other.text && keys == other.keys &&
         std::ranges::equal(items, other.items, &Json::equals);
}

bool Json::contains(const Json& other) const {
  if (is_scalar() || shape != other.shape) return equals(other);
  for (std::size_t at = 0; at < other.items.size(); ++at) {
    const auto holds_it = [&](const Json& own) { return own.contains(other.items[at]); };
    const auto* own = shape == Shape::object ? find(other.keys[at]) : nullptr;
    if (shape == Shape::array ? std::ranges::none_of(items, holds_it)
                              : own == nullptr || !holds_it(*own))
      return false;
  }
  return true;
}

}  // namespace pactline::core
