#include "artifacts/yaml_writer.hpp"

#include <re2/re2.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

void emit_text(YAML::Emitter& out, const std::string& text) {
  static const RE2 plain(R"([A-Za-z_/][\w./#:()<> -]*)");
  static const RE2 other_meaning(
      R"((?i)y|n|yes|no|on|off|true|false|null|.*(: | #| |:)$|.*(: | #).*)");
  static const RE2 block(R"((\S( *\S)*\n)(\n*( *\S)+\n)*)");
  // Readers take some of these for line ends, and refuse others.
  static const RE2 unprintable(
      R"([\x00-\x09\x0B-\x1F\x7F-\x{9F}\x{2028}\x{2029}\x{FEFF}\x{FFFE}\x{FFFF}])");
  if (RE2::PartialMatch(text, unprintable)) {
    out << YAML::EscapeNonAscii << YAML::DoubleQuoted;
  } else if (RE2::FullMatch(text, block)) {
    out << YAML::Literal << text.substr(0, text.size() - 1);
    return;
  } else if (!RE2::FullMatch(text, plain) || RE2::FullMatch(text, other_meaning)) {
    out << YAML::DoubleQuoted;
  }
  out << text;
}

bool fits_one_line(const Document& list) {
  return std::ranges::none_of(list, [](const Document& item) {
    return item.is_structured() ||
           (item.is_string() && item.get_ref<const std::string&>().contains('\n'));
  });
}

void emit(YAML::Emitter& out, const Document& value) {
  if (value.is_object()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, item] : value.items()) {
      emit_text(out << YAML::Key, key);
      emit(out << YAML::Value, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << (fits_one_line(value) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const auto& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_text(out, value.get<std::string>());
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << (value.is_binary() ? std::string(value.get_binary().begin(), value.get_binary().end())
                              : value.dump());
  }
}

}  // namespace

// No document has bytes of its own, so they can carry digits that a double would round.
Document exact_numeral(const std::string& digits) {
  const auto text =
      digits.contains('.') ? digits : replace_all(digits, "e", ".0e");  // For YAML 1.1.
  return Document::binary({text.begin(), text.end()});
}

std::string to_yaml_text(const Document& document) {
  YAML::Emitter out;
  emit(out, document);
  return std::string(out.c_str()) + "\n";
}

}  // namespace pactline::core
