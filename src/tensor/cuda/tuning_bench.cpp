#include "tensor/cuda/tuning_bench.hpp"

#include <algorithm>
#include <cstring>

#include "base/math.hpp"
#include "gpu/memory.hpp"
#include "tensor/cuda/tuning_data.hpp"
#include "tensor/cuda/tuning_record.hpp"

namespace warpfold::cuda {
namespace {

constexpr std::int64_t kAlignment = 256;
constexpr std::int64_t kMostCalls = 256;  // In a graph, where each has scratch of its own.
constexpr int kUnwrittenByte = 0xa5;

// From the start of a copy to the view's `data`.
std::int64_t origin_bytes(const ConstView& layout) {
  std::int64_t before = 0;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    before -= std::min<std::int64_t>(layout.strides[axis], 0) * (layout.shape[axis] - 1);
  }
  const std::int64_t size = size_of(layout.dtype);
  const auto misalignment =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(layout.data) % kAlignment);
  return round_up(before * size, kAlignment) + misalignment / size * size;
}

std::int64_t count_copies(const CallLayout& call, std::int64_t read_bytes,
                          std::int64_t rotation_bytes) {
  std::int64_t bytes = Copies::bytes_for(call.input);
  for (const View& output : call.outputs) bytes += Copies::bytes_for(output);
  const auto free = static_cast<std::int64_t>(gpu::free_memory_bytes(call.input.device.index));
  const auto wanted = std::clamp<std::int64_t>(ceil_div(rotation_bytes, read_bytes), 2, kMostCalls);
  return std::clamp<std::int64_t>(free / 2 / bytes, 1, wanted);
}

// So that an element that a kernel fails to write, or writes between the results, is noticed.
Copies unwritten(const ConstView& layout) {
  Copies copy(layout, 1, Device::cpu());
  std::memset(copy.memory().view().data, kUnwrittenByte, Copies::bytes_for(layout));
  return copy;
}

std::vector<View> views_of(const std::vector<Copies>& outputs, std::int64_t copy) {
  std::vector<View> views;
  views.reserve(outputs.size());
  for (const Copies& output : outputs) views.push_back(output.view(copy));
  return views;
}

}  // namespace

Copies::Copies(const ConstView& layout, std::int64_t count, Device device)
    : layout_(layout),
      bytes_(bytes_for(layout)),
      memory_(layout.dtype, {count, bytes_ / size_of(layout.dtype)}, device) {}

std::int64_t Copies::bytes_for(const ConstView& layout) {
  std::int64_t after = 1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    after += std::max<std::int64_t>(layout.strides[axis], 0) * (layout.shape[axis] - 1);
  }
  return round_up(origin_bytes(layout) + after * size_of(layout.dtype), kAlignment);
}

View Copies::view(std::int64_t copy) const {
  const View& all = memory_.view();
  return {static_cast<std::byte*>(all.data) + copy * bytes_ + origin_bytes(layout_), layout_.dtype,
          layout_.shape, layout_.strides, all.device};
}

void Copies::copy_from(const Copies& source, std::int64_t copy, Stream stream) const {
  const View& to = memory_.view();
  const View& from = source.memory_.view();
  copy_bytes(static_cast<std::byte*>(to.data) + copy * bytes_, to.device, from.data, from.device,
             bytes_, stream);
}

Bench::Bench(const CallLayout& call, const Problem& problem, std::int64_t read_bytes,
             std::int64_t rotation_bytes)
    : call_(call),
      timer_(problem.device.index),
      copies_(count_copies(call, read_bytes, rotation_bytes)),
      input_(call.input, copies_, problem.device),
      relative_error_(allowed_error(problem)),
      cpu_options_(call.options),
      gpu_options_(call.options) {
  place_row_numbers();
  bool rounded = false;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    outputs_.emplace_back(call.outputs[i], copies_, problem.device);
    rounded |= is_rounded(info_of(call.op).outputs[i], call.outputs[i].dtype);
  }
  if (copies_ * read_bytes < rotation_bytes) {
    const auto free = static_cast<std::int64_t>(gpu::free_memory_bytes(problem.device.index));
    eviction_.emplace(DType::kUInt32, Dims{std::min(rotation_bytes, free / 2) / 4}, problem.device);
  }

  const Copies on_host(call.input, 1, Device::cpu());
  generate_input(problem, false, on_host.memory());
  for (std::int64_t copy = 0; copy < copies_; ++copy) {
    input_.copy_from(copy == 0 ? on_host : input_, copy, timer_.stream());
  }
  expected_ = reduce_on_cpu(on_host);
  if (!rounded) return;
  generate_input(problem, true, on_host.memory());
  magnitudes_ = reduce_on_cpu(on_host);
}

// The lengths are the caller's. Every token is the first, which costs the same as any other.
void Bench::place_row_numbers() {
  if (const std::optional<ConstView>& lengths = call_.options.lengths) {
    const View& copy = row_numbers_.emplace_back(lengths->dtype, lengths->shape).view();
    copy_bytes(copy.data, copy.device, lengths->data, lengths->device,
               element_count(copy.shape) * size_of(copy.dtype), call_.options.stream);
    cpu_options_.lengths = copy;
  }
  if (const std::optional<ConstView>& tokens = call_.options.tokens) {
    const Array zeros = row_numbers_.emplace_back(tokens->dtype, tokens->shape);
    std::memset(zeros.view().data, 0, element_count(tokens->shape) * size_of(tokens->dtype));
    cpu_options_.tokens = zeros.view();
    gpu_options_.tokens =
        row_numbers_.emplace_back(zeros.to(tokens->device, timer_.stream())).view();
  }
}

std::vector<Copies> Bench::reduce_on_cpu(const Copies& input) const {
  std::vector<Copies> results;
  for (const View& output : call_.outputs) results.push_back(unwritten(output));
  reduce(call_.op, input.view(0), call_.axes, views_of(results, 0), cpu_options_);
  return results;
}

gpu::Handle Bench::capture(const Tuning& tuning) const {
  const WithoutRecord without_record;
  Options options = gpu_options_;
  options.stream = timer_.stream();
  options.tuning = tuning;
  return timer_.capture([&] {
    for (std::int64_t copy = 0; copy < copies_; ++copy) {
      reduce(call_.op, input_.view(copy), call_.axes, views_of(outputs_, copy), options);
    }
  });
}

bool Bench::is_right(const gpu::Handle& graph) const {
  std::vector<Copies> actual;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    outputs_[i].copy_from(actual.emplace_back(unwritten(call_.outputs[i])), 0, timer_.stream());
  }
  timer_.replay(graph);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    actual[i].copy_from(outputs_[i], 0, timer_.stream());
    const bool rounded = is_rounded(info_of(call_.op).outputs[i], call_.outputs[i].dtype);
    if (!results_agree(actual[i].memory(), expected_[i].memory(),
                       rounded ? &magnitudes_[i].memory() : nullptr, relative_error_)) {
      return false;
    }
  }
  return true;
}

std::vector<std::vector<double>> Bench::time(std::span<const gpu::Handle> graphs,
                                             int samples) const {
  // Each round starts with another graph, so that none always comes first.
  const auto graph_at = [&](std::size_t turn) {
    return (turn + turn / graphs.size()) % graphs.size();
  };
  std::vector<gpu::Handle> turns(samples * graphs.size());
  for (std::size_t turn = 0; turn < turns.size(); ++turn) turns[turn] = graphs[graph_at(turn)];
  const std::vector<double> replays = timer_.time(turns, [&] {
    if (!eviction_) return;
    const View& words = eviction_->view();
    gpu::zero(words.device.index, timer_.stream(), words.data, 4 * words.shape[0]);
  });
  std::vector<std::vector<double>> times(graphs.size());
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    times[graph_at(turn)].push_back(replays[turn] / static_cast<double>(copies_));
  }
  return times;
}

}  // namespace warpfold::cuda
