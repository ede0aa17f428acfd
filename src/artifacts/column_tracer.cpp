#include "artifacts/column_tracer.hpp"

#include <map>

#include "base/overloaded.hpp"
#include "ir/catalog.hpp"

namespace pactline::core {
namespace {

void add_sources(ColumnInputs& all, const ColumnInputs& more, Link link = Link::identity) {
  for (const auto& source : more) all.insert({source.place, chain(source.link, link)});
}

class Tracer {
 public:
  explicit Tracer(const PlaceFinder& place_of) : place_of_(place_of) {}

  // A recursive query feeds its columns back, so each pass may take them one round further.
  TracedQuery trace(const ir::RelPtr& query) {
    const bool is_recursive = ir::has_any_of<ir::Recursive>(query);
    for (bool again = true; again; again = is_recursive && has_grown_) {
      has_grown_ = false;
      visited_.clear();
      visit(*query);
    }
    return {map_to_vector(query->columns,
                          [&](const ir::Column& column) { return sources_[column.id]; }),
            influences_};
  }

 private:
  void assign(ir::ColumnId column, const ColumnInputs& more) {
    auto& known = sources_[column];
    for (const auto& source : more) has_grown_ |= known.insert(source).second;
  }

  void copy(const ir::Columns& to, const ir::Columns& from) {
    for (std::size_t at = 0; at < to.size(); ++at)
      assign(to[at].id, ColumnInputs(sources_[from[at].id]));
  }

  void compute(std::span<const ir::Column> columns, const ir::Exprs& exprs) {
    for (std::size_t at = 0; at < exprs.size(); ++at)
      assign(columns[at].id, sources_of(*exprs[at]));
  }

  void influence(const ir::Exprs& exprs, Link link) {
    for (const auto& expr : exprs) add_sources(influences_, sources_of(*expr), link);
  }

  void visit(const ir::Rel& rel) {
    if (!visited_.insert(&rel).second) return;
    if (const auto* recursive = std::get_if<ir::Recursive>(&rel.node))
      rounds_[recursive->token] = &rel.columns;
    for (const auto& input : ir::inputs_of(rel)) visit(*input);
    const std::span columns = rel.columns;
    const auto copy_inputs = [&] {
      for (const auto& input : ir::inputs_of(rel)) copy(rel.columns, input->columns);
    };
    match(
        rel.node,
        [&](const ir::Input& input) {
          for (std::size_t at = 0; at < columns.size(); ++at)
            assign(columns[at].id, {{place_of_(input.dataset, at), Link::identity}});
        },
        [&](const ir::Project& project) { compute(columns, project.exprs); },
        [&](const ir::Windowed& windowed) {
          compute(columns.last(windowed.calls.size()), windowed.calls);
        },
        [&](const ir::Aggregate& aggregate) {
          compute(columns, ir::exprs_of(rel));
          influence(aggregate.keys, Link::group_by);
        },
        [&](const ir::Expand& expand) {
          compute(columns, {expand.call, expand.call});
          influence({expand.call}, Link::join);
        },
        [&](const ir::Filter&) { influence(ir::exprs_of(rel), Link::filter); },
        [&](const ir::Join&) { influence(ir::exprs_of(rel), Link::join); },
        [&](const ir::Sort&) { influence(ir::exprs_of(rel), Link::sort); },
        [&](const ir::Limit&) { influence(ir::exprs_of(rel), Link::filter); },
        [&](const ir::Named&) { copy_inputs(); }, [&](const ir::UnionAll&) { copy_inputs(); },
        [&](const ir::Recursive&) { copy_inputs(); },
        [&](const ir::LastRound& round) { copy(rel.columns, *rounds_.at(round.token)); },
        [](const ir::Scan&) {}, [](const ir::OneRow&) {});
  }

  ColumnInputs sources_of(const ir::Expr& expr) {
    ColumnInputs found;
    match(
        expr.node, [&](const ir::ColumnRef& column) { found = sources_[column.id]; },
        [](const ir::Literal&) {}, [](const ir::Parameter&) {},
        [&](const ir::Call& call) { found = sources_of(call, expr); },
        [&](const ir::Case& choice) {
          for (const auto& [condition, result] : choice.branches) {
            add_sources(found, sources_of(*condition), Link::conditional);
            add_sources(found, sources_of(*result), Link::transformation);
          }
          add_sources(found, sources_of(*choice.otherwise), Link::transformation);
        },
        [&](const ir::Subquery& subquery) { found = sources_of(subquery); });
    return found;
  }

  ColumnInputs sources_of(const ir::Call& call, const ir::Expr& expr) {
    const auto role = ir::catalog().at(call.function).role;
    const bool keeps_value =
        call.function == ir::Fn::cast && always_fits(call.args.front()->type, expr.type);
    const auto link = role == ir::Role::aggregate || role == ir::Role::ordered_set
                          ? Link::aggregation
                      : keeps_value ? Link::identity
                                    : Link::transformation;
    ColumnInputs found;
    for (const auto& argument : call.args) add_sources(found, sources_of(*argument), link);
    if (call.filter) add_sources(found, sources_of(*call.filter), Link::conditional);
    for (const auto& key : call.order)
      add_sources(found, sources_of(*key.expr), role == ir::Role::ordered_set ? link : Link::sort);
    if (!call.window) return found;
    for (const auto& key : call.window->partition)
      add_sources(found, sources_of(*key), Link::window);
    for (const auto& key : call.window->order)
      add_sources(found, sources_of(*key.expr), Link::window);
    return found;
  }

  ColumnInputs sources_of(const ir::Subquery& subquery) {
    ColumnInputs found;
    if (!subquery.function.empty()) {
      for (const auto& argument : subquery.arguments)
        add_sources(found, sources_of(*argument), Link::transformation);
      return found;
    }
    for (std::size_t at = 0; at < subquery.parameters.size(); ++at)
      assign(subquery.parameters[at], sources_of(*subquery.arguments[at]));
    // What picks the rows of a subquery bears on its value, and not on the rows around it.
    auto outer = std::exchange(influences_, {});
    auto visited = std::exchange(visited_, {});
    visit(*subquery.query);
    add_sources(found, std::exchange(influences_, std::move(outer)));
    visited_ = std::move(visited);
    if (subquery.sought) add_sources(found, sources_of(*subquery.sought), Link::transformation);
    if (subquery.use != ir::Subquery::Use::exists)
      add_sources(found, sources_[subquery.query->columns.front().id],
                  subquery.sought ? Link::transformation : Link::identity);
    return found;
  }

  const PlaceFinder& place_of_;
  std::map<ir::ColumnId, ColumnInputs> sources_;
  std::map<ir::ColumnId, const ir::Columns*> rounds_;
  std::set<const ir::Rel*> visited_;
  ColumnInputs influences_;
  bool has_grown_ = false;
};

}  // namespace

TracedQuery trace_columns(const ir::RelPtr& query, const PlaceFinder& place_of) {
  return Tracer(place_of).trace(query);
}

}  // namespace pactline::core
