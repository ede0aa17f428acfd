#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// Two resources can name one database under different URLs or users. Each still has a transaction
/// of its own, so if the run writes through both, one could wait for ever for the other's locks.
/// This finds such aliased connections, and removes or refuses what they would both need.
class Aliases {
 public:
  using Workspaces = std::vector<std::optional<Workspace>>;
  using Connector = std::function<std::unique_ptr<Connection>(const Database&)>;

  explicit Aliases(const Plan& plan) : plan_(plan) {}
  Aliases(const Aliases&) = delete;
  Aliases& operator=(const Aliases&) = delete;
  /// Drops the schemas that it made, if nothing was published in them. The transactions must have
  /// ended.
  ~Aliases();

  /// Before any transaction begins. It throws if two loads write one table.
  void find(Workspaces& workspaces, const Connector& connect);

  [[nodiscard]] bool are_one(DatabaseId a, DatabaseId b) const {
    return pairs_.contains({a, b}) || pairs_.contains({b, a});
  }
  /// For a load that needs its table to itself, as a swap does.
  void refuse_aliased_readers(const Write& write, const Workspaces& workspaces) const;

 private:
  struct Schema {
    std::unique_ptr<Connection> connection;
    ir::TableId place;
  };

  void refuse_shared_sinks(DatabaseId a, DatabaseId b, const Workspaces& workspaces) const;
  void create_shared_schemas(DatabaseId a, DatabaseId b, const Workspaces& workspaces,
                             const Connector& connect);

  const Plan& plan_;
  std::set<std::pair<DatabaseId, DatabaseId>> pairs_;
  std::vector<Schema> created_;
};

}  // namespace pactline::core
