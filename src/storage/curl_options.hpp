#pragma once

#include <curl/curl.h>

#include "base/diagnostic.hpp"
#include "base/format.hpp"

namespace pactline {

template <class Value>
void set_option(CURL* curl, CURLoption option, Value value) {
  if (curl_easy_setopt(curl, option, value) != CURLE_OK)
    fail_internally(fmt("libcurl lacks the option {}", static_cast<int>(option)));
}

}  // namespace pactline
