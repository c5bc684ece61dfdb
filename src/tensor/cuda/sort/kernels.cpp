#include "tensor/cuda/sort/kernels.hpp"

#include <unordered_map>

#include "base/text.hpp"
#include "tensor/cuda/kernels.hpp"

namespace warpfold::cuda::sort {
namespace {

struct EntryPoint {
  std::string_view header;
  std::string_view function;
};

EntryPoint entry_point(Method method, Stage stage) {
  if (stage == Stage::kScan) return {"digits", "scan_counts"};
  switch (method) {
    case Method::kNetwork:
      return {"short_sort", "sort_short_rows"};
    case Method::kBound:
      return {"short_select", "select_in_short_rows"};
    case Method::kThreshold:
      return {"stream_select", "select_in_stream"};
    case Method::kSelect:
      return {"radix_select", stage == Stage::kCount ? "count_tied_digits" : "gather_survivors"};
    case Method::kRadix:
      break;
  }
  return {"radix", stage == Stage::kCount ? "count_digits" : "move_by_digit"};
}

std::string settings_text(const device::SortSettings& settings) {
  return concat(std::boolalpha, "{\n    .threads = ", settings.threads,
                ", .lanes = ", settings.lanes, ", .items = ", settings.items,
                ", .vector = ", settings.vector, ", .unroll = ", settings.unroll,
                ", .kept = ", settings.kept, ",\n    .descending = ", settings.descending,
                ", .contiguous = ", settings.contiguous, ", .across = ", settings.across,
                ", .cluster = ", settings.cluster, ",\n    .kept_rank = ", settings.kept_rank,
                ", .wide_index = ", settings.wide_index, ", .ragged = ", settings.ragged,
                ", .survivors = ", settings.survivors, "}");
}

// Left alone, the compiler spends registers freely, and a multiprocessor holds too few warps to
// cover their waits. This many blocks limits a thread to 64 registers, where those suffice.
int least_blocks(DType type, const Plan& plan) {
  const device::SortSettings& settings = plan.settings;
  if (plan.passes > 0) return plan.resident_blocks;
  const bool lean =
      size_of(type) < 8 && !settings.wide_index && settings.contiguous && settings.unroll <= 8;
  return lean ? std::min(1024 / settings.threads, 16) : 1;
}

struct Key {
  Method method;
  Stage stage;
  DType type;
  int device;
  device::SortSettings settings;

  bool operator==(const Key&) const = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    std::size_t hash = 0;
    for (const int field : {static_cast<int>(key.method), static_cast<int>(key.type),
                            key.settings.lanes, key.settings.items, key.settings.kept}) {
      hash = hash * 1031 + field;
    }
    return hash;
  }
};

}  // namespace

gpu::KernelSource kernel_source(DType type, const Plan& plan, Stage stage) {
  const auto [header, function] = entry_point(plan.method, stage);
  std::string name = concat("warpfold_", function, "_", warpfold::name_of(type));
  std::string text = concat("#include \"warpfold/device/sort/", header, ".cuh\"\n",
                            "using namespace warpfold::device;\n",
                            "constexpr SortSettings kSettings = ", settings_text(plan.settings),
                            ";\n", "extern \"C\" __global__ void __launch_bounds__(",
                            plan.settings.threads, ", ", least_blocks(type, plan), ")\n", name,
                            "(const __grid_constant__ SortArgumentsFor<kSettings> arguments) {\n  ",
                            function, "<", device_type(type), ", kSettings>(arguments);\n}\n");
  return {std::move(name), std::move(text)};
}

const gpu::Kernel& kernel_for(const Problem& problem, const Plan& plan, Stage stage) {
  // One table for each thread needs no lock; `load_kernel` sees that a kernel is loaded only once.
  thread_local std::unordered_map<Key, const gpu::Kernel*, KeyHash> loaded;
  const Key key{plan.method, stage, problem.input_type, problem.device.index, plan.settings};
  const gpu::Kernel*& kernel = loaded[key];
  if (kernel == nullptr)
    kernel = &gpu::load_kernel(key.device, kernel_source(key.type, plan, stage));
  return *kernel;
}

}  // namespace warpfold::cuda::sort
