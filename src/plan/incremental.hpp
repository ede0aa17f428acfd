#pragma once

#include "bind/pipeline.hpp"
#include "plan/draft.hpp"

namespace pactline::core {

/// Finds the datasets that hold only the rows past a cursor, and refuses each use of them that
/// would lose data or give partial totals.
class Increments {
 public:
  /// Adds the plan's cursors, and limits each of their extracts to the rows past it.
  Increments(Draft& draft, Datasets& datasets, const std::set<std::size_t>& needed);

  /// Ties a write to the cursor that its rows are read under, if there is one.
  void attach(Write& write, std::size_t dataset) const;

  /// Throws if its rows are read under a cursor, since a file could not commit with that.
  void require_all_rows(const FileWrite& write, std::size_t dataset) const;

 private:
  using Source = std::optional<std::size_t>;  // The extract that makes some rows partial.

  void set_aside_partial_rules(std::size_t index);
  void add_cursor(std::size_t index, const TableAsset& table);
  [[nodiscard]] std::optional<Cursor::Versioned> find_versions(const Cursor& cursor,
                                                               const TableAsset& table) const;
  void follow(std::size_t index);
  [[nodiscard]] Source source_of(const ir::RelPtr& rel, const Dataset& step) const;
  [[nodiscard]] Source source_among(const std::vector<std::size_t>& datasets) const;
  void require_opt_in(std::size_t source, const Dataset& step) const;
  [[noreturn]] void refuse(std::size_t source, const std::string& node, const Span& span,
                           const std::string& harm, std::string hint = "") const;
  [[nodiscard]] const TableAsset& table_of(std::size_t extract) const;

  Draft& draft_;
  Datasets& datasets_;
  std::map<std::size_t, std::size_t> sources_;
};

/// For a cursor that could miss rows. `source` is what it reads: `a view`.
Diagnostic missing_lookback(const Cursor& cursor, const std::string& source);

}  // namespace pactline::core
