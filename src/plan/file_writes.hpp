#pragma once

#include "bind/pipeline.hpp"
#include "plan/placer.hpp"

namespace pactline::core {

/// Each throws if the file is also that of another load, of a source or of a database.
FileWrite plan_file_load(const Load& load, const Datasets& datasets, const Placer& placer,
                         Draft& draft);
FileWrite plan_file_quarantine(const Datasets& datasets, std::size_t index, Placer& placer,
                               Draft& draft);

}  // namespace pactline::core
