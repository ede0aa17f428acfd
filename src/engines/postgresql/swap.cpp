#include "engines/postgresql/swap.hpp"

#include "pactline/core/format.hpp"

namespace pactline::core::postgresql {
namespace {

// All that depends on the table or its row type, less what a twin gets.
constexpr auto obstacles_query = R"(
  SELECT pg_describe_object(d.classid, d.objid, 0)
  FROM pg_class t
  JOIN pg_depend d ON (d.refclassid, d.refobjid) IN (('pg_class'::regclass, t.oid), ('pg_type'::regclass, t.reltype))
  LEFT JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
  LEFT JOIN pg_constraint k ON d.classid = 'pg_constraint'::regclass AND k.oid = d.objid
  WHERE t.oid = $1::regclass AND NOT coalesce(c.relkind IN ('i', 't') OR k.conrelid = t.oid AND k.confrelid <> t.oid, false)
    AND d.classid NOT IN ('pg_attrdef'::regclass, 'pg_statistic_ext'::regclass)
    AND NOT (d.classid = 'pg_type'::regclass AND d.deptype = 'i')
  UNION SELECT 'partitioning, inheritance or row security' FROM pg_class
  WHERE oid = $1::regclass AND (relkind <> 'r' OR relrowsecurity OR relforcerowsecurity OR oid IN (SELECT inhrelid FROM pg_inherits))
  UNION SELECT 'a security label' FROM pg_seclabel WHERE classoid = 'pg_class'::regclass AND objoid = $1::regclass
  UNION SELECT 'publication ' || pubname FROM pg_publication_tables WHERE to_regclass(format('%I.%I', schemaname, tablename)) = $1::regclass
  ORDER BY 1)";

// Each gives statements. $1 is the table, and $2 its twin.
constexpr auto create_query = R"(
  SELECT format('CREATE %s TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS) USING %I %s %s',
                CASE relpersistence WHEN 'u' THEN 'UNLOGGED' END, $2::text, oid::regclass,
                (SELECT amname FROM pg_am WHERE oid = relam),
                'WITH (' || array_to_string(nullif(reloptions || ARRAY(
                  SELECT 'toast.' || unnest(reloptions) FROM pg_class WHERE oid = t.reltoastrelid), '{}'), ', ') || ')',
                (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace))
  FROM pg_class t WHERE oid = $1::regclass)";

// An index's name is taken until the old table goes, so each is built under a passing one.
constexpr auto index_definitions_query = R"(
  SELECT CASE WHEN k.oid IS NOT NULL
           THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', $2::text, passing, pg_get_constraintdef(k.oid))
           ELSE format('CREATE %s INDEX %I ON %s %s', CASE WHEN i.indisunique THEN 'UNIQUE' END, passing, $2::text,
                       substr(definition, strpos(definition, head) + length(head))) END,
         format('ALTER INDEX %I.%I RENAME TO %I', n.nspname, passing, c.relname)
  FROM pg_index i
  JOIN pg_class c ON c.oid = i.indexrelid
  JOIN pg_class t ON t.oid = i.indrelid
  JOIN pg_namespace n ON n.oid = t.relnamespace
  LEFT JOIN pg_constraint k ON k.conindid = c.oid AND k.conrelid = t.oid AND k.contype IN ('p', 'u', 'x'),
  LATERAL (SELECT '_pactline_index_' || c.oid, pg_get_indexdef(c.oid), format(' ON %I.%I ', n.nspname, t.relname)) AS own (passing, definition, head)
  WHERE t.oid = $1::regclass)";

constexpr auto ownership_query = R"(
  SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', $2::text, conname, pg_get_constraintdef(oid))
  FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'f'
  UNION ALL SELECT format('COMMENT ON TABLE %s IS %L', $2::text, obj_description($1::regclass, 'pg_class'))
  UNION ALL SELECT format('ALTER TABLE %s OWNER TO %s', $2::text, relowner::regrole) FROM pg_class WHERE oid = $1::regclass)";

// These name the table and its parts as they will be named again.
constexpr auto afterwards_query = R"(
  SELECT format('ALTER TABLE %s REPLICA IDENTITY %s', oid::regclass, CASE relreplident WHEN 'f' THEN 'FULL' ELSE 'NOTHING' END)
  FROM pg_class WHERE oid = $1::regclass AND relreplident IN ('f', 'n')
  UNION ALL SELECT format('ALTER TABLE %s %s %I', indrelid::regclass, use, relname)
  FROM pg_index JOIN pg_class ON oid = indexrelid,
  LATERAL (VALUES (indisreplident, 'REPLICA IDENTITY USING INDEX'), (indisclustered, 'CLUSTER ON')) AS mark (applies, use)
  WHERE indrelid = $1::regclass AND applies
  UNION ALL SELECT format('COMMENT ON INDEX %s IS %L', indexrelid::regclass, obj_description(indexrelid, 'pg_class'))
  FROM pg_index WHERE indrelid = $1::regclass
  UNION ALL SELECT format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, conrelid::regclass, obj_description(oid, 'pg_constraint'))
  FROM pg_constraint WHERE conrelid = $1::regclass AND contype IN ('p', 'u', 'x', 'f')
  UNION ALL SELECT format('ALTER TABLE %s ALTER %I SET %s', attrelid::regclass, attname, setting)
  FROM pg_attribute, unnest(ARRAY['STATISTICS ' || nullif(attstattarget, -1), '(' || array_to_string(attoptions, ', ') || ')']) AS setting
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL
  UNION ALL SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS %s', indexrelid::regclass, attnum, attstattarget)
  FROM pg_index JOIN pg_attribute ON attrelid = indexrelid WHERE indrelid = $1::regclass AND attstattarget >= 0
  UNION ALL SELECT format('ALTER INDEX %s SET (%s)', indexrelid::regclass, array_to_string(reloptions, ', '))
  FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = $1::regclass AND reloptions IS NOT NULL
  UNION ALL SELECT format('ALTER INDEX %s SET TABLESPACE %I', indexrelid::regclass, spcname)
  FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_tablespace s ON s.oid = reltablespace WHERE indrelid = $1::regclass
  UNION ALL SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext WHERE stxrelid = $1::regclass)";

// The twin starts with the default privileges, which may be wider than the table's.
constexpr auto grants_query = R"(
  WITH granted AS (
    SELECT oid, '' AS columns, coalesce(relacl, acldefault('r', relowner)) AS list FROM pg_class WHERE oid IN ($1::regclass, $2::text::regclass)
    UNION ALL SELECT attrelid, format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = $1::regclass AND NOT attisdropped)
  SELECT CASE WHEN oid = $1::regclass
           THEN format('GRANT %s %s ON %s TO %s %s', privilege_type, columns, $2::text, who, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
           ELSE format('REVOKE %s ON %s FROM %s', privilege_type, $2::text, who) END
  FROM granted, aclexplode(list), LATERAL (SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END) AS role (who)
  ORDER BY oid = $1::regclass)";

}  // namespace

Names obstacles_to_swap(Session& session, const std::string& quoted_name) {
  return map_to_vector(session.rows(obstacles_query, {quoted_name}), [](const Names& row) {
    return replace_all(row[0], "rule _RETURN on ", "");
  });
}

void swap_table(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                const TableFiller& fill) {
  const ir::TableId twin{table.schema, "_pactline_stage_" + digest(table.name)};
  const Names names{dialect.table_name(table), dialect.table_name(twin)};
  const auto run_each = [&](const std::vector<Names>& rows, std::size_t column = 0) {
    for (const auto& row : rows) session.run(row[column]);
  };
  run_each(session.rows(create_query, names));
  fill(twin);
  const auto indexes = session.rows(index_definitions_query, names);
  run_each(indexes);
  run_each(session.rows(ownership_query, names));
  run_each(session.rows(grants_query, names));
  const auto afterwards = session.rows(afterwards_query, {names[0]});
  session.run(fmt("SET CONSTRAINTS ALL IMMEDIATE; DROP TABLE {}; ALTER TABLE {} RENAME TO {}",
                  names[0], names[1], dialect.quote(table.name)));
  run_each(indexes, 1);
  run_each(afterwards);
}

}  // namespace pactline::core::postgresql
