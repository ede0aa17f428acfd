#include <algorithm>
#include <cctype>

#include "bind/derived.hpp"
#include "ir/build.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "types/calendar.hpp"
#include "types/date_format.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Fn;

ExprPtr date_part(Use& use) {
  if (use.kind(1) == Kind::date) use.args[1] = ir::cast(use.args[1], Kind::timestamp);
  return ir::cast(use.call(Fn::extract, use.args), Kind::floating);
}

ExprPtr age_of(Use& use) {
  if (use.args.size() == 1) use.args.insert(use.args.begin(), ir::cast(use.now, Kind::date));
  return use.call(Fn::age, use.args);
}

/// With a zone, it truncates the local time. Below a day, the offset stays as it was.
ExprPtr date_trunc(Use& use) {
  if (use.args.size() != 3) return use.call(Fn::date_trunc, use.args);
  use.check().require(1, Kind::timestamptz);
  const auto local = use.call(Fn::at_time_zone, {use.args[2], use.args[1]});
  const auto start = use.call(Fn::date_trunc, {use.args[0], local});
  const auto unit = field_name(use.check().require_text(0));
  if (unit != "hour" && unit != "minute" && !unit.contains("second"))
    return use.call(Fn::at_time_zone, {use.args[2], start});
  return use.call(Fn::shift, {use.args[1], use.call(Fn::elapsed, {start, local})});
}

/// A period's ends may come in either order, and a null one may lie anywhere after the other.
ExprPtr overlaps(Use& use) {
  use.check().require_count(4, 4);
  const auto typed = std::ranges::find_if(use.args, [](const ExprPtr& arg) {
    return arg->type.kind != Kind::unknown && arg->type.kind != Kind::interval;
  });
  for (auto& arg : use.args) {
    if (arg->type.kind == Kind::unknown && typed != use.args.end())
      arg = ir::cast(arg, (*typed)->type);
  }
  struct Period {
    ExprPtr start, end;
  };
  const auto period = [&](const ExprPtr& one, ExprPtr other) {
    if (other->type.kind == Kind::interval) other = ir::arithmetic(Fn::add, one, other, use.span);
    const auto is_ordered = use.call(Fn::less, {one, other});
    return Period{
        use.call(Fn::least, {one, other}),
        ir::case_when({{is_ordered, other}, {use.call(Fn::negation, {is_ordered}), one}}, nullptr)};
  };
  const auto a = period(use.args[0], use.args[1]);
  const auto b = period(use.args[2], use.args[3]);
  const auto reaches_into = [&](const Period& later, const Period& first) {
    return ir::Branch{use.call(Fn::greater, {later.start, first.start}),
                      ir::any_of({use.call(Fn::less, {later.start, first.end}),
                                  use.call(Fn::less, {later.end, first.end})})};
  };
  const auto both_end = use.call(Fn::is_not_null, {use.call(Fn::equal, {a.end, b.end})});
  return ir::case_when({reaches_into(a, b), reaches_into(b, a), {both_end, ir::boolean(true)}},
                       nullptr, use.span);
}

ExprPtr to_char(Use& use) {
  return use.call(is_number(use.kind(0)) ? Fn::format_number : Fn::to_char, use.args);
}

ExprPtr interval_from(Use& use) {
  while (use.args.size() < 7) use.args.push_back(ir::integer(0));
  return use.call(Fn::make_interval, use.args);
}

/// Goes through text, whose cast refuses an hour, a minute or a second that is out of range.
ExprPtr timestamp_from(const Use& use, const ir::Exprs& parts) {
  const auto padded = [&](const ExprPtr& number) {
    auto digits = ir::cast(number, Kind::string);
    return ir::case_when({{use.call(Fn::less, {number, ir::integer(10)}),
                           use.call(Fn::append, {ir::text("0"), digits})}},
                         digits);
  };
  auto text = ir::cast(use.call(Fn::make_date, {parts[0], parts[1], parts[2]}), Kind::string);
  for (std::size_t at = 3; at < parts.size(); ++at) {
    text = use.call(Fn::append, {use.call(Fn::append, {text, ir::text(at == 3 ? " " : ":")}),
                                 padded(parts[at])});
  }
  return ir::cast(text, Kind::timestamp, use.span);
}

ExprPtr make_timestamp(Use& use) {
  use.check().require_count(6, 6);
  for (std::size_t at = 0; at < 5; ++at) use.check().require(at, Kind::integer);
  if (!is_number(use.kind(5))) use.check().refuse(5, "a number");
  use.args[5] = ir::cast(use.args[5], Type::decimal(8, 6));
  return timestamp_from(use, use.args);
}

/// The fields of `to_date(text, template)`, from the year to the second. A text that does not
/// follow the template gives empty ones, and so an error.
ir::Exprs read_fields(Use& use) {
  constexpr std::string_view month_names = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
  const Names names{"yyyy", "mm", "dd", "hh24", "mi", "ss"};
  use.check().require_count(2, 2);
  const auto parts = parse_format(use.check().require_text(1));
  if (!parts) use.check().refuse(1, "a template like 'DD/MM/YYYY'");
  std::string pattern;
  std::map<std::string, std::size_t> groups;
  for (const auto& part : *parts) {
    const auto name = fold(part.pattern);
    const bool touches_next = &part != &parts->back() && !(&part + 1)->pattern.empty();
    if (name.empty()) {
      for (const char c : fold(part.text))
        pattern += std::ispunct(static_cast<unsigned char>(c)) != 0 ? std::string{'\\', c}
                                                                    : std::string{c};
    } else if ((std::ranges::contains(names, name) || name == "mon") &&
               groups.emplace(name, groups.size() + 1).second) {
      pattern += fmt("({})", name == "mon"    ? month_names
                             : name == "yyyy" ? "[0-9]{4}"
                             : touches_next   ? "[0-9]{2}"
                                              : "[0-9]{1,2}");
    } else {
      use.check().refuse(1, "a template of YYYY, MM, Mon, DD, HH24, MI and SS, each once");
    }
  }
  if (!groups.contains("yyyy") || (groups.contains("mm") && groups.contains("mon")))
    use.check().refuse(1, "a template with YYYY and one month");
  const auto group = [&](const std::string& name) {
    return use.call(Fn::regex_replace,
                    {use.call(Fn::lower, {use.args[0]}), ir::text(fmt("^ *{} *$|^.*$", pattern)),
                     ir::text(fmt("\\{}", groups.at(name))), ir::text("")});
  };
  auto fields = map_to_vector(names, [&](const std::string& name) {
    return groups.contains(name) ? ir::cast(group(name), Kind::integer)
                                 : ir::integer(name == "mm" || name == "dd" ? 1 : 0);
  });
  if (groups.contains("mon")) {
    const auto position =
        use.call(Fn::strpos, {ir::text("???" + std::string(month_names)), group("mon")});
    fields[1] = use.call(Fn::divide, {position, ir::integer(4)});
  }
  return fields;
}

ExprPtr to_date(Use& use) {
  const auto fields = read_fields(use);
  return use.call(Fn::make_date, {fields[0], fields[1], fields[2]});
}

ExprPtr to_timestamp(Use& use) {
  if (use.args.size() != 2) return use.call(Fn::from_epoch, use.args);
  return ir::cast(timestamp_from(use, read_fields(use)), Kind::timestamptz);
}

}  // namespace

void add_derived_times(DerivedFunctions& all) {
  all["now"] = all["transaction_timestamp"] = {[](Use& use) {
    use.check().require_count(0, 0);
    return use.now;
  }};
  all["date"] = {[](Use& use) {
    use.check().require_count(1, 1);
    return ir::cast(use.args[0], Kind::date, use.span);
  }};
  all["date_part"] = {date_part};
  all["age"] = {age_of};
  all["date_trunc"] = {date_trunc};
  all["overlaps"] = {overlaps};
  all["to_char"] = {to_char};
  all["make_interval"] = {interval_from};
  all["make_timestamp"] = {make_timestamp};
  all["to_date"] = {to_date};
  all["to_timestamp"] = {to_timestamp};
}

}  // namespace pactline::core
