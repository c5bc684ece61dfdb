// What a run tells of itself: progress, statistics and the profile.
#pragma once

#include <mutex>
#include <string>

#include "cli/progress.hpp"
#include "net/book.hpp"
#include "warpfold/net_settings.hpp"

namespace warpfold::cli {

/// A status line that keeps clear of what the program writes to the terminal. Thread-safe.
class RunProgress {
 public:
  /// The settings and the streams then refer to this object.
  void attach(net::Settings& settings, net::Streams& streams);
  void clear();

 private:
  void draw(const net::Progress& progress);

  std::mutex mutex_;
  StatusLine line_;
  bool is_mid_line_ = false;
};

/// A line of "name: value" for each figure.
std::string statistics_text(const net::Statistics& statistics, double load_seconds);

/// The three lines that HVM2 prints after a result.
std::string hvm_statistics_text(const net::Statistics& statistics);

/// A table with a row for each label that was at work, the slowest first.
std::string profile_text(const net::Statistics& statistics, const net::Book& book, bool is_bend);

}  // namespace warpfold::cli
