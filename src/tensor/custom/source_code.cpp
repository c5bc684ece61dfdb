// A reducer that is compiled at run time: by NVRTC for each plan, or by the system's compiler.
#include <unordered_map>

#include "base/text.hpp"
#include "gpu/host_compiler.hpp"
#include "tensor/cuda/backend.hpp"
#include "tensor/cuda/kernels.hpp"
#include "tensor/cuda/layout.hpp"
#include "tensor/custom/code.hpp"

namespace warpfold::custom {
namespace {

using cuda::Stage;

// The planner counts the loads in flight for one input, and every input has its own.
Options with_shared_unroll(const Problem& problem, Options options) {
  const std::size_t inputs = problem.inputs().size();
  if (inputs == 1 || options.tuning.unroll != 0) return options;
  const Strategy strategy = options.tuning.strategy;
  const bool columns = strategy == Strategy::kColumns ||
                       (strategy == Strategy::kAuto && cuda::layout_of(problem).prefers_columns);
  options.tuning.unroll = (columns ? 8 : 4) / (inputs == 2 ? 2 : 4);
  return options;
}

class SourceCode final : public Code {
 public:
  SourceCode(Signature signature, std::string source)
      : Code(std::move(signature)), source_(std::move(source)) {}

  const device::HostLoops& host_loops() const override {
    if (loops_ == nullptr) {
      const std::string text =
          concat(reducer_text("custom/host_loops.hpp"),
                 "extern \"C\" [[gnu::visibility(\"default\")]] const HostLoops warpfold_loops =\n"
                 "    HostLoopsOf<expressions::Op>::kLoops;\n");
      loops_ = static_cast<const device::HostLoops*>(gpu::load_host_code({"warpfold_loops", text}));
    }
    return *loops_;
  }

  void run_on_gpu(const Problem& problem, const Options& options) const override {
    const int card = problem.device.index;
    const cuda::Plan plan =
        cuda::make_plan(problem, gpu::device_limits(card), with_shared_unroll(problem, options));
    const gpu::Kernel* merger =
        plan.merges.empty() ? nullptr : &kernel_for({card, Stage::kPartials, plan.settings});
    cuda::launch(problem, plan, kernel_for({card, Stage::kElements, plan.settings}), merger,
                 options.stream);
  }

 private:
  struct Key {
    int card;
    Stage stage;
    device::Settings settings;

    bool operator==(const Key&) const = default;
  };

  std::string reducer_text(std::string_view header) const {
    return concat(
        "#include \"warpfold/device/custom/expressions.cuh\"\n", "#include \"warpfold/device/",
        header, "\"\n", source_, "\nusing namespace warpfold::device;\n",
        "static_assert(sizeof(expressions::Op::State) == ", signature().state_bytes, ");\n");
  }

  gpu::KernelSource kernel_source(const Key& key) const {
    const bool partials = key.stage == Stage::kPartials;
    const std::string name =
        concat("warpfold_user_", name_of(signature().input_type), partials ? "_partials" : "");
    return {name,
            concat(reducer_text("kernels/reduce.cuh"),
                   "constexpr Settings kSettings = ", cuda::settings_text(key.settings), ";\n",
                   "extern \"C\" __global__ void __launch_bounds__(", key.settings.geometry.threads,
                   ")\n", name, "(const __grid_constant__ ArgumentsFor<kSettings> call) {\n  ",
                   partials ? "reduce_partials" : "reduce",
                   "<expressions::Op, kSettings>(call);\n}\n")};
  }

  const gpu::Kernel& kernel_for(const Key& key) const {
    // One table for each thread needs no lock; `load_kernel` loads a kernel only once.
    using Kernels = std::vector<std::pair<Key, const gpu::Kernel*>>;
    thread_local std::unordered_map<std::uint64_t, Kernels> loaded;
    Kernels& kernels = loaded[serial_number()];
    for (const auto& [known, kernel] : kernels) {
      if (known == key) return *kernel;
    }
    return *kernels.emplace_back(key, &gpu::load_kernel(key.card, kernel_source(key))).second;
  }

  std::string source_;
  mutable std::atomic<const device::HostLoops*> loops_ = nullptr;
};

}  // namespace

std::shared_ptr<const Code> source_code(Signature signature, std::string source) {
  return std::make_shared<SourceCode>(std::move(signature), std::move(source));
}

}  // namespace warpfold::custom
