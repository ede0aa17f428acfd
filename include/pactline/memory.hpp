#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "pactline/detail/row_type.hpp"

struct ArrowArrayStream;

namespace pactline {

/// An asset whose rows are in this process. Copies stand for the same rows, and any thread may use
/// them.
class MemoryAsset {
 public:
  /// For rows that the program keeps in a way of its own.
  explicit MemoryAsset(std::shared_ptr<core::MemoryTable> table) : table_(std::move(table)) {}

  /// Fills in a stream of its rows as they are now. The caller must release it.
  void to_arrow(ArrowArrayStream* out) const;

  /// What a run reads and writes.
  [[nodiscard]] const std::shared_ptr<core::MemoryTable>& table() const { return table_; }

 protected:
  MemoryAsset(const detail::RowType& type, const void* rows, std::size_t count,
              std::size_t row_size);

  void each_batch(const std::function<void(const core::Batch&)>& visit) const;

 private:
  std::shared_ptr<core::MemoryTable> table_;
};

/// A source, or a sink, of `Row`s. A source is checked like any other. A load replaces all of a
/// sink's rows at once, after the databases have committed; a run that fails leaves them as they
/// were.
template <class Row>
class Memory : public MemoryAsset {
 public:
  /// It copies the rows.
  explicit Memory(const std::vector<Row>& rows = {})
      : MemoryAsset(detail::row_type<Row>, rows.data(), rows.size(), sizeof(Row)) {}

  /// A copy of its rows as they are now.
  [[nodiscard]] std::vector<Row> rows() const {
    std::vector<Row> found;
    each_batch([&](const core::Batch& batch) { detail::append_rows(batch, found); });
    return found;
  }
};

/// A source. `open` fills in a new stream of all its rows, each time that a run starts or starts
/// over. The stream may be read on another thread.
MemoryAsset arrow_source(std::function<void(ArrowArrayStream* out)> open);

}  // namespace pactline
