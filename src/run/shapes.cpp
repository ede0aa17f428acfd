#include "run/shapes.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"

namespace pactline::core {
namespace {

using ir::Fn;

struct Reporter {
  const std::string& node;
  const Span& span;
  const sql::StoredTable& table;
  Diagnostics& mistakes;

  void operator()(const std::string& problem, std::string hint) const {
    mistakes.add({.code = code::wrong_shape,
                  .message = fmt("{} {}",
                                 table.definition ? fmt("the query of `{}`", node)
                                                  : fmt("table `{}`", table.id.name),
                                 problem),
                  .hint = std::move(hint),
                  .span = span,
                  .node = node});
  }

  /// Reports a column that is absent, or that two of the table's could be.
  [[nodiscard]] const sql::StoredColumn* find(const std::string& name, const char* remedy) const {
    const auto* column = table.find(name);
    const auto is_namesake = [&](const auto& other) { return same_name(other.name, name); };
    if (column == nullptr) {
      const auto close = nearest(name, names_of(table.columns));
      (*this)(fmt("has no column `{}`", name),
              close ? fmt("it has `{}`: is one of them misspelt?", *close) : remedy);
    } else if (column->name != name && std::ranges::count_if(table.columns, is_namesake) > 1) {
      (*this)(fmt("has several columns that `{}` could mean", name),
              "spell it in the contract as the table does");
    }
    return column;
  }
};

/// What a value must be for a column to keep it unchanged.
ir::Exprs storage_conditions(const ir::Column& column, const sql::StoredColumn& stored) {
  const auto value = ir::ref(column);
  ir::Exprs conditions;
  if (stored.type && is_exact_number(column.type.kind) && !always_fits(column.type, *stored.type)) {
    conditions.push_back(fits(value, *stored.type));
  }
  const auto [least, most] = limits_of(column.type);
  if (stored.range && is_number(column.type.kind) &&
      !(column.type.is_narrow() && stored.range->least <= least && most <= stored.range->most)) {
    conditions.push_back(ir::call(Fn::greater_or_equal, {value, ir::integer(stored.range->least)}));
    conditions.push_back(ir::call(Fn::less_or_equal, {value, ir::integer(stored.range->most)}));
  }
  if (stored.max_length) {
    conditions.push_back(ir::call(
        Fn::less_or_equal, {ir::call(Fn::length, {value}), ir::integer(*stored.max_length)}));
  }
  for (const auto& text : column.type.kind == Kind::string ? stored.null_texts : Names())
    conditions.push_back(ir::call(Fn::not_equal, {value, ir::text(text)}));
  return conditions;
}

bool fits_width(const std::optional<sql::StoredColumn::Range>& range, const Type& integer) {
  const auto [least, most] = limits_of(integer);
  return range && least <= range->least && range->most <= most;
}

void report_versions(const Write& write, const sql::StoredTable& stored, const Reporter& report) {
  const bool has_versions = write.target.fields.size() > write.check.contract.row.size();
  if (!has_versions || write.match.empty() || !stored.enforces_unique(write.match)) return;
  report(fmt("allows each key only once, but `{}` keeps several versions of a key",
             to_string(write.mode)),
         fmt("load into a new table, or make its key ({})", join(write.target.key, ", ")));
}

}  // namespace

Check match_source(const ReadTable& source, const sql::StoredTable& stored,
                   const sql::Dialect& dialect, Diagnostics& mistakes) {
  auto check = source.check;
  const Reporter report{check.node, source.span, stored, mistakes};
  const auto names = stored_names(check);
  for (const auto& column : source.refuses_extra_columns ? names_of(stored.columns) : Names()) {
    if (has_name(names, column)) continue;
    report(fmt("has a column `{}`, and contract {} forbids extra columns", column,
               check.contract.spec.name),
           "add it to the contract, or leave it out with a `query`");
  }
  for (auto& rule : check.contract.rules) {
    if (rule.kind != Rule::Kind::type && !rule.is_range()) continue;
    const auto& wanted = check.contract.row[rule.columns.front()];
    const auto* column =
        report.find(names[rule.columns.front()], "add it to the table, or change the contract");
    if (column == nullptr) continue;
    if (!dialect.can_read(*column, wanted.type)) {
      report(fmt("has `{}` as {}, and contract {} needs {}", column->name, column->declared,
                 check.contract.spec.name, describe(wanted.type)),
             "declare it as it is stored, and cast it in a step");
    } else if (rule.is_range() ? fits_width(column->range, wanted.type)
                               : !dialect.read({column->name}, *column, wanted.type).conforms) {
      rule.proof = "by the table's type";
    }
  }
  return check;
}

Check match_sink(const Write& write, const sql::StoredTable& stored, const sql::Dialect& dialect,
                 Diagnostics& mistakes) {
  auto check = write.check;
  const Reporter report{write.node, write.span, stored, mistakes};
  if (stored.is_view || stored.is_foreign) {
    report(stored.is_view ? "is a view"
                          : "is a foreign table, which a load can neither lock nor commit",
           stored.is_view ? "load into a table" : "load into the database that holds its rows");
    return check;
  }
  if (stored.is_filtered)
    report("hides rows from this user, through row security",
           "load as its owner, or as a role with BYPASSRLS");
  report_versions(write, stored, report);

  std::set<const sql::StoredColumn*> written;
  for (std::size_t at = 0; at < write.target.fields.size(); ++at) {
    const auto& given = write.target.fields[at];
    if (write.changes.adds_columns && stored.find(given.name) == nullptr) {
      if (!given.nullable && write.mode != WriteMode::replace) {
        report(fmt("has no column `{}`, and its rows would have no value for it", given.name),
               write.is_quarantine ? "give the quarantine a table of its own"
                                   : "make it `nullable` in the contract, or add it to the table "
                                     "and fill it yourself");
      }
      continue;
    }
    const auto* column = report.find(
        given.name, "set `on_schema_change: add_columns` on the asset, or add it to the table");
    if (column == nullptr) continue;
    written.insert(column);
    if (!dialect.can_write(*column, given.type, write.target.decimals)) {
      report(fmt("has `{}` as {}, which would not keep {} as it is", column->name, column->declared,
                 describe(given.type)),
             fmt("make the column {}, or change the contract",
                 dialect.map_type(given.type, write.target.decimals).declared));
      continue;
    }
    if (at >= check.contract.row.size()) continue;
    if (const auto conditions = storage_conditions(check.contract.row[at], *column);
        !conditions.empty()) {
      check.contract.rules.push_back({Rule::Kind::value,
                                      given.name + ".storage",
                                      fmt("must fit the table's {}", column->declared),
                                      {at},
                                      ir::all_of(conditions)});
    }
    if (column->not_null && given.nullable) {
      check.contract.rules.push_back({Rule::Kind::not_null,
                                      given.name + ".storage_not_null",
                                      "must not be null in this table",
                                      {at}});
    }
  }
  for (const auto& column : stored.columns) {
    if (write.mode == WriteMode::update || written.contains(&column) || !column.not_null ||
        column.has_default)
      continue;
    report(fmt("needs a value for `{}`, which the load does not have", column.name),
           "add it to the contract, or give the table's column a default");
  }
  return check;
}

}  // namespace pactline::core
