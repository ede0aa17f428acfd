#pragma once

#include "bind/pipeline.hpp"
#include "plan/placer.hpp"

namespace pactline::core {

/// Notes that the run writes an asset's table. Throws if another load does too.
void claim_sink(const Reference& asset, const Span& blamed, Draft& draft);

/// Those of a dataset and its ancestors that drop rows.
Names screens_before(const Datasets& datasets, std::size_t index);

/// The rows that a dataset drops, as its quarantine takes them.
struct Quarantined {
  BoundContract contract;
  Placer::Placed rows;
};
Quarantined quarantined(const Dataset& dataset, Placer::Placed invalid);

/// `index` is the load's dataset with the sink's key.
Write plan_load(const Load& load, const Datasets& datasets, std::size_t index, const Placer& placer,
                Draft& draft);
Write plan_quarantine(const Datasets& datasets, std::size_t index, Placer& placer, Draft& draft);

}  // namespace pactline::core
