#include "run/delivery.hpp"

#include <algorithm>
#include <fstream>

#include "base/format.hpp"
#include "files/file_writer.hpp"
#include "run/attempt.hpp"
#include "run/file_quarantine.hpp"

namespace pactline {
namespace {

bool have_same_bytes(const LocalFile& a, const LocalFile& b) {
  std::ifstream first(a.path, std::ios::binary);
  std::ifstream second(b.path, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

Delivery::Delivery(const FileWrite& write, const Limits& limits, const RunOptions& options)
    : write_(write),
      limits_(limits),
      options_(options),
      store_(open_store(write.file, limits, options.stop)) {
  store_->require_writable(write.file.path);
  if (write.mode == WriteMode::replace) return;
  expected_ = store_->version(write.file.path);
  existed_ = !expected_->empty();
  if (write.mode == WriteMode::fail && existed_ && !options.may_repeat) refuse_to_replace();
}

void Delivery::prepare(Workspace& local) {
  const auto& path = write_.file.path;
  const auto rows = !write_.is_quarantine() ? write_.check.rows
                    : existed_ ? extended_quarantine(write_, {write_.file, limits_, options_.stop},
                                                     options_.may_repeat, local)
                               : by_file_and_line(write_.check.rows);
  staged_ = store_->stage(path);
  write_file(write_.file, staged_->file(), local.connection(), local.statements().select(rows));
  // An earlier run with this id may have come this far.
  if (write_.mode == WriteMode::fail && existed_ &&
      !have_same_bytes(staged_->file(), store_->fetch(path)))
    refuse_to_replace();
  staged_->seal();
}

Outcome Delivery::publish() {
  const auto result = staged_->publish(expected_);
  if (result == StagedFile::Result::published) return Outcome::committed;
  if (result == StagedFile::Result::unknown) return Outcome::unknown;
  if (write_.mode == WriteMode::fail) refuse_to_replace();
  throw EngineError(Cause::conflict, "", fmt("{} was changed during the run", write_.file.path),
                    "");
}

void Delivery::refuse_to_replace() const {
  fail(code::table_exists, write_.span,
       fmt("{} exists, and its `write_mode` is `fail`", write_.file.path),
       "move it away, or use `replace`");
}

}  // namespace pactline
