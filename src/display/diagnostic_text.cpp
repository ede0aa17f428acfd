#include "display/diagnostic_text.hpp"

#include <algorithm>

#include "base/unicode.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/secrets.hpp"

namespace pactline::core {
namespace {

constexpr std::size_t context_bytes = 80;
constexpr std::size_t most_samples = 12;

void print_source(const Span& span, Style style, const Stream& stream) {
  const auto position = position_of(span);
  const auto number = std::to_string(position.line);
  const std::string margin(number.size(), ' ');
  const auto [text, underline] = excerpt_of(span);
  const auto& [name, source, given_at] = *span.file;
  stream.line(
      fmt(" {}{} {}:{}", margin, stream.paint(Style::blue, "-->"), printable(name),
          given_at > 0 ? std::to_string(given_at) : fmt("{}:{}", position.line, position.column)));
  if (given_at > 0 && source.empty()) return;
  stream.line(fmt(" {} {}", stream.paint(Style::blue, number + " |"), text));
  stream.line(
      fmt(" {} {}", stream.paint(Style::blue, margin + " |"), stream.paint(style, underline)));
}

void print_samples(const Diagnostic& diagnostic, const Stream& stream) {
  const auto shown =
      std::span(diagnostic.samples).first(std::min(diagnostic.samples.size(), most_samples));
  const auto rows = map_to_vector(shown, [](const Sample& sample) {
    const auto place = sample.line > 0 ? fmt("{}:{}", sample.file, sample.line) : sample.key;
    return Names{place, sample.values == place ? "" : sample.values, sample.problem};
  });
  for (const auto& line : Table("lll").lay_out(rows)) stream.line("  " + line);
  if (shown.size() < diagnostic.samples.size())
    stream.line(fmt("  … and {} more, which `--format json` lists",
                    with_commas(std::ssize(diagnostic.samples) - std::ssize(shown))));
  const auto counts = map_to_vector(diagnostic.rules, [](const RuleCount& count) {
    return printable(count.rule) + (count.rows > 0 ? " (" + counted(count.rows, "row") + ")" : "");
  });
  if (!counts.empty())
    stream.line(fmt("  {} {}", stream.paint(Style::bold, counts.size() == 1 ? "rule:" : "rules:"),
                    join(counts, ", ")));
}

}  // namespace

Excerpt excerpt_of(const Span& span) {
  const auto position = position_of(span);
  const auto line =
      replace_all(mask_passwords(position.line_text,
                                 std::string_view(span.file->text).substr(0, position.line_begin)),
                  "\t", " ");
  const auto boundary = [&](std::size_t at) {
    at = std::min(at, line.size());
    while (at < line.size() && !starts_code_point(line[at])) ++at;
    return at;
  };
  const auto begin = boundary(span.begin - position.line_begin);
  const auto end =
      boundary(std::clamp(span.end - position.line_begin, begin, begin + context_bytes));
  const auto first = boundary(begin - std::min(begin, context_bytes));
  const auto last = boundary(end + context_bytes);
  const auto before = (first > 0 ? "…" : "") + printable(line.substr(first, begin - first));
  const auto marked = printable(line.substr(begin, end - begin));
  return {
      before + marked + printable(line.substr(end, last - end)) + (last < line.size() ? "…" : ""),
      std::string(display_width(before), ' ') +
          std::string(std::max<std::size_t>(display_width(marked), 1), '^')};
}

void print_diagnostic(const Diagnostic& diagnostic, const Stream& stream) {
  const auto style = diagnostic.severity == Severity::error     ? Style::red
                     : diagnostic.severity == Severity::warning ? Style::yellow
                                                                : Style::blue;
  const auto label = fmt("{}[{}]", to_string(diagnostic.severity), diagnostic.code.id);
  stream.line(stream.paint(style, label) +
              stream.paint(Style::bold, ": " + printable(diagnostic.message)));
  if (diagnostic.span.file) print_source(diagnostic.span, style, stream);
  if (diagnostic.data_line > 0)
    stream.line(fmt("  {} {}:{}", stream.paint(Style::blue, "-->"), printable(diagnostic.data_file),
                    diagnostic.data_line));
  print_samples(diagnostic, stream);
  for (const auto& detail : diagnostic.details) stream.line("  " + printable(detail));
  if (!diagnostic.backend_code.empty())
    stream.line(fmt("  {} {} {}", stream.paint(Style::bold, "from:"), diagnostic.dialect,
                    diagnostic.backend_code));
  if (!diagnostic.hint.empty())
    stream.line(fmt("  {} {}", stream.paint(Style::bold, "help:"), printable(diagnostic.hint)));
}

}  // namespace pactline::core
