#include "pactline/native.hpp"

#include "api/arrow.hpp"

namespace pactline::detail {

void export_rows(std::shared_ptr<core::RowStream> rows, ArrowArrayStream* out) {
  core::export_arrow(std::move(rows), out);
}

RowBuffer::RowBuffer(core::RowSink& sink, const RowType& type)
    : sink_(sink), type_(type), fields_(type.fields()), batch_(fields_) {}

RowBuffer::~RowBuffer() = default;

void RowBuffer::add(const void* row) {
  type_.append(row, batch_);
  if (batch_.is_full()) flush();
}

void RowBuffer::add(ArrowArrayStream* stream) {
  const auto rows = core::import_arrow(stream);
  flush();
  sink_.write(rows->fields(),
              core::Batch(rows->fields()));  // Even a stream with no row must have the columns.
  while (auto batch = rows->next()) sink_.write(rows->fields(), std::move(*batch));
}

void RowBuffer::flush() { sink_.write(fields_, std::exchange(batch_, core::Batch(fields_))); }

}  // namespace pactline::detail
