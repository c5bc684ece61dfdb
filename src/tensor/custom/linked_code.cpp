// A reducer that the user's own compilers instantiated.
#include <map>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "tensor/cuda/backend.hpp"
#include "tensor/custom/code.hpp"
#include "tensor/custom/menu_plan.hpp"
#include "warpfold/error.hpp"

namespace warpfold::custom {
namespace {

using device::MenuEntry;

template <class Dim>
void pad_to(int rank, RankVector<Dim>& dims) {
  Dim unit{};
  unit.extent = 1;
  const int own = dims.size();
  while (dims.size() < rank) dims.push_back(unit);
  std::rotate(dims.begin(), dims.begin() + own, dims.end());
}

class LinkedCode final : public Code {
 public:
  LinkedCode(Signature signature, const device::HostLoops& loops, GpuMenu menu)
      : Code(std::move(signature)), loops_(loops), menu_(menu) {}

  const device::HostLoops& host_loops() const override { return loops_; }

  void run_on_gpu(const Problem& problem, const Options& options) const override {
    if (menu_ == nullptr) {
      throw ValueError(concat(problem.name(), ": the input is on ", to_string(problem.device),
                              ", but this reduction has only CPU code; make it with ",
                              "make_cuda_reduction of warpfold/custom.cuh, under nvcc"));
    }
    if (options.tuning != Tuning{}) {
      throw ValueError(concat(problem.name(), ": the kernels that nvcc compiled have fixed sizes; ",
                              "leave the tuning out"));
    }
    const int card = problem.device.index;
    const gpu::DeviceLimits& limits = gpu::device_limits(card);
    MenuPlan chosen = make_menu_plan(problem, limits, options.invariant, true);
    // Code for an older architecture runs on a newer card, but without its cluster barriers.
    if (chosen.entry == MenuEntry::kClusterRows && load(card, chosen.entry).architecture < 90) {
      chosen = make_menu_plan(problem, limits, options.invariant, false);
    }

    std::array<Problem, device::kMaxInputs> padded;
    UserReduction user = *problem.user;
    user.inputs = std::span(padded).first(user.inputs.size());
    for (std::size_t i = 0; i < user.inputs.size(); ++i) {
      padded[i] = problem.inputs()[i];
      pad_to(chosen.plan.settings.kept_rank, padded[i].kept);
      pad_to(chosen.plan.settings.reduced_rank, padded[i].reduced);
    }
    padded[0].user = &user;
    cuda::launch(padded[0], chosen.plan, *load(card, chosen.entry).kernel, nullptr, options.stream);
  }

 private:
  struct Loaded {
    const gpu::Kernel* kernel = nullptr;
    int architecture = 0;
  };

  const Loaded& load(int card, MenuEntry entry) const {
    // One table for each thread needs no lock. Reductions of one type share their entries.
    thread_local std::map<std::tuple<std::uintptr_t, int, MenuEntry>, Loaded> table;
    Loaded& loaded = table[{reinterpret_cast<std::uintptr_t>(menu_), card, entry}];
    if (loaded.kernel == nullptr) {
      const gpu::RelaxedCapture relaxed;
      const gpu::ContextScope scope(card);
      const auto [function, architecture] = menu_(static_cast<int>(entry));
      loaded = {&gpu::adopt_kernel(card, signature().name, function, architecture), architecture};
    }
    return loaded;
  }

  const device::HostLoops& loops_;
  GpuMenu menu_;
};

}  // namespace

std::shared_ptr<const Code> linked_code(Signature signature, const device::HostLoops& loops,
                                        GpuMenu menu) {
  return std::make_shared<LinkedCode>(std::move(signature), loops, menu);
}

}  // namespace warpfold::custom
