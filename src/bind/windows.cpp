#include "bind/query_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Frame;

// The bits of a WindowDef's `frame_options`, from PostgreSQL's parsenodes.h. Each bit for the start
// of a frame is followed by the one for its end.
constexpr int is_written = 0x1;
constexpr int in_rows = 0x4;
constexpr int in_groups = 0x8;
constexpr int starts_unbounded_preceding = 0x20;
constexpr int starts_unbounded_following = 0x80;
constexpr int starts_preceding = 0x800;
constexpr int starts_following = 0x2000;
constexpr int excludes_current_row = 0x8000;
constexpr int excludes_group = 0x10000;
constexpr int excludes_ties = 0x20000;

Frame::Edge edge_of(int options) {
  if ((options & starts_unbounded_preceding) != 0) return Frame::Edge::unbounded_preceding;
  if ((options & starts_unbounded_following) != 0) return Frame::Edge::unbounded_following;
  if ((options & starts_preceding) != 0) return Frame::Edge::preceding;
  return (options & starts_following) != 0 ? Frame::Edge::following : Frame::Edge::current_row;
}

Frame frame_of(int options) {
  using enum Frame::Exclusion;
  const auto has = [&](int bit) { return (options & bit) != 0; };
  return {has(in_rows)     ? Frame::Unit::rows
          : has(in_groups) ? Frame::Unit::groups
                           : Frame::Unit::range,
          edge_of(options), edge_of(options >> 1),
          has(excludes_current_row) ? current_row
          : has(excludes_group)     ? group
          : has(excludes_ties)      ? ties
                                    : none};
}

bool is_negative(const Value& offset) {
  if (const auto* interval = std::get_if<Interval>(&offset))
    return interval->months < 0 || interval->days < 0 || interval->micros < 0;
  return to_text(view(offset), Kind::integer).starts_with('-');
}

/// Checks a frame's offset, and brings it and the value that it applies to into line.
ExprPtr fit_offset(const ExprPtr& written, ExprPtr& ordered, const Span& span) {
  ir::Exprs offset{written};
  ir::Arguments args{offset, "a frame", span};
  const Kind kind = ordered->type.kind;
  if (kind == Kind::decimal && is_exact_number(args.kind(0))) {
    offset.push_back(ordered);
    const Type common = args.unify();
    ordered = ir::cast(offset.back(), Type::decimal(max_precision, common.scale));
  } else if (is_point_in_time(kind)) {
    args.require(0, Kind::interval);
    ordered = ir::cast(ordered, Kind::timestamp);
  } else if (kind == Kind::integer || kind == Kind::floating) {
    args.require(0, kind);
  } else {
    fail(code::type_mismatch, span,
         "RANGE takes a number as the offset of a number, and an interval as that of a time",
         "change the offset, or use ROWS");
  }
  const auto* value = ir::as_literal(*offset.front());
  if (value == nullptr || is_null(*value) || is_negative(*value))
    args.refuse(0, "a literal that is not negative");
  return offset.front();
}

}  // namespace

ir::Window ExpressionBinder::bind_window(const PgQuery__WindowDef& written) {
  const auto span = tree_.span(written.location);
  // `OVER w` is that window as it is, and `OVER (w …)` adds to it.
  const auto* own = *written.name != '\0' && !query_.defines(written)
                        ? &query_.window_named(written.name, span)
                        : &written;
  ir::Window window;
  if (*own->refname != '\0') {
    const auto& base = query_.window_named(own->refname, span, own);
    window = bind_window(base);
    if (own->n_partition_clause > 0 || (own->n_order_clause > 0 && !window.order.empty()) ||
        (base.frame_options & is_written) != 0) {
      fail(
          code::sql_syntax, span,
          fmt("this can only add clauses to the window `{}`, and cannot replace any", own->refname),
          "write the window in full");
    }
  }
  window.partition.append_range(
      map_to_vector(bind_all({own->partition_clause, own->n_partition_clause}), ir::settle));
  window.order.append_range(bind_sort_keys({own->order_clause, own->n_order_clause}));
  for (const auto& expr : window.partition) {
    ir::require_comparable(*expr, "grouped");
    refuse_windows(expr, "a window");
  }
  for (const auto& key : window.order) refuse_windows(key.expr, "a window");
  if ((own->frame_options & is_written) != 0) bind_frame(*own, window);
  return window;
}

void ExpressionBinder::bind_frame(const PgQuery__WindowDef& written, ir::Window& window) {
  const auto span = tree_.span(written.location);
  window.frame = frame_of(written.frame_options);
  const bool by_value = window.frame.unit == Frame::Unit::range &&
                        (written.start_offset != nullptr || written.end_offset != nullptr);
  if (by_value ? window.order.size() != 1
               : window.frame.unit == Frame::Unit::groups && window.order.empty()) {
    fail(code::sql_syntax, span,
         "this frame needs an ORDER BY, and RANGE with an offset needs it to have one value",
         "add or change it");
  }
  for (auto [node, offset] : {std::pair{written.start_offset, &window.start_offset},
                              {written.end_offset, &window.end_offset}}) {
    if (node == nullptr) continue;
    auto counted_rows = ir::integer(0);
    *offset = fit_offset(bind(*node), by_value ? window.order.front().expr : counted_rows, span);
  }
}

}  // namespace pactline::core
