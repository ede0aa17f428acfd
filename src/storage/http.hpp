#pragma once

#include <chrono>
#include <expected>
#include <stop_token>
#include <string>

#include "pactline/core/secrets.hpp"

namespace pactline::core {

/// Sends JSON, with the token as a bearer's if there is one. A URL with no path gets
/// `default_path`. On failure, says why in words that hold neither secret. After a
/// stop it waits only for a moment.
std::expected<void, std::string> post_json(const Secret& url, const std::string& default_path,
                                           const Secret& token, const std::string& body,
                                           std::chrono::milliseconds timeout,
                                           const std::stop_token& stop);

}  // namespace pactline::core
