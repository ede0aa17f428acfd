#pragma once

#include "storage/store.hpp"

namespace pactline::core {

/// Names are `s3://bucket/key`.
std::unique_ptr<Store> s3_store(const std::optional<Resource>& resource, std::int64_t retries,
                                const std::stop_token& stop);

}  // namespace pactline::core
