#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "cli/compare.hpp"
#include "cli/diagnostic_text.hpp"
#include "cli/output.hpp"
#include "sql/support.hpp"

namespace pactline::cli {
namespace {

std::string describe_outcome(const LoadReport& load) {
  return fmt("{}: {} {}{}",
             load.was_published && load.outcome == Outcome::skipped
                 ? "published before"
                 : replace_all(to_string(load.outcome), "_", " "),
             to_string(load.mode), load.table, load.database.empty() ? "" : " in " + load.database);
}

std::string describe_result(const NodeReport& node, const RunReport& report) {
  if (const auto* load = find_named(report.loads, node.name)) return describe_outcome(*load);
  return node.invalid > 0 ? counted(node.invalid, "invalid row") + " left out" : "";
}

std::string describe_success(const RunReport& report) {
  if (report.loads.empty()) return "Checked, with nothing to load,";
  if (report.is_dry_run) return "Checked and rolled back, as a dry run,";
  return std::ranges::all_of(report.loads, &LoadReport::was_published)
             ? "Found nothing left to publish,"
             : "Published";
}

std::vector<Names> rules_by_enforcement(const PlannedNode& node) {
  std::map<Enforcement, Names> groups;
  for (const auto& rule : node.rules) groups[rule.enforcement].push_back(rule.name);
  std::vector<Names> rows;
  for (const auto& [enforcement, names] : groups) {
    constexpr std::size_t line_length = 60;
    rows.push_back({rows.empty() ? node.name : "", to_string(enforcement), ""});
    for (const auto& name : names) {
      if (!rows.back()[2].empty() && rows.back()[2].size() + name.size() > line_length)
        rows.push_back({"", "", ""});
      rows.back()[2] += name + (&name == &names.back() ? "" : ", ");
    }
  }
  return rows;
}

class HumanOutput final : public Output {
 public:
  void created(const std::filesystem::path& folder, const Names& files) override {
    for (const auto& file : files)
      out_.line("Wrote " + printable((folder / file).lexically_normal().string()));
    const auto place = folder.lexically_normal().string();
    out_.line(fmt("Next, {}run `pactline run`.",
                  place == "." ? "" : "go to " + printable(place) + " and "));
  }

  void draft(const DraftContract& contract) override { out_.write(to_yaml(contract)); }

  void valid(const Pipeline& pipeline, const std::string& profile) override {
    closing_ = fmt("{} is {}{}.", printable(pipeline.name), out_.paint(Style::green, "valid"),
                   profile.empty() ? ", but it has no profile to run with"
                                   : " with profile " + printable(profile));
  }

  void plan(const Plan& plan) override {
    out_.line(printable(fmt("Plan for {}, with profile {}", plan.pipeline, plan.profile)));
    std::vector<Names> regions;
    for (DatabaseId id = 0; id < plan.databases.size(); ++id) {
      if (const auto nodes = region_nodes(plan, id); !nodes.empty())
        regions.push_back({plan.databases[id].label(), join(nodes, ", ")});
    }
    section("Regions", regions);
    section("Transfers",
            map_to_vector(plan.transfers,
                          [](const Transfer& t) {
                            return Names{t.node, t.from + " → " + t.to,
                                         t.is_streamed ? "checked as it streams" : ""};
                          }),
            "none: no row leaves its database");
    section("Fallbacks", map_to_vector(plan.fallbacks, [](const Fallback& f) {
              return Names{f.node, "needs the local engine, because " + f.reason};
            }));
    std::vector<Names> staged;
    std::vector<Names> checks;
    for (const auto& node : plan.nodes) {
      if (node.is_materialized) staged.push_back({node.name});
      checks.append_range(rules_by_enforcement(node));
    }
    section("Cursors", map_to_vector(plan.cursors, [](const Cursor& cursor) {
              const auto lookback = is_null(cursor.lookback)
                                        ? ""
                                        : ", less " + to_text(view(cursor.lookback), Kind::integer);
              return Names{cursor.node,
                           fmt("from the last {} that was loaded{}", cursor.column.name, lookback)};
            }));
    section("Materialized steps", staged);
    section("Checks", checks);
    print_transactions(plan);
  }

  void script(const Plan& plan, const std::vector<ScriptEntry>& entries,
              bool with_values) override {
    out_.line(printable(fmt("-- {}, with profile {}", plan.pipeline, plan.profile)));
    std::string heading;
    for (const auto& [activity, database, statement] : entries) {
      const auto next = printable(fmt("-- {} [{}]", activity, plan.databases[database].label()));
      if (std::exchange(heading, next) != next) out_.line("\n" + out_.paint(Style::dim, next));
      for (std::size_t position = 0; const auto& [name, type, value] : statement.parameters) {
        const auto shown = !value        ? "not set"
                           : with_values ? quote_value(view(*value), type.kind)
                                         : "hidden";
        out_.line(out_.paint(Style::dim, printable(fmt("-- Parameter {} is {} ({}): {}", ++position,
                                                       name, to_string(type), shown))));
      }
      out_.line(statement.text.starts_with("--") ? out_.paint(Style::dim, statement.text)
                                                 : statement.text + ";");
    }
  }

  void engine_plans(const Plan& plan, const std::vector<EnginePlan>& found) override {
    for (const auto& entry : found) {
      if (&entry != found.data()) out_.line();
      out_.line(out_.paint(Style::bold, printable(fmt("{} [{}]", entry.activity,
                                                      plan.databases[entry.database].label()))));
      for (const auto line : split(entry.text, "\n")) out_.line("  " + printable(line));
    }
  }

  void health(const Plan& plan, const std::vector<DatabaseHealth>& found) override {
    out_.line(printable(fmt("Doctor for {}, with profile {}", plan.pipeline, plan.profile)));
    std::map<std::string, const sql::Dialect*> dialects;
    section("Connections", map_to_vector(found, [&](const DatabaseHealth& health) {
              const auto& database = plan.databases[health.database];
              dialects[database.engine->dialect().name()] = &database.engine->dialect();
              return Names{database.name, health.version.empty() ? "FAILED" : "ok", health.version};
            }));
    for (const auto& [name, dialect] : dialects) {
      section("Capabilities of " + name,
              map_to_vector(sql::named_features(*dialect), [](const auto& feature) {
                return Names{feature.first, feature.second ? "yes" : "no"};
              }));
      section("Types in " + name, map_to_vector(sample_types(), [&](const Type& type) {
                const auto mapping = dialect->map_type(type, DecimalStorage::numeric);
                return Names{to_string(type), mapping.declared, mapping.note};
              }));
    }
    verdict_ = "\nThe files, tables and permissions are as a run needs them.";
  }

  void tests(const std::vector<TestResult>& results) override {
    const auto rows = map_to_vector(results, [](const TestResult& result) {
      return Names{result.passed ? "passed" : "FAILED", result.test, result.profile, result.engine};
    });
    for (const auto& line : Table("llll").lay_out(rows))
      out_.line(line.starts_with('F') ? out_.paint(Style::red, line) : line);
    const auto passed = std::ranges::count(results, true, &TestResult::passed);
    closing_ = results.empty() ? "The project has no tests."
                               : fmt("{} passed, {} failed.", passed, std::ssize(results) - passed);
  }

  void columns(const Fields& fields) override {
    fields_ = fields;
    std::string alignments;
    for (const auto& field : fields) alignments += is_number(field.type.kind) ? 'r' : 'l';
    table_.emplace(alignments);
  }

  void rows(const Batch& batch) override {
    std::vector<Names> cells(batch.size());
    for (std::size_t row = 0; row < batch.size(); ++row) {
      for (const auto& column : batch.columns)
        cells[row].push_back(is_null(column[row]) ? "NULL"
                                                  : to_text(column[row], column.type().kind));
      table_->measure(cells[row]);
    }
    if (row_count_ == 0) print_header();
    for (const auto& row : cells) out_.line(table_->format(row));
    row_count_ += std::ssize(cells);
  }

  void report(const RunReport& report) override { report_ = report; }

  void generated(const Names& files) override {
    for (const auto& file : files) out_.line("Wrote " + printable(file));
  }

  void changes(const std::vector<Change>& found) override {
    constexpr std::size_t most_shown = 8;
    for (const auto& change : found) {
      const auto verdict =
          change.breaks.empty()
              ? out_.paint(Style::green, "compatible")
              : out_.paint(Style::red, "breaks " + join(parties_of(change), " and "));
      out_.line(fmt("{}: {}\n  {}", out_.paint(Style::bold, printable(change.subject)),
                    printable(change.text), verdict));
      Names touched(change.touches.begin(), change.touches.end());
      const auto more =
          touched.size() > most_shown
              ? fmt(", and {} more, which `--format json` lists", touched.size() - most_shown)
              : "";
      touched.resize(std::min(touched.size(), most_shown));
      if (!touched.empty())
        out_.line(out_.paint(Style::dim, "  touches " + printable(join(touched, ", ")) + more));
    }
    const auto breaking =
        std::ranges::count_if(found, [](const Change& change) { return !change.breaks.empty(); });
    out_.line(found.empty()
                  ? "Nothing has changed."
                  : fmt("\n{} breaking, {} compatible.", breaking, std::ssize(found) - breaking));
  }

  void code_entry(const CodeEntry& entry) override {
    out_.line(fmt("{}\n\n{}", out_.paint(Style::bold, entry.id + ": " + entry.title), entry.text));
  }

  void shell_script(const std::string& script) override { out_.write(script); }

  void finish(const std::vector<Diagnostic>& diagnostics) override {
    const auto errors = std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity);
    if (table_ && errors == 0) {
      if (row_count_ == 0) print_header();
      out_.line(out_.paint(Style::dim, "(" + counted(row_count_, "row") + ")"));
    }
    std::fflush(stdout);
    for (const auto& diagnostic : diagnostics) {
      if (&diagnostic != diagnostics.data()) errors_.line();
      print_diagnostic(diagnostic, errors_);
    }
    if (errors > 1 && !report_) errors_.line("\nFound " + counted(errors, "error") + ".");
    if (!closing_.empty()) out_.line(closing_);
    if (!verdict_.empty() && errors == 0) out_.line(verdict_);
    if (report_) print_report(*report_);
  }

 private:
  void section(std::string_view title, const std::vector<Names>& rows,
               std::string_view if_empty = "") const {
    if (rows.empty() && if_empty.empty()) return;
    out_.line("\n" + out_.paint(Style::bold, title));
    for (const auto& line :
         rows.empty() ? Names{std::string(if_empty)} : Table("lll").lay_out(rows))
      out_.line("  " + line);
  }

  void print_transactions(const Plan& plan) const {
    std::vector<Names> commits;
    std::vector<Names> lossy;
    std::size_t count = 0;
    for (DatabaseId id = 0; id < plan.databases.size(); ++id) {
      auto label = plan.databases[id].label();
      count += plan.databases[id].sinks.empty() ? 0 : 1;
      for (const auto& write : plan.writes) {
        if (write.fill.to != id) continue;
        commits.push_back({std::exchange(label, ""), write.node,
                           fmt("{} {}", to_string(write.mode), to_string(write.target.id))});
        for (const auto& note : lossy_columns(plan, write)) lossy.push_back({write.node, note});
      }
    }
    for (const auto& write : plan.file_writes)
      commits.push_back(
          {"a file", write.node, fmt("{} {}", to_string(write.mode), write.file.path)});
    section("Lossy types (a value that would change fails the run)", lossy);
    section("Transactions", commits, "none: there is no load");
    if (count + plan.file_writes.size() > 1)
      out_.line(
          "  These cannot share a commit. All are checked first, but a failure between the "
          "commits\n"
          "  leaves a partial run, which the same --run-id completes.");
    if (!plan.file_writes.empty())
      out_.line("  Files are written aside and put in place last, by every run, whatever its id.");
  }

  void print_header() {
    const auto names = names_of(fields_);
    const auto types =
        map_to_vector(fields_, [](const Field& field) { return to_string(field.type); });
    table_->measure(names);
    table_->measure(types);
    out_.line(out_.paint(Style::bold, table_->format(names)));
    out_.line(out_.paint(Style::dim, table_->format(types)));
  }

  void print_report(const RunReport& report) const {
    if (report.was_abandoned) return;
    if (report.status == Status::failed || report.status == Status::cancelled)
      return errors_.line("Nothing was published.");
    std::vector<Names> cells{{"node", "engine", "rows", "rules passed", "time", "result"}};
    for (const auto& node : report.nodes) {
      const bool is_fused = !node.rows && node.passed && node.kind == PlannedNode::Kind::step;
      cells.push_back({node.name, node.engine,
                       node.rows  ? with_commas(*node.rows)
                       : is_fused ? "fused"
                                  : "",
                       node.rules > 0 && node.passed ? std::to_string(node.rules) : "",
                       node.rows ? format_time(node.time) : "", describe_result(node, report)});
    }
    const auto lines = Table("llrrrl").lay_out(cells);
    for (const auto& line : lines)
      out_.line(&line == lines.data() ? out_.paint(Style::bold, line) : line);
    if (report.status == Status::partial)
      return out_.line(out_.paint(Style::red, "The run is partly published."));
    out_.line(fmt("{} in {}.", out_.paint(Style::green, describe_success(report)),
                  format_time(report.time)));
  }

  Stream out_{stdout};
  Stream errors_{stderr};
  std::string closing_;
  std::string verdict_;  // Only if there was no error.
  Fields fields_;
  std::optional<Table> table_;
  std::int64_t row_count_ = 0;
  std::optional<RunReport> report_;
};

}  // namespace

std::unique_ptr<Output> human_output() { return std::make_unique<HumanOutput>(); }

}  // namespace pactline::cli
