/// What must happen inside the Python process: rows to and from Arrow, and the query builder.

#include "module.hpp"

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/value.hpp"
#include "pactline/core/version.hpp"

namespace pactline::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const core::Error& error) {
    const auto& first = error.diagnostics.front();
    PyErr_SetString(PyExc_ValueError, (first.message + ": " + first.hint).c_str());
  } catch (const core::ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

}  // namespace
}  // namespace pactline::python

NB_MODULE(_native, module) {
  nanobind::register_exception_translator(pactline::python::translate);
  nanobind::set_leak_warnings(false);  // Users' classes keep queries until the very end.
  module.attr("version") = pactline::core::header_version;
  pactline::python::add_rows(module);
  pactline::python::add_builder(module);
}
