#include "display/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/unicode.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Stream::Stream(std::FILE* file)
    : file_(file),
      is_terminal_(isatty(fileno(file)) != 0 && variable("TERM") != "dumb"),
      has_colour_(is_terminal_ && variable("NO_COLOR").empty()) {}

std::size_t Stream::width() const {
  winsize size{};
  return ioctl(fileno(file_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string Stream::paint(Style style, std::string_view text) const {
  constexpr std::array codes{"1", "2", "1;31", "1;32", "1;33", "1;34"};
  return has_colour_ ? fmt("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text)
                     : std::string(text);
}

void Stream::write(std::string_view text) const {
  if (text_ != nullptr) {
    *text_ += text;
  } else {
    std::fwrite(text.data(), 1, text.size(), file_);
  }
}
void Stream::line(std::string_view text) const { write(std::string(text) + "\n"); }

void Table::measure(const Names& cells) {
  for (std::size_t at = 0; at < cells.size(); ++at)
    widths_[at] = std::max(widths_[at], display_width(printable(cells[at])));
}

std::string Table::format(const Names& cells) const {
  std::string text;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (widths_[at] == 0 && cells[at].empty()) continue;
    const auto cell = printable(cells[at]);
    const std::string padding(widths_[at] - std::min(widths_[at], display_width(cell)), ' ');
    text += (alignments_[at] == 'r' ? padding + cell : cell + padding) + "  ";
  }
  return text.erase(text.find_last_not_of(' ') + 1);
}

Names Table::lay_out(const std::vector<Names>& rows) {
  for (const auto& row : rows) measure(row);
  return map_to_vector(rows, [&](const Names& row) { return format(row); });
}

}  // namespace pactline::core
