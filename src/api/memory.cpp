#include "pactline/memory.hpp"

#include <mutex>

#include "api/batch_stream.hpp"
#include "arrow/arrow.hpp"
#include "pactline/native.hpp"

namespace pactline {
namespace {

using core::Batch;
using core::Batches;
using core::BatchStream;

/// Its rows are never changed, only replaced, so a reader keeps those that it began with.
class TypedTable final : public core::MemoryTable {
 public:
  TypedTable(const detail::RowType& type, Batches rows)
      : type_(type), rows_(std::make_shared<const Batches>(std::move(rows))) {}

  [[nodiscard]] std::unique_ptr<core::RowStream> read() const override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<BatchStream>(type_.fields(), rows_);
  }
  [[nodiscard]] bool is_writable() const override { return true; }
  [[nodiscard]] core::Fields sink_fields(const core::Fields& /*offered*/) const override {
    return type_.fields();
  }
  [[nodiscard]] std::unique_ptr<core::PendingRows> stage(const core::Fields& /*taken*/) override {
    return std::make_unique<Pending>(*this);
  }

 private:
  class Pending final : public core::PendingRows {
   public:
    explicit Pending(TypedTable& table) : table_(table) {}

    void add(const Batch& batch) override {
      table_.type_.verify(batch);
      rows_->push_back(batch);
    }

    bool publish() noexcept override {
      const std::scoped_lock lock(table_.mutex_);
      table_.rows_ = rows_;
      return true;
    }

   private:
    TypedTable& table_;
    std::shared_ptr<Batches> rows_ = std::make_shared<Batches>();
  };

  const detail::RowType& type_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Batches> rows_;
};

class ArrowTable final : public core::MemoryTable {
 public:
  explicit ArrowTable(std::function<void(ArrowArrayStream*)> open) : open_(std::move(open)) {}

  [[nodiscard]] std::unique_ptr<core::RowStream> read() const override {
    ArrowArrayStream stream{};
    open_(&stream);
    return core::import_arrow(&stream);
  }

 private:
  std::function<void(ArrowArrayStream*)> open_;
};

}  // namespace

MemoryAsset::MemoryAsset(const detail::RowType& type, const void* rows, std::size_t count,
                         std::size_t row_size) {
  Batches batches;
  for (std::size_t at = 0; at < count; ++at) {
    if (batches.empty() || batches.back().is_full()) batches.emplace_back(type.fields());
    type.append(static_cast<const char*>(rows) + at * row_size, batches.back());
  }
  table_ = std::make_shared<TypedTable>(type, std::move(batches));
}

void MemoryAsset::to_arrow(ArrowArrayStream* out) const { core::export_arrow(table_->read(), out); }

void MemoryAsset::each_batch(const std::function<void(const Batch&)>& visit) const {
  const auto rows = table_->read();
  while (const auto batch = rows->next()) visit(*batch);
}

MemoryAsset arrow_source(std::function<void(ArrowArrayStream*)> open) {
  return MemoryAsset(std::make_shared<ArrowTable>(std::move(open)));
}

}  // namespace pactline
