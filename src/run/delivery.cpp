#include "run/delivery.hpp"

#include <algorithm>
#include <fstream>

#include "files/file_writer.hpp"
#include "files/records.hpp"
#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "run/attempt.hpp"
#include "run/file_quarantine.hpp"

namespace pactline::core {
namespace {

bool have_same_bytes(const LocalFile& a, const LocalFile& b) {
  std::ifstream first(a.path, std::ios::binary);
  std::ifstream second(b.path, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

Delivery::Delivery(const FileWrite& write, const Plan& plan, const RunOptions& options)
    : write_(write),
      plan_(plan),
      options_(options),
      store_(write.file.memory ? nullptr : open_store(write.file, plan.limits, options.stop)) {
  if (!store_) return;
  store_->require_writable(write.file.path);
  if (write.mode == WriteMode::replace) return;
  expected_ = store_->version(write.file.path);
  existed_ = !expected_->empty();
  if (write.mode == WriteMode::fail && existed_ && !options.may_repeat) refuse_to_replace();
}

std::int64_t Delivery::count_old_rows() const {
  const auto& path = write_.file.path;
  if (!store_ || store_->version(path).empty()) return 0;
  return count_records(
      {plan_.local_engine, write_.file, plan_.limits, options_.stop, store_->fetch(path)});
}

std::int64_t Delivery::count_rows_at_risk() const {
  const auto rows = count_old_rows();
  return rows > 0 && have_same_bytes(staged_->file(), store_->fetch(write_.file.path)) ? 0 : rows;
}

void Delivery::prepare(Workspace& local) {
  if (!store_) return prepare_memory(local);
  const auto& path = write_.file.path;
  const auto rows =
      !write_.is_quarantine() ? write_.check.rows
      : existed_              ? extended_quarantine(
                                    write_, {plan_.local_engine, write_.file, plan_.limits, options_.stop},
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

void Delivery::prepare_memory(Workspace& local) {
  const auto rows =
      write_.is_quarantine() ? by_file_and_line(write_.check.rows) : write_.check.rows;
  const auto fields = write_.file.memory->sink_fields(write_.check.contract.spec.fields());
  const auto columns = map_to_vector(fields, [&](const Field& field) {
    return ir::NamedExpr{field.name, ir::cast(ir::column_named(rows, field.name), field.type)};
  });
  pending_ = write_.file.memory->stage(fields);
  const auto reader = local.read(ir::project(rows, columns));
  try {
    while (const auto batch = reader->next()) pending_->add(*batch);
  } catch (const ValueError& error) {
    fail(code::wrong_shape, write_.span,
         fmt("{} cannot hold a row of `{}`: {}", write_.file.path, write_.node, error.what()),
         "give that member a type that holds every value");
  }
}

Outcome Delivery::publish() {
  if (pending_) return pending_->publish() ? Outcome::committed : Outcome::unknown;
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

}  // namespace pactline::core
