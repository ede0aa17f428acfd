#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bind/parameters.hpp"

namespace pactline::cli {

enum class Verb { none, init, validate, plan, compile, show, run };

struct Arguments {
  Verb verb = Verb::none;  // After `--help` or `--version`, which parsing has printed.
  std::filesystem::path folder = ".";
  std::string profile;
  std::vector<Override> parameters;
  std::string node;
  std::int64_t limit = 20;
  bool existing = false;
  bool show_parameters = false;
};

/// Throws on wrong usage.
Arguments parse_arguments(std::span<char*> words);
/// Known apart from parsing, so that wrong usage is reported in the right format too.
bool wants_json(std::span<char*> words);

}  // namespace pactline::cli
