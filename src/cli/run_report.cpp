#include "cli/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace warpfold::cli {
namespace {

constexpr double kSecondsBeforeProgress = 0.5;

double mips(std::uint64_t interactions, double seconds) {
  return seconds > 0 ? static_cast<double>(interactions) / seconds / 1e6 : 0;
}

std::string size_text(std::size_t bytes) { return format_bytes(static_cast<std::int64_t>(bytes)); }

}  // namespace

void RunProgress::attach(net::Settings& settings, net::Streams& streams) {
  if (!line_.is_visible()) return;
  settings.progress = [this](const net::Progress& progress) { draw(progress); };
  streams.before_terminal_use = [this](std::string_view text) {
    const std::lock_guard lock(mutex_);
    line_.clear();
    // What the user types ends with a line break.
    is_mid_line_ = !text.empty() && !text.ends_with('\n');
  };
}

void RunProgress::clear() {
  const std::lock_guard lock(mutex_);
  line_.clear();
}

void RunProgress::draw(const net::Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (is_mid_line_ || progress.seconds < kSecondsBeforeProgress) return;
  line_.draw(fmt::format("reducing: {:.1f} s, {} million interactions, {}", progress.seconds,
                         progress.interactions / 1'000'000, size_text(progress.memory_bytes)));
}

std::string statistics_text(const net::Statistics& statistics, double load_seconds) {
  const std::string on_gpu = statistics.gpu_seconds == 0
                                 ? ""
                                 : fmt::format("on the GPU: {:.6f} s\n", statistics.gpu_seconds);
  return fmt::format(
      "engine: {}\n{}workers: {}\nseconds: {:.6f}\n{}load time: {:.6f} s\ncompile time: {:.6f} s\n"
      "interactions: {}\nMIPS: {:.1f}\npeak memory: {}\nbusy: {:.0f}%\n",
      statistics.engine, statistics.note.empty() ? "" : "note: " + statistics.note + "\n",
      statistics.workers, statistics.seconds, on_gpu, load_seconds, statistics.compile_seconds,
      statistics.interactions, mips(statistics.interactions, statistics.seconds),
      size_text(statistics.peak_bytes), 100 * statistics.busy);
}

std::string hvm_statistics_text(const net::Statistics& statistics) {
  return fmt::format("- ITRS: {}\n- TIME: {:.2f}s\n- MIPS: {:.2f}\n", statistics.interactions,
                     statistics.seconds, mips(statistics.interactions, statistics.seconds));
}

std::string profile_text(const net::Statistics& statistics, const net::Book& book, bool is_bend) {
  using Row = std::pair<std::string, net::DefinitionProfile>;
  std::map<std::string, net::DefinitionProfile> by_label;
  double total_seconds = 0;
  for (std::size_t index = 0; index < statistics.profile.size(); ++index) {
    const net::DefinitionProfile& entry = statistics.profile[index];
    if (entry.calls == 0 && entry.seconds == 0) continue;
    const net::Definition& definition = book.definitions[index];
    const bool is_generated = is_bend && definition.name.find("__") != std::string::npos;
    net::DefinitionProfile& sum = by_label[definition.label];
    sum.calls += is_generated ? 0 : entry.calls;
    sum.seconds += entry.seconds;
    total_seconds += entry.seconds;
  }
  std::vector<Row> rows(by_label.begin(), by_label.end());
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    return std::pair(row.second.seconds, row.second.calls);
  });

  std::string text = fmt::format("{:>14}  {:>9}  {:>5}  definition\n", "calls", "seconds", "share");
  for (const auto& [label, sum] : rows) {
    text += fmt::format("{:>14}  {:>9.3f}  {:>4.0f}%  {}\n", sum.calls, sum.seconds,
                        total_seconds > 0 ? 100 * sum.seconds / total_seconds : 0, label);
  }
  return text;
}

}  // namespace warpfold::cli
