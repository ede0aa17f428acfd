#pragma once

#include "engines/postgresql/session.hpp"

/// What a REPEATABLE READ snapshot can be trusted with.
///
/// It does not cover the catalog: names, files and partitions are always looked up as they are now.
/// So a table that another session truncates and fills, rewrites, or renames into place after the
/// snapshot is read as empty, with no error. A lock that is taken before the snapshot prevents
/// that. Where none can be taken, the snapshot's own view of the catalog shows that it has
/// happened.
namespace pactline::core::postgresql {

enum class Probe { plan, run };

/// Locks all that a source reads, by planning its query. This takes the snapshot. It throws if row
/// security would hide rows. Any other mistake in the query is left for its first real use.
void plan_source(Session& session, const SourceRead& source, Probe probe);

/// The quoted names of the relations that this transaction has used, and that have been replaced
/// since its snapshot.
Names find_replaced(Session& session);

/// See the methods of Connection with these names.
std::string mark_snapshot(Session& session, const std::string& quoted_name);
std::int64_t first_version_after(Session& session, const std::string& quoted_name,
                                 const std::string& mark);

}  // namespace pactline::core::postgresql
