#include "tensor/cpu/backend.hpp"

#include "base/text.hpp"
#include "tensor/cpu/by_length.hpp"
#include "tensor/cpu/execute.hpp"
#include "tensor/cpu/plan.hpp"
#include "tensor/cpu/softmax.hpp"
#include "tensor/cpu/sort/backend.hpp"

namespace warpfold::cpu {
namespace {

struct LoopWords {
  std::string_view name;
  std::string_view reason;
};

// In the order of the enumeration.
constexpr LoopWords kLoopWords[] = {
    {"rows", "an output's elements are the closest in memory, so lanes run along them"},
    {"columns", "neighbouring outputs are the closest in memory, so lanes run along them"},
    {"short-rows", "outputs have few elements, so tiles are transposed to give each one a lane"},
    {"few-columns", "outputs are interleaved, and a few at a time are transposed into rows"},
};

}  // namespace

void run(const Problem& problem, const Options& options) {
  if (info_of(problem.op).family == Family::kSort) return sorting::run(problem, options);
  const Plan plan = make_plan(problem, active_target(), options);
  if (groups_by_length(problem)) return execute_by_length(plan, options, run);
  if (info_of(problem.op).family == Family::kSoftmax) return execute_softmax(plan);
  execute(plan);
}

Explanation explain(const Problem& problem, const Options& options) {
  if (info_of(problem.op).family == Family::kSort) return sorting::explain(problem, options);
  const Plan plan = make_plan(problem, active_target(), options);
  const LoopWords& words = kLoopWords[static_cast<std::size_t>(plan.loop)];
  Explanation explanation;
  explanation.device = concat("cpu (", simd_target(), ")");
  explanation.method = words.name;
  explanation.reason =
      concat(words.reason, "; ", plan.threads, plan.threads == 1 ? " thread" : " threads");
  if (groups_by_length(problem)) explanation.reason += ", rows of one length together";
  if (plan.parts > 1) explanation.reason += concat(", each output in ", plan.parts, " parts");
  explanation.partial_bytes = plan.partial_bytes();
  explanation.scratch_bytes = plan.partial_bytes();
  return explanation;
}

}  // namespace warpfold::cpu
