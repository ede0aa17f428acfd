#include "storage/s3_store.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "pactline/core/format.hpp"
#include "storage/s3_client.hpp"
#include "storage/streams.hpp"

namespace pactline::core {
namespace {

constexpr auto binary_content = "Content-Type: application/octet-stream";

/// `action` is `read` or `write`.
S3Reply require_good(S3Reply reply, const S3Client& client, std::string_view action,
                     const std::string& name) {
  if (reply.is_good()) return reply;
  fail(reply.status == 404 ? code::missing_file : code::cannot_connect, {},
       fmt("cannot {} {}: {}", action, name, reply.problem), client.hint_for(reply));
}

pugi::xml_node root_of(const S3Reply& reply, pugi::xml_document& document) {
  document.load_string(reply.body.c_str());
  return document.document_element();
}

LocalFile temporary_copy(const std::string& name) {
  auto folder = std::make_shared<TempFolder>();
  return {name, folder->path() / "object", folder};
}

/// A multipart upload, whose parts no reader sees until it is completed.
class Upload final : public StagedFile {
 public:
  Upload(S3Client& client, const std::string& name)
      : client_(client), file_(temporary_copy(name)) {}
  ~Upload() override {
    try {
      if (!id_.empty())
        client_.send({"DELETE", file_.name, {{"uploadId", id_}}, {}, "", nullptr, false});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it stays out of sight.
    }
  }

  [[nodiscard]] const LocalFile& file() const override { return file_; }

  void begin() {
    pugi::xml_document document;
    const auto reply = send({"POST",
                             file_.name,
                             {{"uploads", ""}},
                             {binary_content},
                             "",
                             nullptr,
                             true,
                             "InitiateMultipartUploadResult"});
    id_ = root_of(reply, document).child_value("UploadId");
  }

  void seal() override {
    constexpr std::uintmax_t least_part = 16 << 20;
    constexpr std::uintmax_t most_parts = 9000;
    const OpenFile source(std::fopen(file_.path.c_str(), "rbe"));
    if (!source) fail_to_write(file_.name, last_error());
    auto left = std::filesystem::file_size(file_.path);
    const auto part_size = std::max(least_part, left / most_parts);
    begin();
    for (std::string part; left > 0 || etags_.empty(); left -= part.size()) {
      part.resize(std::min(left, part_size));
      if (std::fread(part.data(), 1, part.size(), source.get()) < part.size())
        fail_to_write(file_.name, last_error());
      const auto number = std::to_string(etags_.size() + 1);
      etags_.push_back(send({"PUT",
                             file_.name,
                             {{"partNumber", number}, {"uploadId", id_}},
                             {binary_content},
                             part})
                           .etag);
    }
  }

  Result publish(const std::optional<Version>& expected) override {
    Names headers{"Content-Type: application/xml"};
    if (expected)
      headers.push_back(expected->empty() ? "If-None-Match: *" : "If-Match: " + *expected);
    const auto parts = list_of_parts();
    const auto reply = client_.send({"POST",
                                     file_.name,
                                     {{"uploadId", id_}},
                                     headers,
                                     parts,
                                     nullptr,
                                     false,
                                     "CompleteMultipartUploadResult"});
    // A repeat is refused if the first request landed after all.
    if (!reply.is_good() && (reply.is_transient() || reply.was_repeated)) return Result::unknown;
    if (reply.status == 412 || reply.status == 409) return Result::overtaken;
    require_good(reply, client_, "write", file_.name);
    id_.clear();
    return Result::published;
  }

 private:
  S3Reply send(const S3Request& request) {
    return require_good(client_.send(request), client_, "write", file_.name);
  }

  [[nodiscard]] std::string list_of_parts() const {
    pugi::xml_document document;
    auto root = document.append_child("CompleteMultipartUpload");
    for (int number = 0; const auto& etag : etags_) {
      auto part = root.append_child("Part");
      part.append_child("PartNumber").text() = ++number;
      part.append_child("ETag").text() = etag.c_str();
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw);
    return text.str();
  }

  S3Client& client_;
  LocalFile file_;
  std::string id_;
  Names etags_;
};

class S3Store final : public Store {
 public:
  explicit S3Store(S3Client client) : client_(std::move(client)) {}

  LocalFile fetch(const std::string& name) override {
    auto copy = temporary_copy(name);
    const OpenFile file(std::fopen(copy.path.c_str(), "wbe"));
    if (file)
      require_good(client_.send({.method = "GET", .object = name, .into = file.get()}), client_,
                   "read", name);
    if (!file || std::fflush(file.get()) != 0) fail_to_write("a copy of " + name, last_error());
    return copy;
  }

  Version version(const std::string& name) override {
    const auto reply = client_.send({"HEAD", name});
    return reply.status == 404 ? "" : require_good(reply, client_, "look for", name).etag;
  }

  void require_writable(const std::string& name) override { Upload(client_, name).begin(); }

  std::unique_ptr<StagedFile> stage(const std::string& name) override {
    return std::make_unique<Upload>(client_, name);
  }

 private:
  Names candidates(const std::string& pattern) override {
    const auto bucket = pattern.substr(0, pattern.find('/', s3_prefix.size()));
    const auto key = pattern.substr(bucket.size() + 1);
    S3Request request{
        "GET", bucket, {{"list-type", "2"}, {"prefix", key.substr(0, key.find_first_of("*?["))}}};
    request.result = "ListBucketResult";
    for (Names found;;) {
      pugi::xml_document document;
      const auto page =
          root_of(require_good(client_.send(request), client_, "list", pattern), document);
      for (const auto object : page.children("Contents")) {
        const auto name = bucket + "/" + object.child_value("Key");
        if (!name.ends_with('/')) found.push_back(name);  // Consoles make these to show a folder.
      }
      if (!page.child("IsTruncated").text().as_bool()) return found;
      const std::string token = page.child_value("NextContinuationToken");
      if (std::exchange(request.query["continuation-token"], token) == token)
        fail(code::cannot_connect, {}, "the server lists only part of " + pattern,
             "check the endpoint");
    }
  }

  S3Client client_;
};

}  // namespace

std::unique_ptr<Store> s3_store(const std::optional<Resource>& resource, std::int64_t retries,
                                const std::stop_token& stop) {
  return std::make_unique<S3Store>(S3Client(resource, retries, stop));
}

}  // namespace pactline::core
