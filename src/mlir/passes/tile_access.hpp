// Reading and writing a tile in memory, each thread its own elements.
#pragma once

#include "mlir/passes/lane_emitter.hpp"

namespace warpfold::passes {

/// A vector.transfer_read, transfer_write, load or store on a memref of scalars.
struct TileAccess {
  Value memory;
  Values indices;
  AxisMap dimensions;               ///< The memref's dimension for each axis; kNoAxis broadcasts.
  llvm::SmallVector<bool> bounded;  ///< For each axis, whether it is known to stay in bounds.
  Value mask;                       ///< A tile, or null.
  Value padding;                    ///< What a read gives where it is masked or out of bounds.
  Value stored;                     ///< The tile that a write stores; null for a read.
};

/// Empty if `op` is none of those. `mask` is that of an enclosing vector.mask, or null.
std::optional<TileAccess> as_tile_access(Operation* op, Value mask);

/// In both, `mask` holds the thread's registers of `access.mask`.
Value read_tile(LaneEmitter& emit, const TileAccess& access, const Layout& layout, Value mask);
/// Of the threads that hold an element, only one stores it.
void write_tile(LaneEmitter& emit, const TileAccess& access, const Fragment& tile, Value mask);

}  // namespace warpfold::passes
