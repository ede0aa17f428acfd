#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "pactline/core/batch.hpp"
#include "pactline/core/source.hpp"

/// How rows pass between Pactline and a program, beneath the typed API.
namespace pactline::core {

/// Batches whose columns have names.
class RowStream : public BatchReader {
 public:
  /// One for each column of each batch.
  [[nodiscard]] virtual const Fields& fields() const = 0;
};

/// Takes the rows that a program makes. Nothing in them is trusted: each cell is later held to its
/// contract, and one that is text in a column of another type is read as text.
class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  virtual ~RowSink() = default;

  /// Columns are matched by name. Throws if one is missing, or is of another kind of type.
  virtual void write(const Fields& fields, Batch batch) = 0;
};

/// One call of a native function. Each list is in the order of the transformation.
struct NativeCall {
  std::vector<std::shared_ptr<RowStream>> inputs;  // They have passed their contracts.
  std::vector<Value> parameters;
  std::vector<RowSink*> outputs;
  std::stop_token stop;
  std::string step;  // Its name.
};

/// It reads the inputs and writes the outputs, or throws.
using NativeFunction = std::function<void(const NativeCall&)>;

/// A rule that only a program can check.
struct RowValidator {
  std::string name;
  Span span;
  /// What is wrong with each row, if anything. The batch has the contract's columns.
  std::function<std::vector<std::optional<std::string>>(const Batch&, const std::stop_token&)>
      judge;
};

/// Rows on their way into a table in memory.
class PendingRows {
 public:
  PendingRows() = default;
  PendingRows(const PendingRows&) = delete;
  PendingRows& operator=(const PendingRows&) = delete;
  virtual ~PendingRows() = default;

  /// Throws ValueError for a value that the table cannot hold.
  virtual void add(const Batch& batch) = 0;
  /// Puts them in the place of the table's rows, at once. False if that may not have happened.
  [[nodiscard]] virtual bool publish() noexcept = 0;
};

/// Rows in this process, which an asset can stand for. Any thread may call it.
class MemoryTable {
 public:
  MemoryTable() = default;
  MemoryTable(const MemoryTable&) = delete;
  MemoryTable& operator=(const MemoryTable&) = delete;
  virtual ~MemoryTable() = default;

  /// All of its rows, from the first. A run that starts over asks again.
  [[nodiscard]] virtual std::unique_ptr<RowStream> read() const = 0;
  /// Whether it can be a sink. Only then are the other two asked.
  [[nodiscard]] virtual bool is_writable() const { return false; }
  /// The columns that it takes, of a load that has these.
  [[nodiscard]] virtual Fields sink_fields(const Fields& offered) const { return offered; }
  /// New rows, which nobody sees until they are published.
  [[nodiscard]] virtual std::unique_ptr<PendingRows> stage(const Fields& /*taken*/) {
    return nullptr;
  }
};

}  // namespace pactline::core
