#include <limits>

#include "driver/routines.hpp"
#include "pactline/core/array.hpp"
#include "pactline/core/text.hpp"
#include "types/regex.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using Args = Routine::Args;
using Text = std::string_view;

constexpr auto all_matches = std::numeric_limits<std::size_t>::max();

/// The groups of the first match, or the match itself if the pattern has none.
RegexMatch first_groups(Args args) {
  auto matches = regex_find(text_in(args[0]), text_in(args[1]), 1);
  if (matches.empty()) return {};
  return {matches[0].begin() + (matches[0].size() > 1 ? 1 : 0), matches[0].end()};
}

Cell matched_substring(Args args, std::string& /*scratch*/) {
  const auto groups = first_groups(args);
  return groups.empty() || groups[0].data() == nullptr ? Cell{} : groups[0];
}

Cell list_groups(Args args, std::string& out) {
  const auto groups = map_to_vector(first_groups(args), [](Text group) {
    return group.data() != nullptr ? std::optional<std::string>(group) : std::nullopt;
  });
  return groups.empty() ? Cell{} : out = array_of(groups, Kind::string);
}

/// `\1` is a group, `\&` the match and `\\` a backslash.
void append_replacement(Text replacement, const RegexMatch& match, std::string& out) {
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    const char next =
        replacement[at] == '\\' && at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if (next == '&' || (next >= '1' && next <= '9')) {
      const std::size_t group = next == '&' ? 0 : next - '0';
      if (group < match.size()) out += match[group];
      ++at;
    } else {
      out += replacement[at];
      if (next == '\\') ++at;
    }
  }
}

Cell replace_matches(Args args, std::string& out) {
  const auto subject = text_in(args[0]);
  const char* done = subject.begin();
  for (const auto& match :
       regex_find(subject, text_in(args[1]), text_in(args[3]).empty() ? 1 : all_matches)) {
    out.append(done, match[0].begin());
    append_replacement(text_in(args[2]), match, out);
    done = match[0].end();
  }
  return out.append(done, subject.end());
}

/// An empty match splits nothing at either end, or right after another match.
Cell split_at_matches(Args args, std::string& out) {
  const auto subject = text_in(args[0]);
  const char* done = subject.begin();
  Elements parts;
  for (const auto& match : regex_find(subject, text_in(args[1]), all_matches)) {
    if (match[0].begin() == subject.end() || match[0].end() == done) continue;
    parts.emplace_back(std::string(done, match[0].begin()));
    done = match[0].end();
  }
  parts.emplace_back(std::string(done, subject.end()));
  return out = array_of(parts, Kind::string);
}

}  // namespace

void add_regex_routines(std::vector<Routine>& all) {
  using enum Kind;
  const auto matches = [](Args args, std::string&) -> Cell {
    return regex_matches(text_in(args[0]), text_in(args[1]));
  };
  const auto count = [](Args args, std::string&) -> Cell {
    return std::ssize(regex_find(text_in(args[0]), text_in(args[1]), all_matches));
  };
  all.push_back({"regex_match", Fn::regex_match, {string, string}, boolean, matches});
  all.push_back({"regex_count", Fn::regex_count, {string, string}, integer, count});
  all.push_back(
      {"regex_substring", Fn::regex_substring, {string, string}, string, matched_substring});
  all.push_back({"regex_replace",
                 Fn::regex_replace,
                 {string, string, string, string},
                 string,
                 replace_matches});
  all.push_back({"regex_groups", Fn::regex_groups, {string, string}, array, list_groups});
  all.push_back({"regex_split", Fn::regex_split, {string, string}, array, split_at_matches});
}

}  // namespace pactline::core
