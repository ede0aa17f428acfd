#include <algorithm>

#include "ir/build.hpp"
#include "model/violations.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/placer.hpp"
#include "plan/sinks.hpp"
#include "sql/support.hpp"

/// The part of Placer for rows that no portable query computes.
namespace pactline::core {
namespace {

ir::RelPtr scan_of(const Dataset& dataset, const ir::TableId& table) {
  return ir::scan(table, dataset.name,
                  ir::new_columns(all_nullable(dataset.contract.spec.fields())));
}

/// Someone else's table, in which an extract's columns may have other names.
ir::RelPtr scan_source(const Dataset& dataset, const ir::TableId& table, ir::Columns columns) {
  auto rows = ir::scan(table, dataset.name, std::move(columns));
  if (!dataset.asset) return rows;
  auto scan = std::get<ir::Scan>(rows->node);
  for (auto field = scan.fields.begin(); const auto& column : dataset.contract.spec.columns) {
    if (column.from && column.from->position > 0) {
      fail(code::bad_value, column.from->span,
           fmt("`{}` reads a table, whose columns cannot be taken by their position", dataset.node),
           "write the column's name in `from`");
    }
    field++->name = column.source_name();
  }
  return ir::make_rel(std::move(scan), rows->columns);
}

ir::RelPtr scan_source(const Dataset& dataset, const ir::TableId& table) {
  return scan_source(dataset, table, scan_of(dataset, table)->columns);
}

/// The rows that pass the dataset's `where`, and are past its cursor.
ir::RelPtr selected_rows(const Dataset& dataset, const ir::TableId& table) {
  auto terms = ir::conjuncts(dataset.selection);
  terms.append_range(ir::conjuncts(dataset.increment));
  if (terms.empty()) return scan_source(dataset, table);
  const auto& row = dataset.contract.row;
  const auto rows = ir::filter(with_version(scan_source(dataset, table, row), dataset.row_version),
                               ir::all_of(terms));
  return dataset.row_version ? ir::keep_columns(rows, ir::ids_of(row)) : rows;
}

// One row that is dated far ahead would otherwise hide all that come until then.
ir::RelPtr find_newest(const ir::RelPtr& rows, const Cursor& cursor) {
  const auto value = ir::column_named(rows, cursor.column.name);
  auto so_far = value;
  if (is_point_in_time(value->type.kind)) {
    const auto present = late_value(cursor.present_parameter(), value->type);
    so_far = ir::case_when({{ir::call(ir::Fn::less_or_equal, {value, present}), value}}, nullptr);
  }
  return ir::aggregate(
      rows, {},
      {{"newest", ir::call(ir::Fn::max, {so_far})}, {"furthest", ir::call(ir::Fn::max, {value})}});
}

}  // namespace

void Placer::give(std::size_t index, const std::vector<Row>& rows, DatabaseId database) {
  auto dataset = datasets_[index];
  dataset.contract = unproved(dataset.contract);
  const auto stage = draft_.new_stage(database, dataset.contract.spec.fields());
  placed_[index] = {database, scan_of(dataset, stage.id)};
  auto check = check_of(dataset, database, placed_[index].rows);
  check.contract =
      without(supported_by(dataset.contract, draft_.dialect(database), true), {Rule::Kind::type});
  draft_.plan.sources.emplace_back(GivenRows{rows, stage, check});
  draft_.note_node(dataset.node, NodeKind::extract, database);
  check.contract = without(dataset.contract, {Rule::Kind::type});
  finish_checks(index, check);
}

void Placer::place_extract(std::size_t index) {
  const auto& dataset = datasets_[index];
  const auto& source = draft_.asset(*dataset.asset);
  if (draft_.is_file(*dataset.asset)) {
    place_file(index, draft_.use_file(*dataset.asset), source.span);
  } else {
    draft_.plan.unset.append_range(source.unset);
    const auto& table = std::get<TableAsset>(source.place);
    const auto database = draft_.database_of(table);
    std::optional<sql::NativeQuery> query;
    if (table.query) query = {dataset.native.front().pieces, dataset.native.front().parameters};
    const auto id = query ? draft_.new_table_id(database) : table.id;
    place_table(index, database, id, query, source.span, false);
  }
  draft_.note_node(dataset.node, NodeKind::extract, placed_[index].database);
  draft_.note_rules(dataset, placed_[index].database);
  const auto cursor = std::ranges::find(draft_.plan.cursors, dataset.node, &Cursor::node);
  if (cursor == draft_.plan.cursors.end()) return;
  const auto [database, rows, repeatable, depth] = checked(index);
  draft_.plan.tasks.emplace_back(FindNewest{dataset.node, database, find_newest(rows, *cursor)});
}

void Placer::place_file(std::size_t index, const FileAsset& file, const Span& span) {
  const auto& dataset = datasets_[index];
  Check check;
  auto source = stage_locally(index, dataset.contract, file,
                              {dataset.invalid_rows.action, file.is_glob()}, check);
  source.span = span;
  draft_.plan.sources.emplace_back(std::move(source));
  draft_.plan.transfers.push_back({dataset.node, file.path, "local"});
  finish_checks(index, std::move(check));
}

ReadFile Placer::stage_locally(std::size_t index, const BoundContract& contract,
                               const FileAsset& file, const FileLayout& layout, Check& whole) {
  const auto& dataset = datasets_[index];
  const auto local = draft_.local();
  const auto stage = draft_.new_stage(local, layout.fields(contract.spec));
  const auto rows = ir::scan(stage.id, dataset.name, ir::new_columns(stage.fields));
  whole = check_of(dataset, local, rows);
  whole.contract = without(contract, {Rule::Kind::type});
  whole.form = Check::Rows::file;
  whole.file = file.path;
  whole.layout = layout;
  if (file.memory) whole.remedy = "fix the rows";
  placed_[index] = {local, scan_of(dataset, stage.id)};
  const auto line = rows->columns.begin() + std::ssize(contract.row);
  ordered_[index] = {local, ir::project(ir::sort(rows, {{ir::ref(*line)}}),
                                        ir::refs({rows->columns.begin(), line}))};
  validated_.insert(index);
  ReadFile source{file, dataset.span, stage, whole};
  if (dataset.drops_rows()) source.check.contract = without_rules(whole.contract);
  return source;
}

void Placer::place_table(std::size_t index, DatabaseId database, const ir::TableId& table,
                         std::optional<sql::NativeQuery> query, const Span& span, bool in_turn) {
  const auto& dataset = datasets_[index];
  const auto& dialect = draft_.dialect(database);
  draft_.mistakes.attempt(
      [&] { check_storable({table, dataset.contract.spec.fields()}, dialect, span); });
  auto check = check_of(dataset, database, scan_source(dataset, table));
  check.contract = unproved(dataset.contract);
  check.form = Check::Rows::stored;
  check.selection = dataset.selection;
  check.increment = dataset.increment;
  check.row_version = dataset.row_version;
  check.drops_rows = dataset.drops_rows();
  if (dataset.selection) {
    if (const auto unsupported = sql::find_unsupported(dataset.selection, dialect)) {
      draft_.mistakes.error(code::missing_capability, span,
                            fmt("{} cannot guarantee the right answer for {} in this `where`",
                                dialect.name(), *unsupported),
                            "filter in a step, or use `query`");
    }
  }
  placed_[index] = {database, selected_rows(dataset, table)};
  ReadTable read{table,
                 std::move(query),
                 span,
                 check,
                 dataset.asset && draft_.table(*dataset.asset).accepts_hidden_rows,
                 dataset.contract.spec.refuses_extra_columns};
  read.check.contract = dataset.drops_rows() ? without_rules(check.contract)
                                             : supported_by(check.contract, dialect, true);
  if (in_turn) {
    draft_.plan.tasks.emplace_back(std::move(read));
  } else {
    draft_.plan.sources.emplace_back(std::move(read));
  }
  finish_checks(index, std::move(check));
}

bool Placer::try_raw_sql(std::size_t index) {
  const auto& dataset = datasets_[index];
  if (dataset.native.empty()) return false;
  std::set<DatabaseId> homes;
  for (const auto& input : dataset.ports) homes.insert(placed_[input.dataset].database);
  const bool stays = homes.size() == 1 && draft_.profile.pushdown != Pushdown::disabled;
  const auto& dialect =
      stays ? draft_.dialect(*homes.begin()).name() : draft_.dialect(draft_.local()).name();
  const auto* raw = find_named(dataset.native, dialect);
  if (raw == nullptr || !draft_.profile.allow_raw_sql) {
    if (dataset.query || dataset.function) return false;
    fail(code::missing_capability, dataset.span,
         fmt("`{}` has no portable `sql`, and {}", dataset.node,
             raw == nullptr ? "no `raw_sql` for " + dialect : "the profile does not allow raw SQL"),
         raw == nullptr ? "add one of them" : "set `allow_raw_sql: true` in the profile");
  }
  if (homes.size() > 1 && draft_.profile.pushdown != Pushdown::disabled)
    draft_.note_fallback(dataset, "its inputs are in different systems");
  const auto database = stays ? *homes.begin() : draft_.local();
  sql::NativeQuery query{raw->pieces, raw->parameters};
  for (const auto& [name, input] : dataset.ports)
    query.inputs.push_back({name, placed_in(input, database).rows});
  place_table(index, database, draft_.new_table_id(database), query, raw->span, true);
  draft_.plan.is_heavy_locally |= draft_.database(database).is_local;
  draft_.mistakes.add(
      {.code = code::raw_sql_used,
       .message = fmt("`{}` runs raw SQL, which may give another answer than on other engines",
                      dataset.node),
       .hint = "`pactline test` with several profiles compares them",
       .span = raw->span,
       .severity = Severity::warning,
       .node = dataset.node,
       .dialect = dialect});
  draft_.note_node(dataset.node, NodeKind::step, database);
  auto listed = dataset;
  listed.contract = unproved(dataset.contract);
  draft_.note_rules(listed, database);

  return true;
}

}  // namespace pactline::core
