// Frames, and the worker's private list of those that can run. It runs the newest, and gives the
// oldest away.
#pragma once

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

WARPFOLD_NET_INLINE Port* slots_of(Frame* frame) { return reinterpret_cast<Port*>(frame + 1); }

WARPFOLD_NET_INLINE Destination destination_of(const Frame* frame) {
  return {frame->parent, frame->port, frame->site};
}

WARPFOLD_NET_INLINE void set_destination(Frame* frame, const Destination& destination) {
  frame->parent = destination.parent;
  frame->port = destination.port;
  frame->site = destination.site;
}

WARPFOLD_NET_INLINE Frame* make_frame(Worker& worker, uint32 size_class, uint32 at,
                                      const Destination& destination) {
  auto* frame = reinterpret_cast<Frame*>(allocate(worker, size_class));
  set_destination(frame, destination);
  frame->at = at;
  frame->size_class = size_class;
  return frame;
}

WARPFOLD_NET_INLINE void release_frame(Worker& worker, Frame* frame) {
  release(worker, &frame->port, frame->size_class);
}

/// The tasks of `older`, and then those of `newer`.
WARPFOLD_NET_INLINE TaskList join_tasks(TaskList older, TaskList newer) {
  if (older.newest == nullptr) return newer;
  if (newer.oldest == nullptr) return older;
  older.newest->newer = newer.oldest;
  newer.oldest->older = older.newest;
  return {older.oldest, newer.newest};
}

WARPFOLD_NET_INLINE void push_newest(TaskList& tasks, Frame* task) {
  tasks = join_tasks(tasks, {task, task});
}

WARPFOLD_NET_INLINE void push_oldest(TaskList& tasks, Frame* task) {
  tasks = join_tasks({task, task}, tasks);
}

WARPFOLD_NET_INLINE Frame* pop_newest(TaskList& tasks) {
  Frame* task = tasks.newest;
  tasks = task == tasks.oldest ? TaskList{} : TaskList{tasks.oldest, task->older};
  return task;
}

WARPFOLD_NET_INLINE Frame* pop_oldest(TaskList& tasks) {
  Frame* task = tasks.oldest;
  tasks = task == tasks.newest ? TaskList{} : TaskList{task->newer, tasks.newest};
  return task;
}

/// A task that reduces the redexes. The caller counts it in `scope->pending`.
WARPFOLD_NET_INLINE Frame* make_bag_task(Worker& worker, Bag bag, Frame* scope) {
  Frame* task = make_frame(worker, kFrameClass, kReduceAt, {scope, kNoPort, kLinkSite});
  slots_of(task)[0] = bag.early;
  slots_of(task)[1] = bag.late;
  return task;
}

WARPFOLD_NET_INLINE void park_bag(Worker& worker, Frame* scope) {
  push_newest(worker.tasks, make_bag_task(worker, worker.bag, scope));
  worker.bag = {};
}

/// Makes the worker's redexes its one task. Whichever worker finishes the last of all that follows
/// from them sets its `halted`.
WARPFOLD_NET_INLINE void begin_reduction(Worker& worker) {
  Frame* root = make_frame(worker, kFrameClass, kHaltAt, {nullptr, kNoPort, kLinkSite});
  root->pending = 1;
  park_bag(worker, root);
}

/// Cuts off the older half of a stack of redexes, and returns it.
WARPFOLD_NET_INLINE Port cut_older_half(Port stack) {
  const auto next = [](Port redex) -> Port& { return pointer_to(redex)[2]; };
  if (stack == 0) return 0;
  Port middle = stack;
  for (Port end = next(stack); end != 0 && next(end) != 0; end = next(next(end))) {
    middle = next(middle);
  }
  const Port older = next(middle);
  next(middle) = 0;
  return older;
}

/// Whether the worker has several tasks, or one with several redexes.
WARPFOLD_NET_INLINE bool has_spare_task(const Worker& worker) {
  Frame* task = worker.tasks.oldest;
  if (task != worker.tasks.newest) return true;
  if (task == nullptr || task->at != kReduceAt) return false;
  const auto has_two = [](Port stack) { return stack != 0 && pointer_to(stack)[2] != 0; };
  return has_two(slots_of(task)[0]) || has_two(slots_of(task)[1]);
}

/// A task for another worker, or null if that would leave this one with nothing to do.
WARPFOLD_NET_INLINE Frame* spare_task(Worker& worker) {
  if (!has_spare_task(worker)) return nullptr;
  Frame* task = worker.tasks.oldest;
  if (task != worker.tasks.newest) return pop_oldest(worker.tasks);
  const Bag older = {cut_older_half(slots_of(task)[0]), cut_older_half(slots_of(task)[1])};
  add_shared(&task->parent->pending, 1);
  return make_bag_task(worker, older, task->parent);
}

/// For a worker with one task: a loop that waits for that task alone and need not, or null. The
/// loop gets a wire in place of the result, and becomes a task for another worker.
WARPFOLD_NET_INLINE Frame* detach_loop(Worker& worker) {
  Frame* call = nullptr;
  Frame* frame = worker.tasks.oldest;
  for (int left = 256; left > 0 && frame->parent != nullptr; --left, frame = frame->parent) {
    if (load_acquire(&frame->parent->pending) != 1) break;
    const Instruction site = {worker.code.words + frame->site};
    if (frame->site != kLinkSite && (site.detail() & kDetachable) != 0) call = frame;
  }
  if (call == nullptr) return nullptr;
  Frame* loop = call->parent;
  const Port wire = make_wire(worker);
  slots_of(loop)[Instruction{worker.code.words + call->site}.output(0)] = wire;
  add_shared(&loop->parent->pending, 1);
  set_destination(call, {loop->parent, wire, kLinkSite});
  return loop;
}

}  // namespace warpfold::net
