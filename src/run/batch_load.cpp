#include "run/batch_load.hpp"

#include "run/publishing.hpp"

namespace pactline::core {
namespace {

using sql::Removal;
using Statements = std::vector<sql::Statement>;

Statements if_any(const std::optional<sql::Statement>& statement) {
  return statement ? Statements{*statement} : Statements{};
}

Statements operator+(Statements first, const sql::Statement& last) {
  first.push_back(last);
  return first;
}

}  // namespace

std::int64_t BatchLoad::unstage_live_rows(std::int64_t rows) const {
  if (write_.mode != WriteMode::append || !(write_.cursor || write_.is_quarantine)) return rows;
  const auto& stage = write_.fill.table;
  return write_.is_quarantine ? workspace_.restage(stage, unseen_rejects(write_))
                              : workspace_.restage(stage, changes().select_differing());
}

void BatchLoad::count_changes(std::int64_t rows, LoadReport& report) const {
  const auto change = changes();
  report.inserted = rows;
  switch (write_.mode) {
    case WriteMode::replace: report.deleted = workspace_.count_rows(write_.target.id); break;
    case WriteMode::delete_insert:
      report.deleted = workspace_.count(change.count_removed(Removal::matching));
      break;
    case WriteMode::history:
      report.updated = workspace_.count(change.count_removed(Removal::stale));
      report.inserted = workspace_.count(change.count_new_versions());
      break;
    case WriteMode::merge:
    case WriteMode::update:
      if (change.update_changed()) report.updated = workspace_.count(change.count_changed());
      report.inserted =
          write_.mode == WriteMode::merge ? workspace_.count(change.count_missing()) : 0;
      break;
    default: break;
  }
}

Statements BatchLoad::statements(bool is_table_empty) const {
  const auto change = changes();
  const bool merges = workspace_.commit_scope() == sql::CommitScope::statement;
  const auto insert_all = change.insert_all(workspace_.table(write_.target.id).id);
  const sql::BoundParameter time{write_.time_parameter(), Kind::timestamptz};
  if (is_table_empty && write_.mode != WriteMode::update && write_.mode != WriteMode::replace)
    return {insert_all};
  switch (write_.mode) {
    case WriteMode::replace:
      return merges ? Statements{change.overwrite()} : change.remove(Removal::stale) + insert_all;
    case WriteMode::delete_insert:
      return merges ? Statements{change.merge_partitions()}
                    : change.remove(Removal::matching) + insert_all;
    case WriteMode::history:
      return merges ? Statements{change.merge_versions(time)}
                    : Statements{change.close_stale(time), change.insert_missing()};
    case WriteMode::merge:
      return merges ? if_any(change.merge(true))
                    : if_any(change.update_changed()) + change.insert_missing();
    case WriteMode::update: return if_any(merges ? change.merge(false) : change.update_changed());
    default: return {insert_all};
  }
}

sql::Changes BatchLoad::changes() const {
  auto publication = publication_of(write_);
  if (write_.mode == WriteMode::replace)
    publication.key.clear();  // No key of the table is enforced.
  return workspace_.changes(std::move(publication));
}

}  // namespace pactline::core
