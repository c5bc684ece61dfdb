// A progress bar on standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpfold::cli {

/// Draws nothing unless standard error is a terminal, and leaves nothing behind.
class Progress {
 public:
  Progress(std::string_view label, std::int64_t total_bytes);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance(std::int64_t bytes);

 private:
  std::string label_;
  std::int64_t total_bytes_;
  std::int64_t done_bytes_ = 0;
  int drawn_percent_ = -1;
  std::size_t drawn_columns_ = 0;
  bool visible_;
};

}  // namespace warpfold::cli
