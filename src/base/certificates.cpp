#include "base/certificates.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

namespace pactline::core {

// The bundled libcurl and OpenSSL know only the one place that was fixed when they were built, and
// libcurl reads no variable.
std::string certificate_bundle() {
  if (const char* chosen = std::getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0')
    return chosen;
  constexpr std::array system_bundles{
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Gentoo
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL, Amazon Linux
      "/etc/pki/tls/certs/ca-bundle.crt",                   // Others after Red Hat's model
      "/etc/ssl/ca-bundle.pem",                             // SUSE
      "/etc/ssl/cert.pem",                                  // OpenSSL's own convention
  };
  for (const char* path : system_bundles) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace pactline::core
