#include <algorithm>

#include "module.hpp"
#include "pactline/sql.hpp"

namespace pactline::python {
namespace {

using sql::Expr;
using sql::Query;
using sql::Window;

core::Type type_of(std::string_view kind, int precision, int scale, bool is_array) {
  const auto& kinds = core::scalar_kinds();
  const auto found =
      std::ranges::find(kinds, kind, [](core::Kind known) { return to_string(known); });
  if (found == kinds.end()) throw nb::value_error("there is no such type");
  const auto type = *found == core::Kind::decimal ? core::Type::decimal(precision, scale) : *found;
  return is_array ? core::Type::array_of(type) : type;
}

void add_expressions(nb::module_& module) {
  nb::class_<core::Type>(module, "Type").def(nb::new_(&type_of));
  nb::class_<Expr>(module, "Expr")
      .def(nb::init<const std::optional<std::string>&, const core::Type&>())
      .def(nb::init<const Query&>())
      .def("alias", &Expr::alias)
      .def("is_null", &Expr::is_null)
      .def("is_not_null", &Expr::is_not_null)
      .def("is_distinct_from", &Expr::is_distinct_from)
      .def("in_list",
           [](const Expr& value, const std::vector<Expr>& list) { return value.in(list); })
      .def("in_query", [](const Expr& value, const Query& query) { return value.in(query); })
      .def("between", &Expr::between)
      .def("like", &Expr::like)
      .def("ilike", &Expr::ilike)
      .def("op", &Expr::op)
      .def("cast", [](const Expr& value, const core::Type& type) { return value.cast(type); })
      .def("filter", &Expr::filter)
      .def("over", &Expr::over)
      .def("desc", &Expr::desc)
      .def("nulls_first", &Expr::nulls_first)
      .def("nulls_last", &Expr::nulls_last)
      .def("negation", [](const Expr& value) { return !value; })
      .def("minus", [](const Expr& value) { return -value; });
  nb::class_<Window>(module, "Window")
      .def(nb::init())
      .def("partition_by", &Window::partition_by<Expr>)
      .def("order_by", &Window::order_by<Expr>)
      .def(
          "rows_between",
          [](const Window& window, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end) { return window.rows_between({start}, {end}); },
          nb::arg().none(), nb::arg().none());
  nb::class_<sql::Case>(module, "Case")
      .def(nb::init())
      .def("when", &sql::Case::when)
      .def("otherwise", &sql::Case::otherwise);
  module.def("column", sql::column)
      .def("parameter", sql::parameter)
      .def("null", sql::null)
      .def("exists", sql::exists)
      .def("call", sql::call_with)
      .def("count_rows", [] { return sql::count(); })
      .def("count_distinct", sql::count_distinct)
      .def("string_agg", sql::string_agg);
}

void add_queries(nb::module_& module) {
  nb::class_<sql::Source>(module, "Source")
      .def("join", &sql::Source::join)
      .def("left_join", &sql::Source::left_join)
      .def("right_join", &sql::Source::right_join)
      .def("full_join", &sql::Source::full_join)
      .def("cross_join", &sql::Source::cross_join);
  nb::class_<sql::Relation, sql::Source>(module, "Relation")
      .def("column", &sql::Relation::operator[])
      .def("all", &sql::Relation::all)
      .def("alias", &sql::Relation::alias);
  nb::class_<Query>(module, "Query")
      .def(nb::init<const std::vector<Expr>&>())
      .def("from_", &Query::from)
      .def("where", &Query::where)
      .def("having", &Query::having)
      .def("group_by", &Query::group_by<Expr>)
      .def("order_by", &Query::order_by<Expr>)
      .def("distinct", &Query::distinct)
      .def("limit", &Query::limit)
      .def("offset", &Query::offset)
      .def("union_all", &Query::union_all)
      .def("union", &Query::union_distinct)
      .def("intersect", &Query::intersect)
      .def("except_", &Query::except)
      .def("cte", &Query::cte)
      .def("recursive_cte", &Query::recursive_cte)
      .def("alias", &Query::alias)
      .def("to_sql", &Query::to_sql);
  module.def("table", sql::table);
}

}  // namespace

void add_builder(nb::module_& module) {
  add_expressions(module);
  add_queries(module);
}

}  // namespace pactline::python
