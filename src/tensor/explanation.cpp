#include <cmath>

#include "base/text.hpp"
#include "warpfold/explain.hpp"

namespace warpfold {
namespace {

std::string describe(const LaunchSummary& launch) {
  std::string text = concat(launch.kernel, ", ", launch.blocks, " x ", launch.block_threads,
                            " threads, ", format_bytes(launch.shared_bytes), " shared");
  if (launch.cluster_blocks > 1) text += concat(", clusters of ", launch.cluster_blocks);
  if (launch.resources) {
    text += concat(", ", launch.resources->registers, " registers, ",
                   std::lround(100 * launch.resources->occupancy), "% theoretical occupancy");
  }
  return text;
}

}  // namespace

std::string to_string(const Explanation& explanation) {
  std::string text = concat("problem:  ", explanation.problem, "\ndevice:   ", explanation.device,
                            "\nstrategy: ", explanation.method, "\nwhy:      ", explanation.reason);
  if (!explanation.launches.empty()) {
    const Tuning& tuning = explanation.tuning;
    text += concat("\nchoices:  block_threads ", tuning.block_threads, ", lanes ", tuning.lanes,
                   ", unroll ", tuning.unroll, ", split ", tuning.split,
                   explanation.tuned ? " (from the tuning record)" : "");
  }
  for (const LaunchSummary& launch : explanation.launches)
    text += "\nlaunch:   " + describe(launch);
  return text + concat("\nestimate: ", format_bytes(explanation.read_bytes), " read, ",
                       format_bytes(explanation.written_bytes), " written, ",
                       format_bytes(explanation.partial_bytes), " of partial results, ",
                       format_bytes(explanation.scratch_bytes), " of scratch\n");
}

}  // namespace warpfold
