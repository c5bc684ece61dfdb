#include "tensor/cuda/kernels.hpp"

#include <unordered_map>

#include "base/text.hpp"

namespace warpfold::cuda {

std::string_view device_type(DType type) {
  switch (type) {
    case DType::kBool:
      return "Bool";
    case DType::kFloat16:
      return "Half";
    case DType::kBFloat16:
      return "BHalf";
    case DType::kFloat32:
      return "float";
    case DType::kFloat64:
      return "double";
    default:
      return name_of(type);
  }
}

std::string settings_text(const device::Settings& settings) {
  constexpr std::array kAccesses = {"kAligned", "kPeeled", "kShifted", "kStaged", "kStrided"};
  constexpr std::array kFinishers = {"kBlock", "kCluster", "kLastBlock", "kNextLaunch"};
  const device::Geometry& geometry = settings.geometry;
  return concat(
      std::boolalpha, "{\n    .geometry = {.threads = ", geometry.threads,
      ", .across = ", geometry.across, ", .lanes = ", geometry.lanes,
      ", .outputs = ", geometry.outputs, ", .adjacent = ", geometry.adjacent,
      "},\n    .unroll = ", settings.unroll,
      ", .access = Access::", kAccesses.at(static_cast<int>(settings.access)),
      ", .finisher = Finisher::", kFinishers.at(static_cast<int>(settings.finisher)),
      ",\n    .kept_rank = ", settings.kept_rank, ", .reduced_rank = ", settings.reduced_rank,
      ", .pairwise = ", settings.pairwise, ", .depth = ", settings.depth,
      ", .held = ", settings.held, ", .elementwise = ", settings.elementwise,
      ",\n    .wide_index = ", settings.wide_index,
      ", .scattered_index = ", settings.scattered_index, ", .ragged = ", settings.ragged, "}");
}

namespace {

struct Key {
  std::string_view reducer;
  Op op;  // Several share a reducer, but each names its kernel.
  DType input_type;
  DType result_type;
  Stage stage;
  int device;
  device::Settings settings;

  bool operator==(const Key&) const = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    const device::Settings& settings = key.settings;
    std::size_t hash = std::hash<std::string_view>()(key.reducer);
    for (const int field :
         {static_cast<int>(key.input_type), settings.geometry.threads, settings.geometry.lanes,
          settings.unroll, settings.depth, static_cast<int>(settings.access),
          static_cast<int>(settings.finisher)}) {
      hash = hash * 1031 + field;
    }
    return hash;
  }
};

}  // namespace

gpu::KernelSource kernel_source(const Problem& problem, const Plan& plan, Stage stage) {
  constexpr std::array kSuffixes = {"", "_partials", "_broadcast"};
  constexpr std::array kFunctions = {"reduce", "reduce_partials", "broadcast"};
  const auto number = static_cast<std::size_t>(stage);
  std::string name = concat("warpfold_", info_of(problem.op).name, "_", name_of(problem.input_type),
                            kSuffixes.at(number));
  std::string text =
      concat("#include \"warpfold/device/kernels/", problem.broadcasts() ? "broadcast" : "reduce",
             ".cuh\"\n", "#include \"warpfold/device/reducers/", plan.reducer.header, ".cuh\"\n",
             "using namespace warpfold::device;\n", "using T = ", device_type(problem.input_type),
             ";\n", "using Result = ", device_type(problem.result_type), ";\n",
             "using Index = ", plan.settings.wide_index ? "uint64" : "uint32", ";\n",
             "using Op = ", plan.reducer.type, ";\n",
             "static_assert(sizeof(Op::State) <= ", plan.reducer.state_bytes, ");\n",
             "constexpr Settings kSettings = ", settings_text(plan.settings), ";\n",
             "extern \"C\" __global__ void __launch_bounds__(", plan.shape.block_threads, ")\n",
             name, "(const __grid_constant__ ArgumentsFor<kSettings> call) {\n  ",
             plan.settings.held ? "reduce_and_broadcast" : kFunctions.at(number),
             "<Op, kSettings>(call);\n}\n");
  return {std::move(name), std::move(text)};
}

const gpu::Kernel& kernel_for(const Problem& problem, const Plan& plan, Stage stage) {
  // One table for each thread needs no lock; `load_kernel` sees that a kernel is loaded only once.
  thread_local std::unordered_map<Key, const gpu::Kernel*, KeyHash> loaded;
  const Key key{plan.reducer.type,    problem.op,   problem.input_type, problem.result_type, stage,
                problem.device.index, plan.settings};
  const gpu::Kernel*& kernel = loaded[key];
  if (kernel == nullptr)
    kernel = &gpu::load_kernel(key.device, kernel_source(problem, plan, stage));
  return *kernel;
}

}  // namespace warpfold::cuda
