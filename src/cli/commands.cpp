#include "cli/commands.hpp"

#include <algorithm>

#include "artifacts/openlineage.hpp"
#include "artifacts/shareable.hpp"
#include "base/format.hpp"
#include "bind/selections.hpp"
#include "cli/arguments.hpp"
#include "cli/compare.hpp"
#include "cli/completion.hpp"
#include "cli/generate.hpp"
#include "cli/init.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "cli/specimen.hpp"
#include "cli/terminal.hpp"
#include "plan/assets.hpp"
#include "plan/planner.hpp"
#include "project/load.hpp"
#include "run/doctor.hpp"
#include "run/runner.hpp"

namespace pactline::cli {
namespace {

class PreviewPrinter final : public ProgressBar {
 public:
  PreviewPrinter(Output& output, bool verbose) : ProgressBar(verbose), output_(output) {}
  void on_preview(std::size_t /*preview*/, const Batch& rows) override {
    finish();
    output_.rows(rows);
  }

 private:
  Output& output_;
};

class Command {
 public:
  Command(Arguments arguments, Engines engines, Output& output, Diagnostics& diagnostics)
      : arguments_(std::move(arguments)),
        output_(output),
        diagnostics_(diagnostics),
        engines_(std::move(engines)) {}

  void execute() {
    switch (arguments_.verb) {
      case Verb::none: break;
      case Verb::init: init(); break;
      case Verb::infer: infer(); break;
      case Verb::validate: validate(); break;
      case Verb::plan: output_.plan(plan()); break;
      case Verb::compile: compile(); break;
      case Verb::explain: explain(); break;
      case Verb::test: test(); break;
      case Verb::show: show(); break;
      case Verb::run: run(); break;
      case Verb::doctor: doctor(); break;
      case Verb::generate: generate_files(); break;
      case Verb::diff: diff(); break;
      case Verb::completion:
        output_.shell_script(completion_script(arguments_.names.front()));
        break;
    }
  }

 private:
  /// Finds every mistake that needs no plan.
  void load(const std::optional<std::string>& profile) {
    auto loaded = load_project(arguments_.folder, profile, diagnostics_);
    pipeline_ = bind_pipeline(loaded.project, arguments_.parameters, diagnostics_);
    tests_.clear();
    for (const auto& test : diagnostics_.first_error() == nullptr ? std::span(loaded.project.tests)
                                                                  : std::span<UnitTest>()) {
      diagnostics_.attempt([&] { tests_.push_back(bind_test(test, loaded.project)); });
    }
    profile_ = std::move(loaded.profile);
    if (profile_) {
      check_assets(loaded.project, *profile_, engines_, diagnostics_);
      bind_selections(pipeline_, loaded.project, *profile_, arguments_.parameters, diagnostics_);
    }
    project_ = std::move(loaded.project);
    diagnostics_.throw_if_errors();
  }

  const Profile& load_with_profile() {
    load(arguments_.profiles.front());
    if (!profile_)
      fail(code::bad_profile, {}, "the project has no profile",
           "add one under `profiles`, to say where the data lives");
    return *profile_;
  }

  Plan with_warnings(Plan plan) {
    keep(plan.warnings);
    return plan;
  }

  Plan plan() {
    return with_warnings(plan_run(pipeline_, load_with_profile(), engines_, arguments_.selectors));
  }
  Plan preview(std::int64_t limit) {
    return with_warnings(
        plan_preview(pipeline_, load_with_profile(), engines_, arguments_.names, limit));
  }

  void init() {
    const auto& folder = arguments_.folder;
    output_.created(folder, arguments_.specimen.name.empty()
                                ? write_starter_project(folder)
                                : write_project_for(arguments_.specimen, folder, diagnostics_));
  }

  void infer() {
    const auto contract =
        draft_contract(arguments_.specimen, arguments_.profiles.front(), engines_);
    keep(contract.notes);
    output_.draft(contract);
  }

  void validate() {
    load(arguments_.profiles.front());
    for (auto unset : profile_ ? with_warnings(plan_run(pipeline_, *profile_, engines_)).unset
                               : pipeline_.unset_parameters) {
      unset.severity = Severity::warning;
      diagnostics_.add(std::move(unset));
    }
    output_.valid(pipeline_, profile_ ? profile_->name : "");
  }

  void compile() {
    const auto planned = plan();
    output_.script(planned, compile_script(planned, arguments_.existing),
                   arguments_.show_parameters);
  }

  void explain() {
    if (const auto& names = arguments_.names; names.size() == 1 && looks_like_code(names.front())) {
      if (const auto entry = explain_code(names.front())) return output_.code_entry(*entry);
      fail(code::wrong_usage, {}, fmt("there is no code `{}`", names.front()),
           "docs/diagnostics.md lists them");
    }
    const auto planned = preview(0);
    output_.engine_plans(planned, explain_plan(planned, arguments_.analyze));
  }

  void test() {
    const auto profiles = map_to_vector(arguments_.profiles, [&](const std::string& name) {
      load(name);
      return profile_.value_or(Profile{});
    });
    const auto named = map_to_vector(arguments_.names, [&](const std::string& name) {
      if (const auto* found = find_named(tests_, name)) return *found;
      fail(code::unknown_name, {}, fmt("there is no test `{}`", name),
           suggest(name, names_of(tests_), "tests"));
    });
    std::vector<TestResult> results;
    for (const auto& one : named.empty() ? tests_ : named) {
      const auto first = results.size();
      for (const auto& profile : profiles) results.append_range(run_test(one, profile, engines_));
      keep(judge(one, std::span(results).subspan(first)));
    }
    output_.tests(results);
  }

  void show() {
    const auto planned = preview(arguments_.limit);
    output_.columns(ir::fields_of(planned.previews.front().query->columns));
    PreviewPrinter printer(output_, arguments_.verbose);
    keep(run_plan(planned, printer).diagnostics);
  }

  void doctor() {
    const auto planned = plan();
    output_.health(planned, examine(planned, diagnostics_));
  }

  void generate_files() {
    const auto& wanted = arguments_.generation;
    if (wanted.kind == Generation::Kind::schema)
      return output_.generated(generate_schema(wanted, arguments_.folder));
    load(wanted.kind == Generation::Kind::docs ? std::optional(arguments_.profiles.front())
                                               : std::nullopt);
    std::optional<Plan> planned;
    if (profile_)
      planned = with_warnings(
          plan_run(without_interpolated_sql(pipeline_, *profile_), *profile_, engines_));
    output_.generated(
        generate(wanted, arguments_.folder, project_, pipeline_, planned ? &*planned : nullptr));
  }

  void diff() {
    const auto changes = compare_paths(arguments_);
    output_.changes(changes);
    if (const auto verdict = verdict_on(changes, arguments_.parties)) diagnostics_.add(*verdict);
  }

  void run() {
    RunReport report{.run_id = arguments_.run.run_id};
    if (std::optional<Plan> planned; diagnostics_.attempt([&] { planned = plan(); }))
      report = run_with_lineage(*planned);
    keep(report.diagnostics);
    output_.report(report);
  }

  /// A dry run writes nothing, and one that lacks a variable does not start, so neither has any.
  RunReport run_with_lineage(const Plan& planned) {
    std::optional<LineageEvents> events;
    if (profile_->openlineage && !arguments_.run.dry_run && planned.unset.empty()) {
      events.emplace(pipeline_, *profile_, engines_, planned, arguments_.run.run_id);
      send_lineage_event(events->start(), *profile_, arguments_.run.stop, diagnostics_);
    }
    ProgressBar progress(arguments_.verbose);
    auto report = run_plan(planned, progress, arguments_.run);
    if (events)
      send_lineage_event(events->end(report), *profile_, arguments_.run.stop, diagnostics_);
    return report;
  }

  void keep(const std::vector<Diagnostic>& found) {
    for (const auto& diagnostic : found) diagnostics_.add(diagnostic);
  }

  Arguments arguments_;
  Output& output_;
  Diagnostics& diagnostics_;
  Engines engines_;
  Project project_;
  Pipeline pipeline_;
  std::vector<BoundTest> tests_;
  std::optional<Profile> profile_;
};

/// For a run that a signal ends before it has stopped, perhaps in the middle of a commit.
void report_abandoned(const std::string& run_id, Output& output) {
  output.report({.run_id = run_id, .status = Status::cancelled, .was_abandoned = true});
  output.finish({{code::run_cancelled, "the run did not stop in time, and was abandoned",
                  fmt("whatever it had not committed is undone; to be sure of the rest, run again "
                      "with `--run-id {}`",
                      run_id)}});
}

}  // namespace

int run_command(std::span<char*> words, const Engines& engines) {
  if (words.size() > 1 && words[1] == completion_verb) {
    for (const auto& word : complete(Names(words.begin() + 2, words.end())))
      Stream(stdout).line(word);
    return 0;
  }
  const auto format = wanted_format(words);
  auto output = format == Format::human ? human_output() : json_output();
  Diagnostics diagnostics;
  bool only_help = false;
  int signal_code = 0;
  diagnostics.attempt([&] {
    try {
      auto arguments = parse_arguments(words);
      only_help = arguments.verb == Verb::none;
      if (format == Format::sarif) output = sarif_output(arguments.folder);
      std::optional<SignalWatcher> signals;
      if (auto& run = arguments.run; arguments.verb == Verb::run) {
        run.may_repeat = !run.run_id.empty();
        if (!run.may_repeat) run.run_id = new_run_id();
        run.stop = signals.emplace([&] { report_abandoned(run.run_id, *output); }).token();
      }
      Command(arguments, engines, *output, diagnostics).execute();
      if (signals) signal_code = signals->exit_code();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      fail_internally(error.what());
    }
  });
  if (!only_help) output->finish(diagnostics.all());
  const auto* error = diagnostics.first_error();
  if (error == nullptr) return 0;
  return error->code.failure == Failure::cancelled ? signal_code
                                                   : static_cast<int>(error->code.failure);
}

}  // namespace pactline::cli
