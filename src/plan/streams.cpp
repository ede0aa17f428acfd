#include "plan/streams.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace pactline::core {
namespace {

/// The tables that a query scans, once for each place.
std::vector<ir::TableId> scans_in(const ir::RelPtr& query) {
  std::vector<ir::TableId> tables;
  ir::walk(query, [&](const ir::Rel& rel) {
    if (const auto* scan = std::get_if<ir::Scan>(&rel.node)) tables.push_back(scan->table);
  });
  return tables;
}

class Readers {
 public:
  // A join would be planned with no idea of the stream's size.
  void add(const Fill& fill) {
    const auto tables = scans_in(fill.query);
    const bool is_single_pass =
        tables.size() == 1 && !ir::has_any_of<ir::Join, ir::UnionAll>(fill.query);
    is_single_pass ? void(++single_passes_[tables.front()]) : add(fill.query);
  }
  void add(const ir::RelPtr& query) { others_.insert_range(scans_in(query)); }
  void add(const Check& check) {
    add(check.rows);
    for (const auto& rule : check.contract.rules) {
      if (rule.parents) add(rule.parents);
    }
  }
  void add(const Screen& screen) { add(screen.check); }
  void add(const FindNewest& task) { add(task.query); }
  void add(const Measurement& task) { add(task.measure.query); }
  void add(const CallFunction& call) {
    for (const auto& input : call.inputs) add(input.query);
  }
  void add(const ReadOutput& /*output*/) {}
  void add(const ReadTable& raw) {
    for (const auto& input : raw.query->inputs) add(input.rows);
  }

  bool is_read_once(const ir::TableId& table) {
    return single_passes_[table] == 1 && !others_.contains(table);
  }

 private:
  std::map<ir::TableId, int> single_passes_;
  std::set<ir::TableId> others_;
};

/// A `check` is SQL, which only an engine can run. A stream that fails is read again, which a
/// validator should not have to see.
bool can_be_sifted(const Check& check) {
  return !check.layout.keeps_unreadable && check.contract.spec.checks.empty() &&
         check.contract.spec.validators.empty();
}

}  // namespace

void mark_streams(Plan& plan) {
  Readers readers;
  for (const auto& task : plan.tasks)
    std::visit([&](const auto& work) { readers.add(work); }, task);
  for (const auto& write : plan.writes) readers.add(write.fill);
  for (const auto& write : plan.file_writes) readers.add(write.fill);
  for (auto& source : plan.sources) {
    auto* file = std::get_if<ReadFile>(&source);
    if (file == nullptr || !can_be_sifted(file->check) || !readers.is_read_once(file->stage.id))
      continue;
    file->streams = true;
    std::ranges::find(plan.transfers, file->check.node, &Transfer::node)->is_streamed = true;
  }
}

}  // namespace pactline::core
