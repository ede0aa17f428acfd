#include "plan/file_writes.hpp"

#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/safeguards.hpp"
#include "plan/writes.hpp"

namespace pactline::core {
namespace {

/// The same for two spellings of one path.
std::string place_of(const FileAsset& file) {
  if (file.is_in_s3()) return file.path;
  std::error_code error;
  const auto resolved = std::filesystem::weakly_canonical(file.folder / file.path, error);
  return error ? file.path : resolved.string();
}

bool share_store(const FileAsset& a, const FileAsset& b) {
  return !a.resource || !b.resource || same_name(a.resource->name, b.resource->name);
}

/// A quarantine's row has many columns, of which the table may keep some. A load loses none.
void require_fitting_memory(const FileWrite& write, const Draft& draft) {
  const auto refuse = [&](const std::string& problem) {
    fail(code::contract_mismatch, write.span,
         fmt("`{}` cannot write to {}: {}", write.node, write.file.path, problem),
         write.is_quarantine() ? "a quarantine has each column as an optional string, `_rule`, an "
                                 "optional `_line` and `_run_id`"
                               : "use a Memory of the load's contract");
  };
  const auto fields = write.file.memory->sink_fields(write.check.contract.spec.fields());
  const auto& row = write.check.contract.row;
  for (const auto& field : fields) {
    const auto* column = find_named(row, field.name);
    if (column == nullptr) refuse(fmt("its rows have no column `{}`", field.name));
    if (!same_family(column->type, field.type) || !always_fits(column->type, field.type))
      refuse(
          fmt("`{}` is {}, and not {}", field.name, describe(column->type), describe(field.type)));
  }
  for (const auto& column : row) {
    if (!write.is_quarantine() && find_named(fields, column.name) == nullptr)
      refuse(fmt("it has no column for `{}`", column.name));
  }
  for (const auto& other : draft.plan.file_writes) {
    if (other.file.memory == write.file.memory) refuse(fmt("`{}` writes to it too", other.node));
  }
}

void refuse_conflicts(const FileWrite& write, const Datasets& datasets, const Draft& draft) {
  if (write.file.memory) return require_fitting_memory(write, draft);
  const auto place = place_of(write.file);
  for (const auto& other : draft.plan.file_writes) {
    if (place_of(other.file) != place || !share_store(other.file, write.file)) continue;
    fail(code::conflicting_loads, write.span,
         fmt("two loads write to the file `{}`", write.file.path),
         "give each its own file, or combine their rows with UNION ALL in a step");
  }
  for (const auto& dataset : datasets) {
    const auto* source =
        dataset.asset ? std::get_if<FileAsset>(&draft.asset(*dataset.asset).place) : nullptr;
    if (source == nullptr || !share_store(*source, write.file) ||
        !matches_glob(place_of(*source), place))
      continue;
    fail(code::conflicting_loads, write.span,
         fmt("`{}` reads `{}`, so a run would write over its own input", dataset.node,
             write.file.path),
         "write to another name, or to another folder");
  }
  for (const auto& database : draft.plan.databases) {
    if (database.address.file.empty() || place_of({.path = database.address.file}) != place)
      continue;
    fail(code::conflicting_loads, write.span,
         fmt("`{}` is the database {}", write.file.path, database.label()),
         "write to another name");
  }
}

FileWrite start_file_write(const std::string& node, const Reference& asset,
                           const BoundContract& contract, const Placer::Placed& rows,
                           Draft& draft) {
  const auto local = draft.local();
  const auto& span = draft.asset(asset).span;
  const auto file = draft.use_file(asset);
  const auto stage = draft.new_stage(local, contract.spec.fields());
  draft.note_node(node, NodeKind::load, local);
  draft.note_transfer(node, rows.database, local);
  draft.plan.transfers.push_back({node, "local", file.path});
  return {.node = node,
          .span = span,
          .file = file,
          .mode = file.write_mode.value_or(WriteMode::append),
          .fill = {node, span, rows.database, local, rows.rows, stage},
          .check = {local, node, span, without_rules(contract),
                    ir::scan(stage.id, "staged", ir::new_columns(stage.fields))}};
}

}  // namespace

FileWrite plan_file_load(const Load& load, const Datasets& datasets, const Placer& placer,
                         Draft& draft) {
  auto write = start_file_write(load.name, load.asset, datasets[load.dataset].contract,
                                placer.checked_in_order(load.dataset), draft);
  write.screens = screens_before(datasets, load.dataset);
  write.safeguards = plan_safeguards(datasets, load.dataset, load.asset, draft);
  refuse_conflicts(write, datasets, draft);
  return write;
}

FileWrite plan_file_quarantine(const Datasets& datasets, std::size_t index, Placer& placer,
                               Draft& draft) {
  const auto& dataset = datasets[index];
  const auto [contract, rows] = quarantined(dataset, placer.invalid_rows(index));
  auto write = start_file_write(dataset.node + ".quarantine", *dataset.invalid_rows.quarantine,
                                contract, rows, draft);
  write.screens = {dataset.name};
  write.earlier_rows = draft.new_stage(write.fill.to, FileLayout().fields(contract.spec));
  refuse_conflicts(write, datasets, draft);
  return write;
}

}  // namespace pactline::core
