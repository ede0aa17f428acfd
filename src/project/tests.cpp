#include "project/tests.hpp"

#include "pactline/core/format.hpp"
#include "project/reading.hpp"

namespace pactline::core {
namespace {

TestRows read_rows(const std::string& name, const Span& span, const yaml::Node& list) {
  TestRows written{name, span};
  for (const auto* row : yaml::as_list(list))
    written.rows.push_back(map_to_vector(yaml::as_map(*row), yaml::as_argument));
  return written;
}

}  // namespace

UnitTest read_test(const yaml::Entry& entry) {
  UnitTest test{entry.key, entry.key_span};
  yaml::Section section(*entry.value, fmt("test `{}`", entry.key), entry.key_span,
                        {"transformation", "node", "given", "parameters", "expect", "violates",
                         "ordered", "description"});
  const auto need_one_of = [&](const char* first, const char* second) {
    if ((section.find(first) == nullptr) != (section.find(second) == nullptr) ||
        section.mistakes().first_error() != nullptr)
      return;
    section.mistakes().error(
        code::missing_key, entry.key_span,
        fmt("test `{}` needs exactly one of `{}` and `{}`", entry.key, first, second),
        "`pactline help unit-tests` has examples");
  };
  need_one_of("transformation", "node");
  need_one_of("expect", "violates");
  test.is_of_node = section.find("node") != nullptr;
  section.optional(test.is_of_node ? "node" : "transformation",
                   [&](const auto& node) { test.subject = yaml::as_reference(node); });
  section.each("given", [&](const yaml::Entry& rows) {
    test.given.push_back(read_rows(rows.key, rows.key_span, *rows.value));
  });
  section.each("parameters", [&](const yaml::Entry& given) {
    test.arguments.push_back(yaml::as_argument(given));
  });
  section.optional("expect", [&](const yaml::Node& node) {
    if (node.entries.empty()) test.expected.push_back(read_rows("", test.subject.span, node));
    for (const auto& output : node.entries)
      test.expected.push_back(read_rows(output.key, output.key_span, *output.value));
  });
  section.optional("violates",
                   [&](const auto& node) { test.violation = yaml::as_reference(node); });
  section.optional("ordered", [&](const auto& node) { test.ordered = yaml::as_boolean(node); });
  section.finish();
  return test;
}

}  // namespace pactline::core
