#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bind/parameters.hpp"
#include "run/attempt.hpp"

namespace pactline::cli {

enum class Verb { none, init, infer, validate, plan, compile, explain, show, run, test, doctor };

/// The data that `infer` and `init --from` look at.
struct Specimen {
  std::string name;                                    // Of a file, an asset or a table.
  std::filesystem::path folder;                        // A relative path starts here.
  std::string resource;                                // Of a table: a name, or a URL.
  std::vector<std::pair<std::string, Names>> options;  // The keys of a file asset.
};

struct Arguments {
  Verb verb = Verb::none;  // After `--help` or `--version`, which parsing has printed.
  std::filesystem::path folder = ".";
  Names profiles;  // Only `test` takes several.
  std::vector<Override> parameters;
  Names names;  // Of nodes, or of tests.
  Names selectors;
  Specimen specimen;
  RunOptions run;
  bool verbose = false;
  std::int64_t limit = 20;
  bool analyze = false;
  bool existing = false;
  bool show_parameters = false;
};

/// Throws on wrong usage.
Arguments parse_arguments(std::span<char*> words);
/// Known apart from parsing, so that wrong usage is reported in the right format too.
bool wants_json(std::span<char*> words);

}  // namespace pactline::cli
