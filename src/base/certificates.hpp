#pragma once

#include <string>

namespace pactline::core {

/// The file of the certificates that a TLS connection trusts: `SSL_CERT_FILE`, or else the system's
/// own bundle. Empty if there is neither.
std::string certificate_bundle();

}  // namespace pactline::core
