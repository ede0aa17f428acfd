#pragma once

#include <memory>

#include "pactline/pipeline.hpp"

namespace pactline::core {

/// The Python program that started this process, and that has the pipeline. docs/architecture.md
/// says why they are two processes.
class Host {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  /// With `is_library`, the results are for the program, and not for a person at a terminal.
  Host(int socket, bool is_library);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  [[nodiscard]] bool is_library() const { return is_library_; }

  /// Asks for the pipeline, whose queries may depend on what the command line says. The members
  /// below need this first.
  pactline::Pipeline load(const std::string& profile, const Parameters& parameters);
  [[nodiscard]] pactline::Profile profile(const pactline::Pipeline& pipeline) const;
  /// The word that names the pipeline on a command line.
  [[nodiscard]] std::string target() const;

  /// Adds the program's callbacks, and a stop for when it hangs up.
  void watch(pactline::RunOptions& options);
  /// Reads a preview, and hands its rows over once all have passed.
  RunReport give(const pactline::Preview& preview, pactline::RunOptions options);

 private:
  struct State;

  std::unique_ptr<State> state_;
  bool is_library_;
};

}  // namespace pactline::core
