#include "run/delivery.hpp"

#include <algorithm>
#include <fstream>

#include "base/format.hpp"
#include "files/file_reader.hpp"
#include "files/file_writer.hpp"
#include "ir/build.hpp"
#include "run/attempt.hpp"

namespace pactline {
namespace {

using ir::Fn;

bool have_same_bytes(const LocalFile& a, const LocalFile& b) {
  std::ifstream first(a.path, std::ios::binary);
  std::ifstream second(b.path, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

/// Those of `rows` that `known` lacks. A quarantine's last column is never null.
ir::RelPtr except(const ir::RelPtr& rows, const ir::RelPtr& known, FileFormat format) {
  const auto as_written = [&](const ir::Column& column) {
    const bool gains_apostrophes =
        format == FileFormat::excel_csv && column.type.kind == Kind::string;
    return gains_apostrophes ? ir::call(Fn::replace, {ir::ref(column), ir::text("'"), ir::text("")})
                             : ir::ref(column);
  };
  ir::Exprs same;
  for (std::size_t at = 0; at < rows->columns.size(); ++at)
    same.push_back(ir::call(Fn::not_distinct,
                            {as_written(rows->columns[at]), as_written(known->columns[at])}));
  const auto joined = ir::join(ir::JoinKind::left, rows, known, ir::all_of(same));
  return ir::project(ir::filter(joined, ir::call(Fn::is_null, {ir::ref(joined->columns.back())})),
                     ir::refs(rows->columns));
}

ir::RelPtr by_file_and_line(const ir::RelPtr& rows) {
  std::vector<ir::SortKey> keys;
  for (const auto* name : {"_file", "_line"}) {
    if (const auto* column = find_named(rows->columns, name)) keys.push_back({ir::ref(*column)});
  }
  // Without a limit, an engine may ignore the order of a part of a union.
  return ir::limit(ir::sort(rows, keys), ir::integer(FileLayout::lines_per_file));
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
  if (write.mode == WriteMode::fail && !expected_->empty() && !options.may_repeat)
    refuse_to_replace();
}

void Delivery::prepare(Workspace& local) {
  const auto& path = write_.file.path;
  const auto rows = write_.earlier_rows ? with_earlier_rows(local) : write_.check.rows;
  staged_ = store_->stage(path);
  write_file(write_.file, staged_->file(), local.connection(), local.statements().select(rows));
  // An earlier run with this id may have come this far.
  if (write_.mode == WriteMode::fail && !expected_->empty() &&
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

// The whole quarantine is written again, so that one rename adds to it.
ir::RelPtr Delivery::with_earlier_rows(Workspace& local) {
  if (expected_->empty()) return by_file_and_line(write_.check.rows);
  const auto& contract = write_.check.contract.spec;
  const auto& stage = *write_.earlier_rows;
  const auto reader = open_files({write_.file, limits_, options_.stop}, contract, {});
  local.connection().load(local.create(stage), *reader);
  const auto& skipped = reader->notes().skipped();
  if (reader->unreadable().rows > 0 || !skipped.extra_columns.empty() || skipped.title_rows > 0) {
    refuse_file(write_.file.path, 0,
                "holds more than the rows of this quarantine, and would lose that",
                "move the file away, and the next run starts a new one");
  }
  const auto earlier = [&] {
    return ir::scan(stage.id, "earlier", ir::new_columns(write_.fill.table.fields));
  };
  const auto added = options_.may_repeat ? except(write_.check.rows, earlier(),
                                                  write_.file.format_for(write_.file.path))
                                         : write_.check.rows;
  return ir::union_all({earlier(), by_file_and_line(added)});
}

void Delivery::refuse_to_replace() const {
  fail(code::table_exists, write_.span,
       fmt("{} exists, and its `write_mode` is `fail`", write_.file.path),
       "move it away, or use `replace`");
}

}  // namespace pactline
