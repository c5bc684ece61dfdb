#include "mlir/passes/lane_emitter.hpp"

namespace warpfold::passes {

namespace arith = mlir::arith;
using device::Digit;
using device::Level;

Value LaneEmitter::number(Level level) {
  using mlir::gpu::Dimension;
  if (!thread_) {
    thread_ = make<mlir::gpu::ThreadIdOp>(Dimension::z);
    for (const Dimension axis : {Dimension::y, Dimension::x}) {
      const Value outer = make<arith::MulIOp>(thread_, make<mlir::gpu::BlockDimOp>(axis));
      thread_ = make<arith::AddIOp>(outer, make<mlir::gpu::ThreadIdOp>(axis));
    }
  }
  return level == Level::kLane ? fold<arith::RemUIOp>(thread_, index(width_))
                               : fold<arith::DivUIOp>(thread_, index(width_));
}

Value LaneEmitter::digit(Digit digit) {
  const Value quotient = fold<arith::DivUIOp>(number(digit.level), index(digit.stride));
  return fold<arith::RemUIOp>(quotient, index(digit.count));
}

Value LaneEmitter::add_scaled(Value sum, Value value, int64_t factor) {
  return fold<arith::AddIOp>(fold<arith::MulIOp>(value, index(factor)), sum);
}

Values LaneEmitter::first_position(const Layout& layout) {
  Values position(layout.rank, index(0));
  for (const Digit each : digits_of(layout)) {
    if (each.level == Level::kRegister) continue;
    position[each.axis] = add_scaled(position[each.axis], digit(each), each.weight);
  }
  return position;
}

Values LaneEmitter::element_numbers(const Layout& layout) {
  Value first = index(0);
  for (const auto [axis, position] : llvm::enumerate(first_position(layout))) {
    first = add_scaled(position, first, layout.extent(axis));
  }
  Values numbers;
  for (int reg = 0; reg < layout.registers; ++reg) {
    int64_t offset = 0;
    for (int axis = 0; axis < layout.rank; ++axis) {
      offset = offset * layout.extent(axis) + register_offset(layout, axis, reg);
    }
    numbers.push_back(add(first, offset));
  }
  return numbers;
}

Value LaneEmitter::is_first_copy(const Layout& layout, Level level) {
  const int count = level == Level::kLane ? width_ : layout.warps;
  if (llvm::all_of(llvm::seq(count), [&](int n) { return layout.first_copy(level, n) == n; })) {
    return {};
  }
  Value first = index(0);
  for (const Digit each : digits_of(layout)) {
    if (each.level == level) first = add_scaled(first, digit(each), each.stride);
  }
  const Value own = fold<arith::RemUIOp>(number(level), index(count));
  return compare(arith::CmpIPredicate::eq, own, first);
}

Value LaneEmitter::vector_of(const Values& elements) {
  return from_elements(VectorType::get({std::ssize(elements)}, elements[0].getType()), elements);
}

Value LaneEmitter::pick(Value registers, llvm::ArrayRef<int64_t> numbers) {
  if (llvm::equal(numbers, llvm::seq(shape_of(registers)[0]))) return registers;
  return make<mlir::vector::ShuffleOp>(registers, registers, numbers);
}

Value LaneEmitter::rearrange(const Fragment& source, const Layout& layout, const AxisMap& axes) {
  const AxisMap followers = invert(axes, source.layout.rank);
  llvm::SmallVector<int64_t> numbers(layout.registers, 0);
  for (const Digit each : digits_of(source.layout)) {
    if (each.level != Level::kRegister) continue;
    for (int reg = 0; reg < layout.registers; ++reg) {
      const int offset = register_offset(layout, followers[each.axis], reg);
      numbers[reg] += offset / each.weight % each.count * each.stride;
    }
  }
  return pick(source.registers, numbers);
}

}  // namespace warpfold::passes
