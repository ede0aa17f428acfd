#include "engines/postgresql/sequences.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"

namespace pactline::core::postgresql {
namespace {

// Those of identities, and those that a default draws from and does not change.
constexpr auto sequences_query = R"(
  SELECT attname, seqrelid::regclass, seqrelid, seqincrement, seqmin, seqmax,
         has_sequence_privilege(seqrelid, 'SELECT'), has_sequence_privilege(seqrelid, 'USAGE'),
         has_sequence_privilege(seqrelid, 'UPDATE')
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid AND typcategory = 'N'
  CROSS JOIN LATERAL (
    SELECT objid FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
      AND classid = 'pg_class'::regclass AND deptype = 'i'
    UNION SELECT refobjid FROM (
      SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum
      UNION ALL SELECT t.tableoid, t.oid, pg_get_expr(t.typdefaultbin, 0) WHERE NOT atthasdef) AS d (class, id, text)
    JOIN pg_depend ON classid = d.class AND objid = d.id AND refclassid = 'pg_class'::regclass
    WHERE d.text ~ '^\(?nextval\([^()]*\)(\)::\w+)?$') AS used (oid)
  JOIN pg_sequence ON seqrelid = used.oid AND NOT seqcycle
  WHERE attrelid = $1::regclass)";

/// Without UPDATE, a sequence can be moved only by drawing each value.
constexpr std::int64_t most_draws = 10'000'000;

struct Sequence {
  explicit Sequence(const Names& row)
      : column(row[0]),
        name(row[1]),
        oid(row[2]),
        step(row[3]),
        least(row[4]),
        most(row[5]),
        may_read(row[6] == "t"),
        may_draw(row[7] == "t"),
        may_set(row[8] == "t") {}

  [[nodiscard]] bool descends() const { return step.starts_with('-'); }

  /// SQL for the value that it would give next.
  [[nodiscard]] std::string next() const {
    if (may_read)
      return fmt("(SELECT last_value::numeric + CASE WHEN is_called THEN {} ELSE 0 END FROM {})",
                 step, name);
    return fmt("(SELECT coalesce(pg_sequence_last_value({0}), nextval({0}))::numeric + {1})", oid,
               step);
  }

  std::string column;
  std::string name;
  std::string oid;
  std::string step;
  std::string least;
  std::string most;
  bool may_read;
  bool may_draw;
  bool may_set;
};

// The sequence keeps to its own steps. Its very last value is left out: that is a sentinel, and to
// pass it would leave none to give.
void advance(Session& session, const Sequence& sequence, const std::string& column,
             const std::string& table) {
  const auto behind = fmt(
      "FROM (SELECT next, floor((furthest - next) / {}) + 1 AS draws"
      " FROM (SELECT {}({}) AS furthest, {} AS next FROM {} WHERE {} BETWEEN {} AND {} AND {} <> "
      "{}) AS ends"
      ") AS gap WHERE draws > 0",
      sequence.step, sequence.descends() ? "min" : "max", column, sequence.next(), table, column,
      sequence.least, sequence.most, column, sequence.descends() ? sequence.least : sequence.most);
  if (sequence.may_set) {
    session.run(fmt("SELECT setval({}, (next + (draws - 1) * {})::bigint) {}", sequence.oid,
                    sequence.step, behind));
    return;
  }
  const auto found =
      session.rows(fmt("SELECT least(draws, {})::bigint {}", most_draws + 1, behind), {});
  if (found.empty()) return;
  if (!sequence.may_draw || std::stoll(found[0][0]) > most_draws) {
    fail(code::statement_failed, {},
         fmt("the loaded values of `{}` are ahead of the sequence {}, so a later INSERT would "
             "repeat one",
             sequence.column, sequence.name),
         "grant this user UPDATE on the sequence, so that the load can move it");
  }
  session.run(
      fmt("SELECT count(nextval({})) FROM generate_series(1, {})", sequence.oid, found[0][0]));
}

}  // namespace

Names advance_sequences(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                        const Names& columns) {
  const auto name = dialect.table_name(table);
  Names unseen;
  for (const auto& row : session.rows(sequences_query, {name})) {
    const Sequence sequence(row);
    if (!std::ranges::contains(columns, sequence.column)) continue;
    if (sequence.may_read || sequence.may_draw) {
      advance(session, sequence, dialect.quote(sequence.column), name);
    } else {
      unseen.push_back(sequence.name);
    }
  }
  return unseen;
}

}  // namespace pactline::core::postgresql
