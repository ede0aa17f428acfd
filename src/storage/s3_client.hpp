#pragma once

#include <cstdio>
#include <map>
#include <stop_token>

#include "model/profile.hpp"

namespace pactline::core {

struct S3Request {
  std::string method;
  std::string object;  // `s3://bucket/key`, with no key for the bucket itself.
  std::map<std::string, std::string> query;
  Names headers;
  std::string_view body;
  std::FILE* into = nullptr;  // Takes the body of a good reply.
  bool heeds_stop = true;
  const char* result = nullptr;  // The XML element that a good reply must consist of, if any.
};

struct S3Reply {
  long status = 0;  // Zero if none came whole, and negative if none ever will.
  std::string body;
  std::string etag;
  std::string code;     // Of an error, such as `NoSuchKey`.
  std::string problem;  // Empty for a good reply.
  bool was_repeated = false;

  [[nodiscard]] bool is_good() const { return problem.empty(); }
  /// The server may have done what was asked, and may do so if it is asked again.
  [[nodiscard]] bool is_transient() const;
};

/// Sends signed requests to one S3 server. It asks no metadata service for credentials.
class S3Client {
 public:
  /// What the resource does not give comes from AWS's variables.
  S3Client(const std::optional<Resource>& resource, std::int64_t retries, std::stop_token stop);

  /// Repeats it after a failure that may pass. Throws only if the run is stopped.
  S3Reply send(const S3Request& request);
  /// What to do about a bad reply.
  [[nodiscard]] std::string hint_for(const S3Reply& reply) const;

 private:
  [[nodiscard]] std::string url_of(const S3Request& request) const;
  void authenticate(Names& headers) const;
  S3Reply send_once(const S3Request& request);
  void read_error(S3Reply& reply, const char* result) const;

  std::string endpoint_;  // Empty for Amazon's.
  std::string region_;
  Secret key_id_;
  Secret secret_key_;
  Secret session_token_;
  std::int64_t retries_;
  std::stop_token stop_;
  std::shared_ptr<void> curl_;
};

}  // namespace pactline::core
