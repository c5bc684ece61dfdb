#include "mlir/passes/emitter.hpp"

#include <llvm/Support/CheckedArithmetic.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

namespace warpfold::passes {
namespace {

/// Sizes that no launch can have say nothing about the block.
template <class Size>
std::optional<int64_t> threads_in(llvm::ArrayRef<Size> sizes) {
  std::optional<int64_t> threads = 1;
  for (const int64_t size : sizes) {
    threads = threads && size > 0 ? llvm::checkedMul(*threads, size) : std::nullopt;
  }
  return threads;
}

}  // namespace

Values Emitter::elements_of(Value value) {
  auto type = mlir::dyn_cast<VectorType>(value.getType());
  if (!type) return {value};
  if (auto built = value.getDefiningOp<mlir::vector::FromElementsOp>()) return built.getElements();
  if (type.getRank() == 1) return make<mlir::vector::ToElementsOp>(value).getResults();
  // The NVVM pipeline lowers neither to_elements nor shape_cast of other ranks.
  const auto strides = mlir::computeStrides(type.getShape());
  Values elements;
  for (int64_t number = 0; number < type.getNumElements(); ++number) {
    elements.push_back(make<mlir::vector::ExtractOp>(value, mlir::delinearize(number, strides)));
  }
  return elements;
}

Value Emitter::from_elements(Type type, llvm::ArrayRef<Value> elements) {
  if (!mlir::isa<VectorType>(type)) return elements.front();
  return make<mlir::vector::FromElementsOp>(type, elements);
}

std::optional<int64_t> known_block_threads(Operation* op) {
  if (auto launch = op->getParentOfType<mlir::gpu::LaunchOp>()) {
    const auto x = mlir::getConstantIntValue(launch.getBlockSizeX());
    const auto y = mlir::getConstantIntValue(launch.getBlockSizeY());
    const auto z = mlir::getConstantIntValue(launch.getBlockSizeZ());
    return x && y && z ? threads_in<int64_t>({*x, *y, *z}) : std::nullopt;
  }
  auto function = op->getParentOfType<mlir::FunctionOpInterface>();
  if (!function) return std::nullopt;
  for (const char* name : {"known_block_size", "gpu.known_block_size"}) {
    if (auto sizes = function->getAttrOfType<mlir::DenseI32ArrayAttr>(name)) {
      return threads_in(sizes.asArrayRef());
    }
  }
  return std::nullopt;
}

mlir::LogicalResult check_width(Operation* root, int width) {
  if (width == 32 || width == 64) return mlir::success();
  return mlir::emitError(root->getLoc())
         << "a subgroup of " << width << " lanes is not supported; use width=32 or width=64";
}

}  // namespace warpfold::passes
