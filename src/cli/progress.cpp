#include "cli/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"

namespace warpfold::cli {
namespace {

constexpr int kBarColumns = 25;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

StatusLine::StatusLine() : visible_(isatty(STDERR_FILENO) != 0) {}

void StatusLine::draw(std::string line) {
  if (!visible_) return;
  // A line that wrapped could not be drawn over.
  line.resize(std::min(std::max(line.size(), drawn_columns_), terminal_columns() - 1), ' ');
  std::fprintf(stderr, "\r%s", line.c_str());
  drawn_columns_ = line.size();
}

void StatusLine::clear() {
  if (drawn_columns_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(drawn_columns_), "");
  drawn_columns_ = 0;
}

Progress::Progress(std::string_view label, std::int64_t total_bytes)
    : label_(label), total_bytes_(total_bytes) {
  advance(0);
}

void Progress::advance(std::int64_t bytes) {
  done_bytes_ += bytes;
  if (!line_.is_visible() || total_bytes_ == 0) return;
  const auto percent = static_cast<int>(100 * done_bytes_ / total_bytes_);
  if (percent == drawn_percent_) return;
  const int filled = percent * kBarColumns / 100;
  line_.draw(concat(label_, " [", std::string(filled, '#'), std::string(kBarColumns - filled, ' '),
                    "] ", percent, "% of ", format_bytes(total_bytes_)));
  drawn_percent_ = percent;
}

}  // namespace warpfold::cli
