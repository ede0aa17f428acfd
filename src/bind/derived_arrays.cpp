#include "bind/derived.hpp"
#include "ir/build.hpp"
#include "ir/rel.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Fn;

void require_array(Use& use, std::size_t count, std::size_t array = 0) {
  use.check().require_count(count, count);
  if (use.kind(array) != Kind::array) use.check().refuse(array, "an array");
}

/// A quoted value takes the type of the array's elements.
ExprPtr as_element_of(const ExprPtr& array, const ExprPtr& value) {
  return value->type.kind == Kind::unknown ? ir::cast(value, array->type.element()) : value;
}

/// An array of one argument alone, for use with the other.
ExprPtr as_singleton(Use& use, std::size_t array, std::size_t element) {
  require_array(use, 2, array);
  return use.call(Fn::array_of, {as_element_of(use.args[array], use.args[element])});
}

ExprPtr array_length(Use& use) {
  use.check().require_count(2, 2);
  if (std::get<std::int64_t>(use.check().require_literal(1, Kind::integer)) != 1)
    use.check().refuse(1, "1, as arrays have one dimension");
  return use.call(Fn::nullif, {use.call(Fn::cardinality, {use.args[0]}), ir::integer(0)});
}

/// Takes the first argument apart in a subquery, and puts an array together again.
class Rebuild {
 public:
  explicit Rebuild(const Use& use)
      : use_(use),
        parameters_(map_to_vector(
            use.args, [](const ExprPtr& arg) { return ir::new_column("", arg->type, true); })),
        rows_(ir::expand(use.call(Fn::unnest, {argument(0)}), "element")) {}

  [[nodiscard]] ExprPtr element() const { return ir::ref(rows_->columns.front()); }
  [[nodiscard]] ExprPtr position() const { return ir::ref(rows_->columns.back()); }
  [[nodiscard]] ExprPtr argument(std::size_t at) const {
    return ir::ref(parameters_[at], use_.args[at]->span);
  }

  /// `value` for each element for which `keep` is true. It is null if one of the first `strict`
  /// arguments is.
  [[nodiscard]] ExprPtr collect(const ExprPtr& value, const ExprPtr& keep,
                                std::size_t strict = 1) const {
    const auto list =
        ir::call({.function = Fn::array_agg, .args = {value}, .order = {{position()}}}, use_.span);
    const auto lists = ir::aggregate(ir::filter(rows_, keep), {}, {{"array", list}});
    ir::Exprs present;
    for (std::size_t at = 0; at < strict; ++at)
      present.push_back(use_.call(Fn::is_not_null, {argument(at)}));
    const auto found = use_.call(Fn::coalesce, {ir::ref(lists->columns.front()),
                                                ir::literal(std::string("[]"), list->type)});
    const auto result =
        ir::project(lists, {{"array", ir::case_when({{ir::all_of(present), found}}, nullptr)}});
    const ir::Subquery subquery{ir::Subquery::Use::value,
                                result,
                                map_to_vector(parameters_, &ir::Column::id),
                                use_.args,
                                nullptr,
                                use_.name};
    return ir::make_expr(subquery, list->type, true, use_.span);
  }

 private:
  const Use& use_;
  ir::Columns parameters_;
  ir::RelPtr rows_;
};

ExprPtr array_remove(Use& use) {
  require_array(use, 2);
  use.args[1] = as_element_of(use.args[0], use.args[1]);
  const Rebuild array(use);
  return array.collect(array.element(),
                       use.call(Fn::distinct, {array.element(), array.argument(1)}));
}

ExprPtr array_replace(Use& use) {
  require_array(use, 3);
  for (auto& arg : std::span(use.args).subspan(1)) arg = as_element_of(use.args[0], arg);
  const Rebuild array(use);
  const auto matches = use.call(Fn::not_distinct, {array.element(), array.argument(1)});
  return array.collect(ir::case_when({{matches, array.argument(2)}}, array.element()),
                       ir::boolean(true));
}

/// With a third argument, that stands for each null.
ExprPtr array_to_string(Use& use) {
  use.check().require_count(2, 3);
  if (use.kind(0) != Kind::array) use.check().refuse(0, "an array");
  if (use.args.size() == 2 && ir::joins_as_text(use.args[0]->type.element_kind))
    return use.call(Fn::array_to_string, use.args);
  if (use.args.size() == 2) use.args.push_back(ir::null_of(Kind::string));
  for (const std::size_t at : {1, 2}) use.check().require(at, Kind::string);
  const Rebuild array(use);
  const auto element = array.element();
  const auto placed = ir::make_expr(element->node, element->type, element->nullable, use.span);
  const auto text = use.call(Fn::coalesce, {as_concatenated(placed), array.argument(2)});
  return use.call(Fn::array_to_string, {array.collect(text, ir::boolean(true)), use.args[1]});
}

}  // namespace

ExprPtr array_at(const ExprPtr& array, ExprPtr index, const Span& span) {
  ir::call(Fn::array_element, {array, index}, span);  // Checks the types as they were written.
  // Some engines count a negative index from the end, and some refuse a huge one.
  const auto* written = std::get_if<std::int64_t>(ir::as_literal(*index));
  if (written == nullptr || *written < 1 || *written > largest_index) {
    const auto is_usable = ir::all_of({ir::call(Fn::greater, {index, ir::integer(0)}),
                                       ir::call(Fn::less, {index, ir::integer(largest_index)})});
    index = ir::case_when({{is_usable, index}}, nullptr);
  }
  return ir::call(Fn::array_element, {array, index}, span);
}

ExprPtr array_slice(const ExprPtr& array, const ExprPtr& first, const ExprPtr& last,
                    const Span& span) {
  Use use{"a slice", {array, first, last}, span};
  require_array(use, 3);
  use.check().require(1, Kind::integer);
  use.check().require(2, Kind::integer);
  const Rebuild rebuilt(use);
  const auto is_within =
      ir::all_of({use.call(Fn::greater_or_equal, {rebuilt.position(), rebuilt.argument(1)}),
                  use.call(Fn::less_or_equal, {rebuilt.position(), rebuilt.argument(2)})});
  return rebuilt.collect(rebuilt.element(), is_within, 3);
}

ExprPtr cast_elements(const ExprPtr& array, const Type& element, const Span& span) {
  const Use use{"a cast", {array}, span};
  const Rebuild rebuilt(use);
  return rebuilt.collect(ir::cast(rebuilt.element(), element, span), ir::boolean(true));
}

void add_derived_arrays(DerivedFunctions& all) {
  all["array_length"] = all["array_upper"] = {array_length};
  all["array_remove"] = {array_remove};
  all["array_replace"] = {array_replace};
  all["array_to_string"] = {array_to_string};
  all["array_append"] = {[](Use& use) {
    const auto last = as_singleton(use, 0, 1);
    return use.call(Fn::array_concat, {use.args[0], last});
  }};
  all["array_prepend"] = {[](Use& use) {
    const auto first = as_singleton(use, 1, 0);
    return use.call(Fn::array_concat, {first, use.args[1]});
  }};
  all["array_position"] = {[](Use& use) {
    const auto sought = as_singleton(use, 0, 1);
    return use.call(Fn::array_position, {use.args[0], sought});
  }};
  all["string_to_table"] = {
      [](Use& use) { return use.call(Fn::unnest, {use.call(Fn::string_to_array, use.args)}); }};
}

}  // namespace pactline::core
