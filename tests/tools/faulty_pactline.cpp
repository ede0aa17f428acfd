/// `faulty-pactline N CAUSE WORDS...` is `pactline WORDS...` in which the Nth call of a driver
/// fails. CAUSE is `other`, `connection` or `conflict`. It prints `failed` to standard error then.
///
/// A commit counts twice: once before it is sent, and once for a reply that is lost.

#include <atomic>
#include <iostream>

#include "cli/commands.hpp"
#include "engines/builtin.hpp"
#include "pactline/core/forwarding.hpp"

namespace pactline::core {
namespace {

struct Fault {
  std::atomic<int> calls_left;
  Cause cause;

  void count_call() {
    if (--calls_left != 0) return;
    std::cerr << "failed\n";
    throw EngineError(cause, "test", "an injected failure", "");
  }
};

class FaultyReader final : public BatchReader {
 public:
  FaultyReader(std::unique_ptr<BatchReader> rows, Fault& fault)
      : rows_(std::move(rows)), fault_(fault) {}

  std::optional<Batch> next() override {
    fault_.count_call();
    return rows_->next();
  }

 private:
  std::unique_ptr<BatchReader> rows_;
  Fault& fault_;
};

class FaultyConnection final : public ForwardingConnection {
 public:
  FaultyConnection(std::unique_ptr<Connection> real, Fault& fault)
      : ForwardingConnection(std::move(real)), fault_(fault) {}

  std::unique_ptr<BatchReader> query(const sql::Statement& statement) override {
    return std::make_unique<FaultyReader>(next().query(statement), fault_);
  }

  void commit() override {
    next().commit();
    fault_.count_call();
  }

 private:
  Connection& next() override {
    fault_.count_call();
    return ForwardingConnection::next();
  }

  Fault& fault_;
};

class FaultyEngine final : public Engine {
 public:
  FaultyEngine(const Engine& real, Fault& fault) : real_(real), fault_(fault) {}

  [[nodiscard]] EngineInfo info() const override { return real_.info(); }
  [[nodiscard]] const sql::Dialect& dialect() const override { return real_.dialect(); }
  [[nodiscard]] Address locate(const Resource& resource,
                               const std::filesystem::path& folder) const override {
    return real_.locate(resource, folder);
  }

  [[nodiscard]] std::unique_ptr<Connection> connect(const Address& address,
                                                    const Terms& terms) const override {
    fault_.count_call();
    return std::make_unique<FaultyConnection>(real_.connect(address, terms), fault_);
  }

 private:
  const Engine& real_;
  Fault& fault_;
};

int run(std::span<char*> words) {
  const std::map<std::string, Cause> causes{
      {"other", Cause::other}, {"connection", Cause::connection}, {"conflict", Cause::conflict}};
  Fault fault{std::stoi(words[1]), causes.at(words[2])};
  auto engines = builtin_engines();
  for (auto& engine : engines.named) engine = std::make_shared<FaultyEngine>(*engine, fault);
  engines.local = std::make_shared<FaultyEngine>(*engines.local, fault);
  return cli::run_command(words.subspan(2), engines);
}

}  // namespace
}  // namespace pactline::core

int main(int argc, char** argv) { return argc > 3 ? pactline::core::run({argv, argv + argc}) : 2; }
