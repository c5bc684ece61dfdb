// A worker's loop over its tasks, and the passage between compiled code and frames.
//
// Compiled code keeps its calls on the thread's stack, where no other worker can see them. When the
// worker must stop, each function on the stack writes itself out as a frame, innermost first, and
// returns kNoPort. The calls that it had not begun become tasks.
#pragma once

#include "warpfold/device/net/interpreter.hpp"

namespace warpfold::net {

WARPFOLD_NET_INLINE bool must_stop(Worker& worker) {
  return --worker.fuel < 0 || reached_limit(worker);
}

/// A frame for the definition's entry, or null if it has none or its arguments are not all there.
WARPFOLD_NET_INLINE Frame* enter(Worker& worker, PortPair call, Frame* scope) {
  const uint32 entry = worker.code.templates[definition_of(call.left)].entry;
  if (entry == kNoFunction) return nullptr;
  const Function& function = worker.code.functions[entry];
  Port rest = call.right;
  for (uint32 index = 0; index < function.parameter_count; ++index) {
    if (tag_of(rest) != Tag::kCon) return nullptr;
    Port& next = cell_of(rest)[1];
    rest = next = resolve(worker, next);
  }
  Frame* frame = make_frame(worker, function.frame_class, function.start, {scope, rest, kLinkSite});
  rest = call.right;
  for (uint32 index = 0; index < function.parameter_count; ++index) {
    const PortPair pair = take_node(worker, rest);
    slots_of(frame)[index] = resolve(worker, pair.left);
    rest = pair.right;
  }
  return frame;
}

/// Empties the bag as one of the tasks that `scope` waits for. Returns a frame to run, or null.
WARPFOLD_NET_INLINE Frame* reduce_bag(Worker& worker, Frame* scope) {
  while (has_redexes(worker)) {
    const PortPair redex =
        pop_redex(worker, worker.bag.early != 0 ? worker.bag.early : worker.bag.late);
    if (Frame* callee = is_call(redex) ? enter(worker, redex, scope) : nullptr) {
      if (has_redexes(worker)) {
        add_shared(&scope->pending, 1);
        park_bag(worker, scope);
      }
      return callee;
    }
    interact(worker, redex);
    if (must_stop(worker)) {
      park_bag(worker, scope);
      return nullptr;
    }
  }
  const bool last = load_acquire(&scope->pending) == 1 || add_shared(&scope->pending, ~0U) == 1;
  return last ? scope : nullptr;
}

WARPFOLD_NET_INLINE Next run_native(Worker& worker, Frame* frame, NativeEntry entry, uint32 count) {
  const Destination destination = destination_of(frame);
  for (uint32 index = 0; index < count; ++index) worker.scratch[index] = slots_of(frame)[index];
  release_frame(worker, frame);

  const TaskList tasks = worker.tasks;
  Frame* const outermost = worker.outermost;
  worker.tasks = {};
  const Port result = entry(worker);
  Frame* const unfinished = worker.outermost;
  worker.tasks = join_tasks(tasks, worker.tasks);
  worker.outermost = outermost;

  if (result != kNoPort) {
    worker.results[0] = result;
    return deliver(worker, destination);
  }
  set_destination(unfinished, destination);
  if (destination.parent == nullptr) worker.outermost = unfinished;
  worker.fuel = -1;
  return {};
}

/// Runs `frame`, which may be null, and then the worker's tasks, until none is left or it must
/// stop. It then has no redexes, unless the outermost frame returned with some.
WARPFOLD_NET_CALLED void run_tasks(Worker& worker, Frame* frame) {
  if (frame == nullptr) frame = pop_newest(worker.tasks);
  while (frame != nullptr) {
    const Instruction first = {worker.code.words + frame->at};
    const NativeEntry entry = worker.native != nullptr && first.opcode() == Opcode::kEnter
                                  ? worker.native[first.x()]
                                  : nullptr;
    const Next next = entry != nullptr ? run_native(worker, frame, entry, first.output_count())
                                       : Interpreter(worker, frame).run();
    frame = next.scope != nullptr ? reduce_bag(worker, next.scope) : next.frame;
    if (must_stop(worker)) {
      if (frame != nullptr) push_newest(worker.tasks, frame);
      return;
    }
    if (frame == nullptr) frame = pop_newest(worker.tasks);
  }
}

WARPFOLD_NET_INLINE Frame* frame_from_scratch(Worker& worker, uint32 index, uint32 at) {
  const Function& function = worker.code.functions[index];
  Frame* frame = make_frame(worker, function.frame_class, at, {nullptr, kNoPort, kLinkSite});
  for (uint32 slot = 0; slot < function.slot_count && slot < kMaxNativeSlots; ++slot) {
    slots_of(frame)[slot] = worker.scratch[slot];
  }
  return frame;
}

/// Interprets the rest of a compiled function, whose slots are in `scratch`. `at` is not its
/// kEnter, unless it has no entry in `native`.
WARPFOLD_NET_CALLED Port resume(Worker& worker, uint32 function, uint32 at) {
  worker.outermost = frame_from_scratch(worker, function, at);
  run_tasks(worker, worker.outermost);
  return worker.outermost == nullptr ? worker.results[0] : kNoPort;
}

/// Writes out a compiled function whose call at `at` returned kNoPort, and returns the same.
WARPFOLD_NET_CALLED Port suspend(Worker& worker, uint32 function, uint32 at) {
  const Instruction call = {worker.code.words + at};
  Frame* frame = frame_from_scratch(worker, function,
                                    static_cast<uint32>(call.next().words - worker.code.words));
  set_destination(worker.outermost, {frame, kNoPort, at});
  worker.tasks = join_tasks(Interpreter(worker, frame).fork(call.y(), 1), worker.tasks);
  worker.outermost = frame;
  return kNoPort;
}

}  // namespace warpfold::net
