// Runs the instructions of one frame, until it returns, calls or waits.
#pragma once

#include "warpfold/device/net/steps.hpp"
#include "warpfold/device/net/tasks.hpp"

namespace warpfold::net {

/// What the worker does next: run `frame`, or else reduce its bag on behalf of `scope`.
struct Next {
  Frame* frame;
  Frame* scope;
};

/// Vectorising a loop over two or three ports that were just stored slows it down.
WARPFOLD_NET_INLINE void keep_scalar() { asm volatile(""); }

/// Hands over what is in `results`.
WARPFOLD_NET_INLINE Next deliver(Worker& worker, const Destination& destination) {
  if (destination.parent == nullptr) {
    worker.outermost = nullptr;
  } else if (destination.site == kLinkSite) {
    link(worker, worker.results[0], destination.port);
  } else {
    const Instruction call = {worker.code.words + destination.site};
    for (uint32 index = 0; index < call.output_count(); ++index) {
      slots_of(destination.parent)[call.output(index)] = worker.results[index];
      keep_scalar();
    }
  }
  return {nullptr, destination.parent};
}

class Interpreter {
 public:
  WARPFOLD_NET_INLINE Interpreter(Worker& worker, Frame* frame)
      : worker_(worker), frame_(frame), slots_(slots_of(frame)), at_(jump(frame->at)) {}

  WARPFOLD_NET_INLINE Next run() {
    while (true) {
      bool done = true;
      switch (at_.opcode()) {
        case Opcode::kHalt:
          return halt();
        case Opcode::kReduce:
          return open_bag();
        case Opcode::kEnter:
        case Opcode::kCase:
          at_ = at_.next();
          break;
        case Opcode::kWire:
          wire();
          break;
        case Opcode::kNode:
          node();
          break;
        case Opcode::kConstruct:
          construct();
          break;
        case Opcode::kSplit:
          done = split();
          break;
        case Opcode::kCopy:
          copy();
          break;
        case Opcode::kErase:
          erase();
          break;
        case Opcode::kLink:
          connect();
          break;
        case Opcode::kOperate:
          done = operate();
          break;
        case Opcode::kBinary:
          done = binary();
          break;
        case Opcode::kApply:
          apply();
          break;
        case Opcode::kSwitch:
          done = choose();
          break;
        case Opcode::kMatch:
          done = match();
          break;
        case Opcode::kCall:
          return call();
        case Opcode::kTailCall:
          return tail_call();
        case Opcode::kReturn:
          return finish();
        case Opcode::kTally:
          count();
          break;
      }
      if (!done) return settle();
    }
  }

  /// Makes frames of the calls from this instruction to the end of its group, which the frame will
  /// wait for along with `others`. The first call is the newest task.
  WARPFOLD_NET_INLINE TaskList fork(uint32 count, uint32 others) {
    TaskList tasks = {};
    for (uint32 started = 0; started < count; ++started, at_ = at_.next()) {
      const Function& function = worker_.code.functions[at_.x()];
      Frame* child =
          make_frame(worker_, function.frame_class, function.start, {frame_, kNoPort, position()});
      read_inputs(slots_of(child));
      push_oldest(tasks, child);
    }
    frame_->at = position();
    frame_->pending = count + others;
    return tasks;
  }

 private:
  WARPFOLD_NET_INLINE Instruction jump(uint32 at) const { return {worker_.code.words + at}; }

  WARPFOLD_NET_INLINE uint32 position() const {
    return static_cast<uint32>(at_.words - worker_.code.words);
  }

  WARPFOLD_NET_INLINE Port input(uint32 index) const {
    const Operand operand = at_.operand(index);
    return (operand >= kConstantBit ? worker_.code.constants : slots_)[operand & ~kConstantBit];
  }

  WARPFOLD_NET_INLINE Port resolved_input(uint32 index) {
    const Port port = input(index);
    if (tag_of(port) != Tag::kWire) return port;
    return slots_[at_.operand(index)] = resolve(worker_, port);
  }

  WARPFOLD_NET_INLINE void read_inputs(Port* to) const {
    const uint32 count = at_.input_count();
    for (uint32 index = 0; index < count; ++index) {
      to[index] = input(index);
      keep_scalar();
    }
  }

  WARPFOLD_NET_INLINE void put(uint32 inputs, Port port) {
    slots_[at_.operand(inputs)] = port;
    at_ = at_.after(inputs + 1);
  }

  WARPFOLD_NET_INLINE void put(uint32 inputs, PortPair ports) {
    slots_[at_.operand(inputs)] = ports.left;
    slots_[at_.operand(inputs + 1)] = ports.right;
    at_ = at_.after(inputs + 2);
  }

  WARPFOLD_NET_INLINE bool may_arrive(Port port) const {
    return tag_of(port) == Tag::kWire && has_redexes(worker_);
  }

  /// Reduces the bag, and then tries this instruction again.
  WARPFOLD_NET_INLINE Next settle() {
    frame_->at = position();
    frame_->pending = 1;
    return {nullptr, frame_};
  }

  WARPFOLD_NET_INLINE Next halt() {
    release_frame(worker_, frame_);
    worker_.halted = true;
    return {};
  }

  WARPFOLD_NET_INLINE Next open_bag() {
    Frame* scope = frame_->parent;
    worker_.bag = {slots_[0], slots_[1]};
    release_frame(worker_, frame_);
    return {nullptr, scope};
  }

  WARPFOLD_NET_INLINE void wire() {
    const Port end = make_wire(worker_);
    put(0, {end, end});
  }

  WARPFOLD_NET_INLINE void node() {
    put(2, make_node(worker_, static_cast<Tag>(at_.detail()), input(0), input(1), at_.x()));
  }

  WARPFOLD_NET_INLINE void construct() {
    const uint32 count = at_.input_count();
    if (count == 0) return put(0, without_cell(Tag::kData, at_.x()));
    Port* cell = allocate(worker_, class_of_fields(count));
    read_inputs(cell);
    put(count, make_port(Tag::kData, cell, at_.x()));
  }

  WARPFOLD_NET_INLINE bool split() {
    const Port port = resolved_input(0);
    if (may_arrive(port)) return false;
    put(1, tag_of(port) == Tag::kCon ? take_node(worker_, port) : step_split(worker_, port));
    return true;
  }

  WARPFOLD_NET_INLINE void copy() {
    const Port port = input(0);
    if (is_copyable(port)) return put(1, {port, port});
    const Port first = step_copy(worker_, port);
    put(1, {first, worker_.results[1]});
  }

  WARPFOLD_NET_INLINE void erase() {
    if (!is_leaf(input(0))) step_erase(worker_, input(0));
    at_ = at_.after(1);
  }

  WARPFOLD_NET_INLINE void connect() {
    step_link(worker_, input(0), input(1));
    at_ = at_.after(2);
  }

  WARPFOLD_NET_INLINE bool operate() {
    const Port a = input(0);
    const Port b = input(1);
    const NumberKind operation = kind_of(static_cast<Number>(b));
    const bool usual = is_u24(a) && is_number(b) && is_operator(operation);
    return (usual && compute(operation, b, a)) || operate_on_any(0);
  }

  WARPFOLD_NET_INLINE bool binary() {
    const Port a = input(0);
    const Port b = input(1);
    return (is_u24(a) && is_u24(b) && compute(static_cast<NumberKind>(at_.detail()), a, b)) ||
           operate_on_any(make_number(NumberKind::kSymbol, at_.detail()));
  }

  WARPFOLD_NET_INLINE bool compute(NumberKind operation, Port left_port, Port right_port) {
    const uint32 left = payload_of(static_cast<Number>(left_port));
    const uint32 right = payload_of(static_cast<Number>(right_port));
    if (divides_by_zero(NumberKind::kU24, operation, left, right)) return false;
    put(2, operate_u24(operation, left, right));
    return true;
  }

  WARPFOLD_NET_INLINE bool operate_on_any(Number symbol) {
    const Port a = resolved_input(0);
    const Port b = resolved_input(1);
    if (may_arrive(a) || may_arrive(b)) return false;
    put(2, step_operate(worker_, a, symbol, b, at_.x()));
    return true;
  }

  WARPFOLD_NET_INLINE void apply() {
    read_inputs(worker_.scratch);
    put(at_.input_count(), step_apply(worker_, at_.input_count() - 1));
  }

  WARPFOLD_NET_INLINE bool choose() {
    const Port port = resolved_input(0);
    const Number number = number_in(port);
    if (number == 0) {
      if (may_arrive(port)) return false;
      at_ = jump(at_.y());
    } else if (payload_of(number) == 0) {
      at_ = at_.after(2);
    } else {
      slots_[at_.operand(1)] = make_number(NumberKind::kU24, payload_of(number) - 1);
      at_ = jump(at_.x());
    }
    return true;
  }

  WARPFOLD_NET_INLINE bool match() {
    const Port port = resolved_input(0);
    const uint32 constructor = constructor_in(port);
    bool found = constructor != 0;
    const uint32 shape =
        found ? worker_.code.constructors[constructor].shape : shape_of_nodes(worker_, port, found);
    if (!found && has_redexes(worker_)) return false;
    Instruction arm = at_.after(1);
    for (uint32 left = found ? at_.x() : 0; left > 0; --left, arm = arm.next()) {
      if (arm.x() != shape) continue;
      take_fields(port, arm);
      at_ = jump(arm.y());
      return true;
    }
    at_ = jump(at_.y());
    return true;
  }

  WARPFOLD_NET_INLINE void take_fields(Port port, Instruction arm) {
    const uint32 count = arm.output_count();
    if (tag_of(port) != Tag::kCon) {
      for (uint32 field = 0; field < count; ++field) {
        slots_[arm.operand(field)] = cell_of(port)[field];
      }
      release_data(worker_, port, count);
      return;
    }
    Port rest = take_node(worker_, take_node(worker_, port).left).right;
    for (uint32 field = 0; field < count; ++field) {
      const PortPair pair = take_node(worker_, rest);
      slots_[arm.operand(field)] = pair.left;
      rest = pair.right;
    }
    release(worker_, cell_of(rest));
  }

  WARPFOLD_NET_INLINE Next call() {
    const bool redexes = has_redexes(worker_);
    if (redexes && (at_.detail() & kAlongside) == 0) return settle();
    TaskList calls = fork(at_.y() + 1, redexes ? 1 : 0);
    const Next next = redexes ? Next{nullptr, frame_} : Next{pop_newest(calls), nullptr};
    worker_.tasks = join_tasks(worker_.tasks, calls);
    return next;
  }

  WARPFOLD_NET_INLINE Next tail_call() {
    if (has_redexes(worker_)) return settle();
    worker_.interactions += at_.y();
    const Function& function = worker_.code.functions[at_.x()];
    Frame* callee =
        make_frame(worker_, function.frame_class, function.start, destination_of(frame_));
    read_inputs(slots_of(callee));
    release_frame(worker_, frame_);
    if (callee->parent == nullptr) worker_.outermost = callee;
    return {callee, nullptr};
  }

  /// Redexes that are left go to the caller, so that a loop through closures needs no frames.
  WARPFOLD_NET_INLINE Next finish() {
    worker_.interactions += at_.y();
    read_inputs(worker_.results);
    const Destination destination = destination_of(frame_);
    release_frame(worker_, frame_);
    return deliver(worker_, destination);
  }

  WARPFOLD_NET_INLINE void count() {
    tally(worker_, at_.x(), at_.detail());
    at_ = at_.after(0);
  }

  Worker& worker_;
  Frame* frame_;
  Port* slots_;
  Instruction at_;
};

}  // namespace warpfold::net
