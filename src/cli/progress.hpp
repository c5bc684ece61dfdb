// Progress on standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpfold::cli {

/// Draws nothing unless standard error is a terminal, and leaves nothing behind.
class StatusLine {
 public:
  StatusLine();
  ~StatusLine() { clear(); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  bool is_visible() const { return visible_; }
  void draw(std::string line);
  void clear();

 private:
  std::size_t drawn_columns_ = 0;
  bool visible_;
};

/// A bar on a status line.
class Progress {
 public:
  Progress(std::string_view label, std::int64_t total_bytes);

  void advance(std::int64_t bytes);

 private:
  std::string label_;
  std::int64_t total_bytes_;
  std::int64_t done_bytes_ = 0;
  int drawn_percent_ = -1;
  StatusLine line_;
};

}  // namespace warpfold::cli
