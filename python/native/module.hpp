#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

/// python/pactline/_native.pyi says what each of these adds.
namespace pactline::python {

namespace nb = nanobind;

void add_rows(nb::module_& module);
void add_builder(nb::module_& module);

}  // namespace pactline::python
