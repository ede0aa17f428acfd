#pragma once

#include "pactline/core/rows.hpp"

namespace pactline::core {

using Batches = std::vector<Batch>;

/// Reads batches that are in memory, and keeps them alive.
class BatchStream final : public RowStream {
 public:
  BatchStream(Fields fields, std::shared_ptr<const Batches> batches)
      : fields_(std::move(fields)), batches_(std::move(batches)) {}

  [[nodiscard]] const Fields& fields() const override { return fields_; }
  std::optional<Batch> next() override {
    return done_ < batches_->size() ? std::optional((*batches_)[done_++]) : std::nullopt;
  }

 private:
  Fields fields_;
  std::shared_ptr<const Batches> batches_;
  std::size_t done_ = 0;
};

}  // namespace pactline::core
