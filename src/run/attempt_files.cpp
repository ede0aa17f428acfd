#include "base/format.hpp"
#include "plan/checks.hpp"
#include "run/attempt.hpp"
#include "run/prefetcher.hpp"

/// The part of Attempt that reads files and writes them.
namespace pactline {

Diagnostics Attempt::open_files() {
  Diagnostics mistakes;
  for (const auto& source : plan_.sources) {
    const auto* file = std::get_if<ReadFile>(&source);
    if (file == nullptr) continue;
    mistakes.attempt([&] {
      on_behalf_of(file->check.node, file->span, [&] { files_[file] = world_.open(*file); });
    });
  }
  for (const auto& write : plan_.file_writes) {
    if (load_report(write).outcome == Outcome::committed) continue;  // By an earlier attempt.
    auto& delivery = deliveries_[&write];
    if (!world_.has_rows) continue;
    mistakes.attempt([&] {
      on_behalf_of(write.node, write.span,
                   [&] { delivery.emplace(write, plan_.limits, options_); });
    });
  }
  return mistakes;
}

void Attempt::read_file(const ReadFile& source, FileReader& reader) {
  const auto& node = source.check.node;
  announce(fmt("{}: read and check {}", node, source.file.path));
  on_behalf_of(node, source.span, [&] {
    auto& local = workspace(source.check.database);
    const auto table = local.create(source.stage);
    Prefetcher rows(reader, [&](std::int64_t count) {
      observer_.on_rows(count, (tasks_done_ + reader.progress()) / task_count_);
    });
    const auto count = local.connection().load(table, rows) + reader.unreadable().rows;
    report_.rows_transferred += count;
    report_.bytes_transferred += rows.bytes();
    node_report(node).rows = count;
  });
  node_report(node).empty_rows = reader.notes().skipped().empty_rows;
  for (auto note : reader.notes().diagnostics(source.file.path)) {
    note.node = node;
    report_.diagnostics.push_back(std::move(note));
  }
  if (!source.check.layout.keeps_unreadable) {
    enforce(source.check, reader.unreadable());
  } else if (unreadable_[node] = reader.unreadable(); reader.unreadable().rows > 0) {
    auto failure = describe_violations(source.check, reader.unreadable());
    failure.hint =
        "fix the quotes or the delimiters: it is not clear which rows are wrong, so to drop some "
        "could lose good ones";
    throw Error(failure);
  }
}

void Attempt::load(const FileWrite& write) {
  announce(fmt("{}: write {}", write.node, write.file.path));
  auto& report = load_report(write);
  report.outcome = Outcome::rolled_back;
  node_report(write.node).rows = report.inserted = report.rows = fill(write.fill, write.fill.table);
  if (write.is_quarantine() && world_.has_rows)
    require_same_rejects(write.screens.front(), report.rows, write.span);
  if (!write.is_quarantine() && report.rows == 0)
    refuse_to_empty(write.screens, write.node, write.file.path);
  if (const auto check = final_check(write.check); has_work(check.contract)) enforce(check);
  if (auto& delivery = deliveries_.at(&write))
    on_behalf_of(write.node, write.span, [&] { delivery->prepare(workspace(write.fill.to)); });
}

void Attempt::publish_files() {
  for (auto& [write, delivery] : deliveries_) {
    if (!delivery) continue;
    auto& outcome = load_report(*write).outcome;
    on_behalf_of(write->node, write->span, [&] {
      outcome = delivery->publish();
      if (outcome == Outcome::committed) return;
      fail(code::file_not_written, {},
           fmt("the server did not say whether it took {}", write->file.path),
           "check the endpoint and the network");
    });
  }
}

}  // namespace pactline
