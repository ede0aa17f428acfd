#pragma once

#include "artifacts/openlineage_events.hpp"

namespace pactline::core {

/// Sends an event to the profile's file and endpoint. A failure is only a warning.
void send_lineage_event(const std::string& event, const Profile& profile,
                        const std::stop_token& stop, Diagnostics& warnings);

}  // namespace pactline::core
