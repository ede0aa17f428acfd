// DuckDB's own order of intervals is wrong where their parts differ in sign, and in `least`.

#include "engines/duckdb/dialect.hpp"
#include "ir/build.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::duckdb {
namespace {

using ir::Fn;
using sql::CallSite;
using sql::Spelling;
using sql::Sql;

Sql count_lengths(CallSite site) {
  site.args[0] = interval_length(site.args[0]);
  return site.invoke("count");
}

Spelling extreme_of_rows(std::string name) {
  return [name = std::move(name)](CallSite site) {
    site.args.push_back(interval_length(site.args[0]));
    return site.invoke(name);
  };
}

Spelling extreme_of_arguments(std::string beats) {
  return [beats = std::move(beats)](const CallSite& site) {
    return Sql{
        fmt("list_reduce([{}], lambda pl_best, pl_next: "
            "CASE WHEN pl_best IS NULL OR {} {} {} THEN pl_next ELSE pl_best END)",
            sql::list(site.args), interval_length({"pl_next"}).text, beats,
            interval_length({"pl_best"}).text)};
  };
}

Sql null_if_as_long(const CallSite& site) {
  return {fmt("CASE WHEN {} = {} THEN NULL ELSE {} END", interval_length(site.args[0]).text,
              interval_length(site.args[1]).text, site.args[0].text)};
}

}  // namespace

Sql interval_length(const Sql& interval) {
  return {fmt(
      "(CAST(date_part('year', {0}) * 360 + date_part('month', {0}) * 30 + date_part('day', {0}) "
      "AS HUGEINT) * 86400000000 + date_part('hour', {0}) * 3600000000 + "
      "date_part('minute', {0}) * 60000000 + date_part('microseconds', {0}))",
      sql::cast(interval, "INTERVAL").text)};
}

void add_interval_comparisons(sql::Spellings& spellings) {
  const auto on_intervals = sql::on(Kind::interval);
  spellings.compare_by(Kind::interval, interval_length);
  spellings.add(Fn::count, count_lengths, [](const ir::Call& call, const Type&) {
    return call.distinct && call.args[0]->type.kind == Kind::interval;
  });
  spellings.add(Fn::min, extreme_of_rows("arg_min"), on_intervals);
  spellings.add(Fn::max, extreme_of_rows("arg_max"), on_intervals);
  spellings.add(Fn::least, extreme_of_arguments("<"), on_intervals);
  spellings.add(Fn::greatest, extreme_of_arguments(">"), on_intervals);
  spellings.add(Fn::nullif, null_if_as_long, on_intervals);
}

}  // namespace pactline::core::duckdb
