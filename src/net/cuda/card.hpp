// A program's kernel on a card, and what its lanes hold between slices.
#pragma once

#include <vector>

#include "gpu/kernel.hpp"
#include "net/cuda/heap.hpp"
#include "net/cuda/source.hpp"
#include "net/engine.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {

class Card {
 public:
  /// Leaves the heap alone, so the host's workers may be running.
  Card(const Job& job, Heap& heap, const CudaSource& source, const gpu::Kernel& kernel);

  std::size_t lanes() const { return heap_.blocks() * kBlockLanes; }
  std::size_t heap_bytes() const { return heap_.bytes(); }

  /// Copies the heap, and the host's tasks, to the card. They stay as they are until `leave`.
  void enter(const TaskList& tasks);

  /// Runs for about `cycles` at most, and waits. The result is good until the next call. After
  /// kStopNoMemory the stay is lost: call `enlarge`, and `enter` again.
  const Control& run_slice(uint32 cycles);
  void enlarge() { heap_.enlarge(); }

  /// Copies the heap back, and returns the card's tasks.
  TaskList leave();

  /// The same at the normal form, if the host holds no port but `root`.
  void leave_with(Port root);

  /// Adds the lanes' calls since `enter`, and shares out `busy_seconds` by the sampled cycles.
  void add_profile(double busy_seconds, std::vector<DefinitionProfile>& profile) const;

 private:
  template <class Element>
  Element* allocate(std::size_t count);
  template <class Element>
  const Element* upload(const std::vector<Element>& elements);
  template <class Element>
  std::vector<Element> download(const Element* elements, std::size_t count) const;
  std::size_t profile_entries() const;

  const Program& program_;
  Heap& host_heap_;
  int device_;
  const gpu::Kernel& kernel_;
  void* arena_;
  uint32 stack_words_;
  gpu::LaunchShape shape_;
  CardHeap heap_;
  std::vector<CardMemory> tables_;
  Slice slice_ = {};
  Control control_ = {};
};

}  // namespace warpfold::net
