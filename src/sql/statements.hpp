#pragma once

#include "sql/dialect.hpp"
#include "sql/statement.hpp"

namespace pactline::sql {

/// Moves the rows of a staging table into a table that exists.
struct Publication {
  ir::TableId stage;
  ir::TableId target;
  Names columns;
  /// With a key, a replace touches only the rows that differ. Without, it deletes them all.
  Names key;
  /// A row in which one of these changes is deleted and inserted again, not updated.
  Names fixed;
};

/// Prints whole statements for one database.
class Statements {
 public:
  Statements(const Dialect& dialect, const Catalog& catalog)
      : dialect_(dialect), catalog_(catalog) {}

  [[nodiscard]] Statement select(const ir::RelPtr& query) const;
  [[nodiscard]] Statement select(const NativeQuery& query) const;
  [[nodiscard]] Statement insert(const TableDefinition& table, const ir::RelPtr& query) const;

  [[nodiscard]] Statement create_schema(const std::string& schema) const;
  /// Without `with_keys`, `add_keys` supplies them later.
  [[nodiscard]] Statement create_table(const TableDefinition& table, bool with_keys) const;
  [[nodiscard]] std::vector<Statement> add_keys(const TableDefinition& table) const;

  [[nodiscard]] Statement drop_table(const ir::TableId& table) const;

  [[nodiscard]] std::vector<Statement> before_replace(const Publication& publication) const;
  /// Counts the rows of another table that refer to rows which `delete_stale` would delete.
  [[nodiscard]] Statement count_orphans(const Publication& publication,
                                        const ForeignKey& key) const;
  [[nodiscard]] Statement delete_stale(const Publication& publication) const;
  /// Nothing if no column can be updated.
  [[nodiscard]] std::optional<Statement> update_changed(const Publication& publication) const;
  [[nodiscard]] Statement insert_missing(const Publication& publication) const;

 private:
  [[nodiscard]] std::string name_of(const ir::TableId& table) const;
  [[nodiscard]] Names quoted(const Names& names) const;
  [[nodiscard]] Names key_clauses(const TableDefinition& table) const;
  [[nodiscard]] std::string insert_into(const ir::TableId& table, const Names& columns) const;
  [[nodiscard]] Sql column(std::string_view alias, const ir::TableId& table,
                           const std::string& name) const;
  [[nodiscard]] Sql staged_value(const Publication& publication, const std::string& name) const;
  [[nodiscard]] Names same_key(const Publication& publication, std::string_view alias) const;
  [[nodiscard]] std::string compare(const Publication& publication, std::string_view alias,
                                    const std::string& name, std::string_view op) const;
  [[nodiscard]] std::string is_kept(const Publication& publication, std::string_view alias) const;

  const Dialect& dialect_;
  const Catalog& catalog_;
};

}  // namespace pactline::sql
