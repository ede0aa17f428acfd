#pragma once

#include <curl/curl.h>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {

template <class Value>
void set_option(CURL* curl, CURLoption option, Value value) {
  if (curl_easy_setopt(curl, option, value) != CURLE_OK)
    fail_internally(fmt("libcurl lacks the option {}", static_cast<int>(option)));
}

/// With no `bundle`, libcurl keeps its own default.
inline void trust_certificates(CURL* curl, const std::string& bundle) {
  if (!bundle.empty()) set_option(curl, CURLOPT_CAINFO, bundle.c_str());
}

}  // namespace pactline::core
