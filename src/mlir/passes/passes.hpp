// The MLIR passes. docs/mlir.md describes them.
#pragma once

namespace warpfold::passes {

void register_distribute_reductions();
void register_lower_subgroup_reduce();

inline void register_all() {
  register_distribute_reductions();
  register_lower_subgroup_reduce();
}

}  // namespace warpfold::passes
