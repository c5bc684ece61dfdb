// A program's kernel on a card, and what its lanes hold between slices.
#pragma once

#include <vector>

#include "gpu/kernel.hpp"
#include "gpu/stack.hpp"
#include "net/cuda/heap.hpp"
#include "net/engine.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {

class Card {
 public:
  Card(const Job& job, const gpu::Kernel& kernel);

  std::size_t lanes() const { return heap_.blocks() * kBlockLanes; }
  CardHeap& heap() { return heap_; }
  const CardHeap& heap() const { return heap_; }

  /// Runs for about `cycles` at most, and waits. If the host has tasks the card must have none, and
  /// takes them. The result is good until the next call.
  const Control& run_slice(Worker& host, uint32 cycles);

  /// Moves all of the card's tasks to the host.
  void recall_tasks(Worker& host);

  /// Adds the lanes' calls, and shares out `busy_seconds` by the cycles that were sampled.
  void add_profile(double busy_seconds, std::vector<DefinitionProfile>& profile) const;

 private:
  template <class Element>
  Element* allocate(std::size_t count);
  template <class Element>
  const Element* upload(const std::vector<Element>& elements);
  template <class Element>
  std::vector<Element> download(const Element* elements, std::size_t count) const;

  int device_;
  const gpu::Kernel& kernel_;
  gpu::StackScope stack_;  // Before the heap is sized, since it takes memory.
  CardHeap heap_;
  std::vector<CardMemory> tables_;
  Slice slice_ = {};
  Control control_ = {};
};

}  // namespace warpfold::net
