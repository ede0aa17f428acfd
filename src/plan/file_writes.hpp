#pragma once

#include "bind/pipeline.hpp"
#include "plan/placer.hpp"

namespace pactline {

/// Each throws if another load writes the file too, or if the rows come from it.
FileWrite plan_file_load(const Load& load, const Datasets& datasets, const Placer& placer,
                         Draft& draft);
FileWrite plan_file_quarantine(const Datasets& datasets, std::size_t index, Placer& placer,
                               Draft& draft);

}  // namespace pactline
