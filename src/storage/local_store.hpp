#pragma once

#include "storage/store.hpp"

namespace pactline::core {

/// Relative names start at `folder`.
std::unique_ptr<Store> local_store(std::filesystem::path folder);

}  // namespace pactline::core
