#include "cli/json.hpp"

#include <nlohmann/json.hpp>

namespace warpfold::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json describe(const LaunchSummary& launch) {
  Json resources;
  if (launch.resources) {
    resources = {{"registers", launch.resources->registers},
                 {"local_bytes", launch.resources->local_bytes},
                 {"blocks_per_multiprocessor", launch.resources->blocks_per_multiprocessor},
                 {"occupancy", launch.resources->occupancy}};
  }
  return {{"kernel", launch.kernel},
          {"blocks", launch.blocks},
          {"block_threads", launch.block_threads},
          {"cluster_blocks", launch.cluster_blocks},
          {"shared_bytes", launch.shared_bytes},
          {"resources", resources},
          {"source", launch.source}};
}

Json describe(const Tuning& tuning) {
  return {{"strategy", name_of(tuning.strategy)},
          {"block_threads", tuning.block_threads},
          {"lanes", tuning.lanes},
          {"unroll", tuning.unroll},
          {"split", tuning.split}};
}

Json describe(const GpuInfo& gpu) {
  return {{"name", gpu.name},
          {"architecture", gpu.architecture},
          {"multiprocessors", gpu.multiprocessors},
          {"memory_bytes", gpu.memory_bytes},
          {"l2_bytes", gpu.l2_bytes}};
}

Json describe(const Trial& trial) {
  return {{"tuning", describe(trial.tuning)},
          {"microseconds", trial.skipped.empty() ? Json(trial.microseconds) : Json()},
          {"skipped", or_null(trial.skipped)},
          {"wrong", trial.wrong}};
}

template <class Item>
Json describe(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

}  // namespace

std::string json_string(std::string_view text) { return dump(text); }

std::string json_list(const Dims& dims) {
  return dump(std::vector<std::int64_t>(dims.begin(), dims.end()));
}

std::string json_document(const Explanation& explanation) {
  const Json json = {
      {"format", kJsonFormat},
      {"problem", explanation.problem},
      {"device", explanation.device},
      {"method", explanation.method},
      {"reason", explanation.reason},
      {"tuning", explanation.launches.empty() ? Json() : describe(explanation.tuning)},
      {"tuned", explanation.tuned},
      {"launches", describe(explanation.launches)},
      {"read_bytes", explanation.read_bytes},
      {"written_bytes", explanation.written_bytes},
      {"partial_bytes", explanation.partial_bytes},
      {"scratch_bytes", explanation.scratch_bytes}};
  return dump(json, 2) + '\n';
}

std::string json_document(const SystemInfo& system) {
  const Json json = {{"format", kJsonFormat},
                     {"version", version()},
                     {"simd_target", system.simd_target},
                     {"simd_targets", system.simd_targets},
                     {"cpu_threads", system.cpu_threads},
                     {"gpus", describe(system.gpus)},
                     {"driver_version", or_null(system.driver_version)},
                     {"nvrtc_version", or_null(system.nvrtc_version)},
                     {"gpu_problem", or_null(system.gpu_problem)},
                     {"cache_directory", or_null(system.cache_directory)},
                     {"cache_entries", system.cache_entries},
                     {"cache_bytes", system.cache_bytes}};
  return dump(json, 2) + '\n';
}

std::string json_document(const std::vector<TuneResult>& results) {
  Json list = Json::array();
  for (const TuneResult& result : results) {
    list.push_back({{"problem", result.problem},
                    {"device", result.device},
                    {"planner", describe(result.planner)},
                    {"best", describe(result.best)},
                    {"improved", result.improved()},
                    {"record", or_null(result.record)},
                    {"trials", describe(result.trials)}});
  }
  return dump({{"format", kJsonFormat}, {"results", list}}, 2) + '\n';
}

}  // namespace warpfold::cli
