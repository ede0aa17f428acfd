#include "run/runner.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "types/convert.hpp"

namespace pactline {
namespace {

namespace fs = std::filesystem;

// The local engine keeps rows in memory up to its limit and spills the rest. Where they only pass
// through, a small limit costs little time.
constexpr std::int64_t small_memory = 128'000'000;
constexpr std::int64_t default_memory = 1'000'000'000;

std::string random_uuid() {
  std::random_device source;
  std::string bytes(16, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(source()); });
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return uuid_text(bytes);
}

bool holds_sources(const Plan& plan, const Database& database) {
  return std::ranges::any_of(plan.sources, [&](const Source& source) {
    const auto* table = std::get_if<ReadTable>(&source);
    return table != nullptr && &plan.databases[table->check.database] == &database;
  });
}

std::unique_ptr<Connection> connect(const Plan& plan, const Database& database,
                                    std::int64_t local_memory) {
  if (const auto& file = database.address.file; !file.empty()) {
    std::error_code error;
    if (holds_sources(plan, database) && !fs::exists(file, error)) {
      fail_to_connect(database.address, "there is no file " + fs::proximate(file, error).string(),
                      "a relative path starts at the folder of pactline.yaml");
    }
    fs::create_directories(file.parent_path(), error);  // Opening the file reports a failure.
  }
  auto limits = plan.limits;
  if (database.is_local) limits.memory_bytes = local_memory;
  return database.engine->connect(database.address,
                                  database.is_writable() ? Intent::write : Intent::read, limits);
}

/// Throws what broke the contract, if that is why an engine refused a row.
void explain(const Plan& plan, const World& world, Observer& observer) {
  auto scratch = blank_report(plan);
  try {
    Attempt(plan, world, observer, scratch).explain();
  } catch (const Error& error) {
    if (error.diagnostics.front().code == code::broken_contract) throw;
  }
}

void run_attempts(const Plan& plan, Observer& observer, RunReport& report) {
  constexpr int most_attempts = 4;
  const auto most_memory = default_local_memory(plan);
  const bool starts_small =
      !plan.is_heavy_locally && !plan.limits.memory_bytes && plan.previews.empty();
  auto memory = starts_small ? small_memory : most_memory;
  const auto blank = report;
  for (int count = 1;; ++count) {
    report = blank;
    const auto world = real_world(plan, memory);
    std::optional<Attempt> attempt(std::in_place, plan, world, observer, report);
    try {
      attempt->prepare();
    } catch (const EngineError& error) {
      // The other run's table exists now, and can be locked.
      if (error.cause == Cause::collision && count < most_attempts) continue;
      if (error.cause == Cause::memory && std::exchange(memory, most_memory) < most_memory)
        continue;
      const bool may_be_a_rule = error.cause == Cause::data && attempt->leaned_on_engine();
      attempt.reset();
      if (may_be_a_rule) explain(plan, world, observer);
      throw;
    }
    return attempt->commit();
  }
}

void record_failure(const Error& error, RunReport& report) {
  Diagnostics unique;
  for (const auto& diagnostic : error.diagnostics) unique.add(diagnostic);
  report.diagnostics.append_range(unique.all());
  const auto landed = [](const LoadReport& load) {
    return load.outcome == Outcome::committed || load.outcome == Outcome::unknown;
  };
  if (std::ranges::none_of(report.loads, landed)) return;
  report.status = Status::partial;
  const bool is_known =
      !std::ranges::contains(report.loads, Outcome::unknown, &LoadReport::outcome);
  report.diagnostics.insert(
      report.diagnostics.begin(),
      {code::commit_uncertain,
       is_known ? "one database committed, and another did not"
                : "the connection was lost during a commit, which may have landed",
       "a `replace` is safe to run again; before running an `append` again, look at its table"});
}

}  // namespace

World real_world(const Plan& plan, std::int64_t local_memory) {
  return {
      .connect = [&plan, local_memory](
                     const Database& database) { return connect(plan, database, local_memory); },
      .open =
          [](const ReadFile& source) {
            return open_file(source.file, source.check.contract.spec, source.span);
          },
      .token = random_uuid().substr(24)};
}

std::int64_t default_local_memory(const Plan& plan) {
  return plan.limits.memory_bytes.value_or(default_memory);
}

RunReport blank_report(const Plan& plan) {
  RunReport report{.run_id = random_uuid()};
  for (const auto& node : plan.nodes) {
    report.nodes.push_back({.name = node.name,
                            .kind = node.kind,
                            .engine = plan.databases[node.database].engine_name(),
                            .rules = node.rules.size()});
  }
  for (const auto& write : plan.writes) {
    report.loads.push_back({write.node, to_string(write.target.id),
                            plan.databases[write.fill.to].label(), write.mode});
  }
  return report;
}

RunReport run_plan(const Plan& plan, Observer& observer) {
  const auto start = std::chrono::steady_clock::now();
  auto report = blank_report(plan);
  try {
    if (!plan.unset.empty()) throw Error(plan.unset);
    run_attempts(plan, observer, report);
    report.status = Status::succeeded;
  } catch (const Error& error) {
    record_failure(error, report);
  }
  report.time = std::chrono::steady_clock::now() - start;
  return report;
}

}  // namespace pactline
