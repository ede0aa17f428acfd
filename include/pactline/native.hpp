#pragma once

#include <exception>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "pactline/detail/row_type.hpp"

struct ArrowArrayStream;

namespace pactline {

namespace detail {

/// The rows of `begun` from `first`, and then the `rest`, which the stream keeps alive.
void export_rows(const std::optional<core::Batch>& begun, std::size_t first,
                 std::shared_ptr<core::RowStream> rest, ArrowArrayStream* out);

/// Gathers rows into batches.
class RowBuffer {
 public:
  RowBuffer(core::RowSink& sink, const RowType& type);
  RowBuffer(const RowBuffer&) = delete;
  RowBuffer& operator=(const RowBuffer&) = delete;
  ~RowBuffer();

  void add(const void* row);
  void add(ArrowArrayStream* stream);
  void flush();

 private:
  core::RowSink& sink_;
  const RowType& type_;
  core::Fields fields_;
  core::Batch batch_;
  std::exception_ptr failure_;  // Of a stream that was partly written.
};

}  // namespace detail

/// One input of a native function, which can be read once: by row, by batch, or as Arrow. Its rows
/// have passed their contract, and come in no promised order. Reading throws once the run is asked
/// to stop.
template <class Row>
class Reader {
 public:
  /// For `for (const auto& row : reader)`.
  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Reader& reader) : reader_(&reader) {}
    const Row& operator*() const {
      reader_->has_more();
      return reader_->rows_[reader_->next_];
    }
    Iterator& operator++() {
      if (reader_->has_more()) ++reader_->next_;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !reader_->has_more(); }

   private:
    Reader* reader_;
  };

  explicit Reader(std::shared_ptr<core::RowStream> stream) : stream_(std::move(stream)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Up to 2,048 rows, which last until the next call. Empty at the end.
  std::span<const Row> next_batch() {
    has_more();
    return std::span<const Row>(rows_).subspan(std::exchange(next_, rows_.size()));
  }

  /// It goes on from the row at which the last iterator stood, or after the last batch.
  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() { return {}; }

  /// Fills in a stream of the rows that are left. The caller must release it.
  void to_arrow(ArrowArrayStream* out) {
    detail::export_rows(std::exchange(batch_, std::nullopt), std::exchange(next_, 0), stream_, out);
    rows_.clear();
  }

 private:
  bool has_more() {
    if (next_ < rows_.size()) return true;
    // A batch that could not be decoded stays, and throws again.
    if (!batch_ || !rows_.empty()) batch_ = stream_->next();
    auto decoded = std::exchange(rows_, {});
    decoded.clear();
    next_ = 0;
    if (batch_) detail::append_rows(*batch_, decoded);
    rows_ = std::move(decoded);
    return !rows_.empty();
  }

  std::shared_ptr<core::RowStream> stream_;
  std::optional<core::Batch> batch_;
  std::vector<Row> rows_;  // Of that batch.
  std::size_t next_ = 0;
};

/// One output of a native function, for one thread at a time. What is written is checked against
/// the contract after the function has returned.
template <class Row>
class Writer {
 public:
  explicit Writer(core::RowSink& sink) : buffer_(sink, detail::row_type<Row>) {}

  /// It copies the row. Rows go on a batch at a time.
  void write(const Row& row) { buffer_.add(&row); }
  /// The same for each.
  void write_all(std::span<const Row> rows) {
    for (const auto& row : rows) write(row);
  }
  /// Reads a stream to its end, and releases it. Columns are matched by name, and no value is
  /// rounded.
  void write_arrow(ArrowArrayStream* stream) { buffer_.add(stream); }

  /// Pactline calls this when the function has returned.
  void flush() { buffer_.flush(); }

 private:
  detail::RowBuffer buffer_;
};

}  // namespace pactline
