// Moves a lane's work between its registers and stack, and frames on the heap.
//
// To promote the oldest call on the stack is to make a frame of it, and tasks of the calls that it
// has not begun. That one step serves sharing, a full stack, the interpreter and the end of a
// slice.
#pragma once

#include "warpfold/device/net/kernel_lane.cuh"
#include "warpfold/device/net/kernel_table.cuh"
#include "warpfold/device/net/run.hpp"

namespace warpfold::net {

inline constexpr int64 kRedexesInChore = 16;

/// What the general rules are to do next for a lane.
enum class Chore : uint8 { kRunFrame, kRunScratch, kDeliverResults };

/// Does a little of it, and leaves the rest in the worker's tasks. `subject` is the frame, or what
/// `hand_over` left.
WARPFOLD_NET_CALLED void interpret(Worker& worker, Chore chore, uint64 subject,
                                   Destination destination) {
  worker.fuel = kRedexesInChore;
  worker.most_interactions = worker.interactions + uint64{2} * kMostCells;
  auto* frame = reinterpret_cast<Frame*>(subject);
  if (chore == Chore::kRunScratch) {
    frame = frame_from_scratch(worker, subject >> 32, static_cast<uint32>(subject));
    set_destination(frame, destination);
  }
  const Next next = chore == Chore::kDeliverResults ? deliver(worker, destination)
                                                    : Interpreter(worker, frame).run();
  frame = next.scope != nullptr ? reduce_bag(worker, next.scope) : next.frame;
  if (frame != nullptr) push_newest(worker.tasks, frame);
  // A lane gives away whole tasks only, so a lone bag is halved in case one is wanted.
  if (Frame* spare = spare_task(worker)) push_oldest(worker.tasks, spare);
}

/// `Segments` is generated for each program. It is a Lane, and has:
///
///   run(worker)                runs the lane's segment, and any that follow it in order
///   function_of(segment)       the function that begins with it
///   kCallWords                 the most that any call keeps on the stack
///   kUsualFrameClass           that of nearly all the frames in the table
///   kIndexSize, kTableWords    of the table
template <class Segments>
class LaneWorker : public Segments {
 public:
  TaskList tasks = {};

  WARPFOLD_NET_INLINE LaneWorker(Worker& worker, const uint32* table, uint32 stack_words)
      : worker_(worker), table_(table) {
    this->top = this->bottom = stack_start();
    this->limit = stack_start() + (stack_words - Segments::kCallWords) * kWordStride;
  }

  /// For kDeliver. Returns the caller's frame, if it waited for nothing else.
  WARPFOLD_NET_INLINE Frame* deliver_results() {
    this->segment = kIdle;
    Frame* parent = destination_.parent;
    const auto* delivery = find<Delivery>(key_of_delivery(destination_.site));
    if (delivery == nullptr || !this->is_settled(worker_)) {
      for (uint32 index = 0; index < kRegisters && index < kMaxResults; ++index) {
        worker_.results[index] = this->r[index];
      }
      use_rules(Chore::kDeliverResults, 0);
      return nullptr;
    }
    for (uint32 index = 0; index < kRegisters && index < kMaxResults; ++index) {
      if (index < delivery->result_count) slots_of(parent)[after(delivery)[index]] = this->r[index];
    }
    // That spares the returns from a deep recursion a fence each.
    if (delivery->alone != 0 && load_acquire(&parent->pending) == 1) return parent;
    return add_shared(&parent->pending, ~0U) == 1 ? parent : nullptr;
  }

  /// Promotes as many calls as the lane's state asks for, or all, or enough to have a task to give.
  WARPFOLD_NET_INLINE void promote_calls(bool all, bool to_give) {
    const bool full = this->segment >= kStackFull;
    const uint32 most = all || this->segment == kInterpret ? 0
                        : full                             ? (this->limit - stack_start()) / 4 * 3
                                                           : ~0U;
    while (this->top - this->bottom > most || (to_give && tasks.newest == nullptr)) {
      promote();
      if (this->segment == this->caller) this->finish();  // The results may have lost their call.
    }
    if (!full) return;
    slide();
    this->segment -= kStackFull;
  }

  /// For a lane with an empty stack. The call that it was about to begin goes to the interpreter.
  WARPFOLD_NET_INLINE void stop() {
    if (!this->can_run()) return;
    const uint32 function = Segments::function_of(this->segment);
    for (uint32 index = 0; index < kRegisters; ++index) worker_.scratch[index] = this->r[index];
    this->hand_over(function, worker_.code.functions[function].start);
  }

  /// Goes on with `frame`, or if that is null with what was handed over.
  WARPFOLD_NET_INLINE void take_up(Frame* frame) {
    this->top = this->bottom = stack_start();
    this->segment = kIdle;
    if (frame != nullptr && enter(frame)) return;
    use_rules(frame != nullptr ? Chore::kRunFrame : Chore::kRunScratch,
              frame != nullptr ? reinterpret_cast<uint64>(frame) : this->r[0]);
  }

  /// Leaves all free cells with the worker.
  WARPFOLD_NET_INLINE void give_back_cells() {
    worker_.free_cells[0] = this->free_cells;
    worker_.free_cells[kUsualClass] = free_frames_;
  }

 private:
  static constexpr uint32 kRegisters = Segments::kRegisters;
  static constexpr uint32 kUsualClass = Segments::kUsualFrameClass;

  WARPFOLD_NET_INLINE static uint32 stack_start() { return threadIdx.x * sizeof(uint64); }

  WARPFOLD_NET_INLINE uint64 oldest(uint32 word) const {
    return shared_word(this->bottom + word * kWordStride);
  }

  template <class Record>
  WARPFOLD_NET_INLINE static const uint32* after(const Record* record) {
    return reinterpret_cast<const uint32*>(record + 1);
  }

  /// Null if there is none.
  template <class Record>
  WARPFOLD_NET_INLINE const Record* find(uint32 key) const {
    uint32 pair = first_pair_for(key, Segments::kIndexSize);
    while (table_[2 * pair] != key && table_[2 * pair] != 0) {
      pair = (pair + 1) % Segments::kIndexSize;
    }
    const uint32 place = table_[2 * pair + 1];
    return place == 0 ? nullptr : reinterpret_cast<const Record*>(table_ + place);
  }

  WARPFOLD_NET_INLINE void promote() {
    const uint32 place = table_[2 * Segments::kIndexSize + static_cast<uint32>(oldest(0))];
    const Promotion promotion = *reinterpret_cast<const Promotion*>(table_ + place);
    const uint32* next = table_ + place + sizeof(Promotion) / sizeof(uint32);
    WARPFOLD_NO_UNROLL
    for (uint32 index = 0; index <= promotion.waiting; ++index) {
      const FramePlan plan = *reinterpret_cast<const FramePlan*>(next);
      auto* frame = reinterpret_cast<Frame*>(plan.size_class == kUsualClass
                                                 ? take_cell(worker_, free_frames_, kUsualClass)
                                                 : net::allocate(worker_, plan.size_class));
      set_destination(frame, {destination_.parent, destination_.port,
                              index == 0 ? destination_.site : plan.site});
      frame->at = plan.at;
      frame->pending = 1 + promotion.waiting;
      frame->size_class = plan.size_class;
      next = fill(frame, next + sizeof(FramePlan) / sizeof(uint32), plan.slot_count);
      if (index == 0) {
        destination_ = {frame, kNoPort, plan.site};
      } else {
        push_newest(tasks, frame);
      }
    }
    WARPFOLD_NO_UNROLL
    for (uint32 left = promotion.spare_count; left > 0; --left) {
      put_cell(this->free_cells, pointer_to(oldest(promotion.stack_words - left)));
    }
    this->forks -= promotion.waiting != 0 ? 1 : 0;
    this->bottom += promotion.stack_words * kWordStride;
  }

  WARPFOLD_NET_INLINE const uint32* fill(Frame* frame, const uint32* next, uint32 count) const {
    WARPFOLD_NO_UNROLL
    for (; count > 0; --count) {
      const uint32 move = *next++;
      slots_of(frame)[move & 0xFFFF] =
          move >> 16 == kConstantWord ? worker_.code.constants[*next++] : oldest(move >> 16);
    }
    return next;
  }

  /// Moves what is left of the stack to the start of its room.
  WARPFOLD_NET_INLINE void slide() {
    const uint32 distance = this->bottom - stack_start();
    for (uint32 from = this->bottom; from != this->top; from += kWordStride) {
      shared_word(from - distance) = shared_word(from);
    }
    this->bottom -= distance;
    this->top -= distance;
  }

  /// False if no segment begins where the frame is.
  WARPFOLD_NET_INLINE bool enter(Frame* frame) {
    const Port* slots = slots_of(frame);
    // Which slots are wanted is not known until the header has come.
    for (uint32 slot = 2; sizeof(Frame) + slot * sizeof(Port) < bytes_of_class(kUsualClass);
         slot += 4) {
      prefetch(slots + slot);
    }
    const Frame header = *frame;
    const auto* record = find<Entrance>(key_of_entrance(header.at));
    if (record == nullptr) return false;
    const Entrance entrance = *record;
    destination_ = destination_of(&header);
    for (uint32 index = 0; index < kRegisters; ++index) {
      if (index < entrance.register_count) this->r[index] = slots[after(record)[index]];
    }
    this->segment = entrance.segment;
    if (entrance.stack_words != 0) {
      // The frame's calls have returned. It goes back on the stack, as if its last had just done
      // so.
      const uint32* kept = after(record) + entrance.register_count;
      const uint32 first_spare = entrance.stack_words - entrance.spare_count;
      WARPFOLD_NO_UNROLL
      for (uint32 word = 1; word < first_spare; word += 2) {
        const Port ports[] = {slots[kept[word - 1]],
                              word + 1 < first_spare ? slots[kept[word]] : 0};
        this->at_top(word) = ports[0];
        this->at_top(word + 1) = ports[1];
      }
      WARPFOLD_NO_UNROLL
      for (uint32 word = first_spare; word < entrance.stack_words; ++word) {
        this->at_top(word) = address_of(take_cell(worker_, this->free_cells, 0));
      }
      this->push(entrance.segment, entrance.stack_words, false);
    }
    if (header.size_class == kUsualClass) {
      put_cell(free_frames_, &frame->port);
    } else {
      net::release(worker_, &frame->port, header.size_class);
    }
    return true;
  }

  WARPFOLD_NET_INLINE void use_rules(Chore chore, uint64 subject) {
    give_back_cells();
    worker_.tasks = tasks;
    interpret(worker_, chore, subject, destination_);
    tasks = worker_.tasks;
    this->free_cells = worker_.free_cells[0];
    free_frames_ = worker_.free_cells[kUsualClass];
    worker_.free_cells[kUsualClass] = 0;
    this->used_rules = true;
  }

  Worker& worker_;
  const uint32* table_;
  Destination destination_ = {};  // Of the oldest call.
  Port free_frames_ = 0;          // The worker's list of the usual class.
};

}  // namespace warpfold::net
