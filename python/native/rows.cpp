#include "api/batch_stream.hpp"
#include "arrow/arrow.hpp"
#include "base/overloaded.hpp"
#include "module.hpp"
#include "pactline/core/text.hpp"
#include "types/packing.hpp"

namespace pactline::python {
namespace {

using namespace core;

constexpr auto capsule_name = "arrow_array_stream";

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

void add_elements(std::string_view packed, ColumnValues& elements) {
  const auto own = unpack_column(packed);
  for (std::size_t at = 0; at < own.size(); ++at) elements.append(own[at]);
}

void add_objects(const ColumnValues& column, nb::list& objects);

nb::object bytes_as(std::string_view bytes, Kind kind) {
  if (kind == Kind::binary) return bytes_of(bytes);
  if (kind != Kind::array) return nb::cast(bytes);
  nb::list elements;
  add_objects(unpack_column(bytes), elements);
  return elements;
}

void add_objects(const ColumnValues& column, nb::list& objects) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    objects.append(match(
        column[row], [](Null) -> nb::object { return nb::none(); },
        [&](std::string_view bytes) { return bytes_as(bytes, column.type().kind); },
        [](core::Decimal number) { return nb::cast(to_string(number)); },
        [](Interval time) -> nb::object {
          return nb::make_tuple(time.months, time.days, time.micros);
        },
        [](auto plain) { return nb::cast(plain); }));
  }
}

/// Rows that came from the core.
class Rows {
 public:
  void add(const nb::bytes& packed) {
    auto [fields, batch] = unpack_rows(view_of(packed));
    fields_ = std::move(fields);
    if (batch.size() > 0) batches_->push_back(std::move(batch));
  }

  [[nodiscard]] Names names() const { return names_of(fields_); }
  [[nodiscard]] Names types() const {
    return map_to_vector(fields_, [](const Field& field) { return to_string(field.type); });
  }

  [[nodiscard]] std::size_t size() const {
    std::size_t rows = 0;
    for (const auto& batch : *batches_) rows += batch.size();
    return rows;
  }

  [[nodiscard]] std::size_t batch_count() const { return batches_->size(); }

  [[nodiscard]] std::vector<nb::list> columns(std::size_t batch) const {
    return map_to_vector(batches_->at(batch).columns, [](const ColumnValues& column) {
      nb::list objects;
      add_objects(column, objects);
      return objects;
    });
  }

  [[nodiscard]] nb::capsule to_arrow() const {
    auto stream = std::make_unique<ArrowArrayStream>();
    export_arrow(std::make_shared<BatchStream>(fields_, batches_), stream.get(),
                 {add_elements, true});
    return {stream.release(), capsule_name, [](void* pointer) noexcept {
              const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(pointer));
              if (own->release != nullptr) own->release(own.get());
            }};
  }

 private:
  Fields fields_;
  std::shared_ptr<Batches> batches_ = std::make_shared<Batches>();
};

/// Packs an Arrow stream. The first piece has its columns, and no rows.
class ArrowPacker {
 public:
  explicit ArrowPacker(const nb::capsule& capsule)
      : rows_(import_arrow(static_cast<ArrowArrayStream*>(capsule.data(capsule_name)))) {}

  nb::bytes next() {
    std::string packed;
    {
      const nb::gil_scoped_release others_may_run;
      const auto batch = std::exchange(has_begun_, true) ? rows_->next() : Batch(rows_->fields());
      if (batch) packed = pack_rows(rows_->fields(), *batch);
    }
    if (packed.empty()) throw nb::stop_iteration();
    return bytes_of(packed);
  }

 private:
  std::shared_ptr<RowStream> rows_;
  bool has_begun_ = false;
};

// The columns have no type, so the core reads each text as the contract says.
nb::bytes pack_texts(const Names& names, const std::vector<nb::list>& columns) {
  const auto fields = map_to_vector(names, [](const std::string& name) { return Field{name}; });
  Batch batch(fields);
  for (std::size_t at = 0; at < fields.size(); ++at) {
    for (const auto text : columns.at(at))
      batch.columns[at].append(text.is_none() ? Cell() : view_of(nb::cast<nb::bytes>(text)));
  }
  return bytes_of(pack_rows(fields, batch));
}

}  // namespace

void add_rows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def(nb::init())
      .def("add", &Rows::add)
      .def_prop_ro("names", &Rows::names)
      .def_prop_ro("types", &Rows::types)
      .def_prop_ro("batch_count", &Rows::batch_count)
      .def("__len__", &Rows::size)
      .def("columns", &Rows::columns)
      .def("to_arrow", &Rows::to_arrow);
  nb::class_<ArrowPacker>(module, "ArrowPacker")
      .def(nb::init<const nb::capsule&>())
      .def("__iter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__next__", &ArrowPacker::next);
  module.def("pack_texts", pack_texts);
}

}  // namespace pactline::python
