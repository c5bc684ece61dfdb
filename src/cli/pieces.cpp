#include "cli/pieces.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "cli/flags.hpp"
#include "cli/progress.hpp"
#include "cli/tiling.hpp"
#include "tensor/check.hpp"
#include "tensor/parameters.hpp"
#include "tensor/partial/rows.hpp"
#include "warpfold/error.hpp"
#include "warpfold/partial.hpp"

namespace warpfold::cli {
namespace {

using partial::convert;
using partial::with_extent;

// Enough to hide what a piece costs beside its copy, and little enough to gather on the host.
constexpr std::int64_t kUsualPieceBytes = std::int64_t{1} << 30;

template <class Void>
BasicView<Void> part_of(BasicView<Void> view, const Box& box) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  std::int64_t offset = 0;
  for (int axis = 0; axis < view.rank(); ++axis) offset += box.start[axis] * view.strides[axis];
  view.data = static_cast<Byte*>(view.data) + offset * size_of(view.dtype);
  view.shape = box.shape;
  return view;
}

View reshaped(const View& dense, const Dims& shape) {
  return {dense.data, dense.dtype, shape, contiguous_strides(shape), dense.device};
}

// `view` itself if it is dense, and otherwise a copy of it in `storage`.
ConstView gathered(const ConstView& view, const Options& options, std::optional<Array>& storage) {
  const Dims strides = dense_strides_like(view);
  bool is_dense = true;
  for (int axis = 0; axis < view.rank(); ++axis) {
    is_dense = is_dense && (view.shape[axis] == 1 || view.strides[axis] == strides[axis]);
  }
  if (is_dense) return view;
  View copy = storage.emplace(view.dtype, view.shape);
  copy.strides = strides;
  convert(view, copy, options);
  return copy;
}

RowRule rule_of(const Reduction& reduction) {
  const OpInfo& info = info_of(reduction.op);
  const bool sorts = info.family == Family::kSort && info.op != Op::kTopk;
  if (sorts || reduction.lengths || reduction.options.invariant) return RowRule::kWhole;
  return info.outputs.back().name == "indices" ? RowRule::kConsecutive : RowRule::kAnyPart;
}

// Merges states as a balanced tree, so that rounding errors grow with the logarithm of their
// number.
class StateTree {
 public:
  explicit StateTree(const PartialReduction& reduction) : reduction_(reduction) {}

  void add(PartialState state) {
    subtrees_.push_back(std::move(state));
    for (int carries = std::countr_zero(++count_); carries > 0; --carries) merge_last_two();
  }

  PartialState take() {
    while (subtrees_.size() > 1) merge_last_two();
    return std::move(subtrees_.front());
  }

 private:
  void merge_last_two() {
    const PartialState last = std::move(subtrees_.back());
    subtrees_.pop_back();
    subtrees_.back() = reduction_.merge(subtrees_.back(), last);
  }

  const PartialReduction& reduction_;
  std::vector<PartialState> subtrees_;
  std::uint64_t count_ = 0;
};

// A band is a box of whole rows. It is one piece, or else its pieces' states are merged.
class Walk {
 public:
  Walk(const Reduction& reduction, const ConstView& input, Device device, Timing& timing)
      : reduction_(reduction),
        input_(input),
        device_(device),
        timing_(timing),
        axes_(axes_or_all(reduction.axes)),
        mask_(axes_.mask(info_of(reduction.op).name, input.shape)) {
    // Errors should speak of the whole tensor, and not of a piece.
    const std::vector<View> layouts = output_layouts(reduction, input);
    Options options = reduction.options;
    if (reduction.lengths) options.lengths = *reduction.lengths;
    if (reduction.tokens) options.tokens = *reduction.tokens;
    check_call(reduction.op, input, axes_, layouts, options);
    if (options.lengths) check_lengths(name(), *options.lengths, input.shape.back());
    for (const View& layout : layouts) outputs_.emplace_back(layout.dtype, layout.shape);
  }

  Dims shape_for(std::int64_t piece_bytes) const {
    return piece_shape(input_, mask_, piece_bytes / size_of(input_.dtype), rule_of(reduction_));
  }

  std::vector<Array> run(const Dims& piece) const {
    const bool merges = with_extent(piece, ~mask_, 1) != with_extent(input_.shape, ~mask_, 1);
    const int passes = merges && is_softmax() ? 2 : 1;
    Progress progress(name(), passes * bytes_in(input_.shape));
    const Box whole{with_extent(input_.shape, ~0ULL, 0), input_.shape};
    for_each_box(whole, piece, ~mask_, [&](const Box& band) {
      if (merges) {
        merge_band(band, piece, progress);
      } else {
        reduce_band(band);
        progress.advance(bytes_in(band.shape));
      }
    });
    return outputs_;
  }

 private:
  std::string_view name() const { return info_of(reduction_.op).name; }
  bool is_softmax() const { return info_of(reduction_.op).family == Family::kSoftmax; }
  std::int64_t bytes_in(const Dims& shape) const {
    return element_count(shape) * size_of(input_.dtype);
  }
  Dims result_with_all_axes(const Dims& shape) const {
    return result_shape(reduction_.op, shape, axes_, true, reduction_.options.k);
  }

  // The band's own lengths or tokens.
  std::optional<Array> numbers_of(const Box& band, const std::optional<Array>& all) const {
    if (!all) return {};
    const Box rows{band.start, with_extent(band.shape, mask_, 1)};
    Array numbers(all->view().dtype, result_shape(Op::kSum, band.shape, axes_));
    convert(part_of(reshaped(*all, with_extent(input_.shape, mask_, 1)), rows),
            reshaped(numbers, rows.shape));
    return numbers;
  }

  void store(const std::vector<Array>& results, const Box& box) const {
    const Box place{box.start, result_with_all_axes(box.shape)};
    for (std::size_t number = 0; number < results.size(); ++number) {
      convert(reshaped(results[number], place.shape),
              part_of(reshaped(outputs_[number], result_with_all_axes(input_.shape)), place),
              reduction_.options);
    }
  }

  void reduce_band(const Box& band) const {
    Reduction part = reduction_;
    part.lengths = numbers_of(band, reduction_.lengths);
    part.tokens = numbers_of(band, reduction_.tokens);
    std::optional<Array> storage;
    store(run_reduction(part, gathered(part_of(input_, band), part.options, storage), device_,
                        timing_),
          band);
  }

  void merge_band(const Box& band, const Dims& piece, Progress& progress) const {
    const std::optional<Array> tokens = numbers_of(band, reduction_.tokens);
    Options options = reduction_.options;
    if (tokens) options.tokens = *tokens;
    const PartialReduction reduction(reduction_.op, input_.dtype, band.shape, axes_, options,
                                     reduction_.result_type);
    const auto for_each_shard = [&](const auto& work) {
      for_each_box(band, piece, mask_, [&](const Box& box) {
        Stopwatch stopwatch;
        std::optional<Array> on_host;
        std::optional<Array> on_card;
        const ConstView shard =
            upload(gathered(part_of(input_, box), options, on_host), device_, on_card);
        timing_.copy_seconds += stopwatch.lap();
        work(box, shard, reduction.reduce(shard, box.start[std::countr_zero(mask_)]));
        timing_.reduce_seconds += stopwatch.lap();
        progress.advance(bytes_in(box.shape));
      });
    };

    StateTree tree(reduction);
    for_each_shard(
        [&](const Box&, const ConstView&, PartialState own) { tree.add(std::move(own)); });
    const PartialState whole = tree.take();
    timing_.input_bytes += bytes_in(band.shape);
    if (!is_softmax()) return store(reduction.finish(whole), band);
    for_each_shard([&](const Box& box, const ConstView& shard, const PartialState& own) {
      const Array result(outputs_.front().view().dtype, box.shape, device_);
      reduction.normalize(shard, own, whole, result);
      store({device_.is_cuda() ? result.to(Device::cpu()) : result}, box);
    });
  }

  const Reduction& reduction_;
  ConstView input_;
  Device device_;
  Timing& timing_;
  Axes axes_;
  std::uint64_t mask_;
  std::vector<Array> outputs_;
};

}  // namespace

std::vector<Array> run_in_pieces(const Reduction& reduction, const ConstView& input, Device device,
                                 Timing& timing) {
  const std::int64_t bytes = std::ssize(io::bytes_of(input));
  if (reduction.piece_bytes && bytes > *reduction.piece_bytes) {
    const Walk walk(reduction, input, device, timing);
    return walk.run(walk.shape_for(*reduction.piece_bytes));
  }
  try {
    return run_reduction(reduction, input, device, timing);
  } catch (const OutOfMemoryError&) {
    if (!device.is_cuda() || reduction.piece_bytes || bytes == 0) throw;
  }

  // Results and scratch memory need room too, so only a trial shows what fits. A piece that is too
  // large nearly always fails at once.
  const Walk walk(reduction, input, device, timing);
  const Timing before = timing;
  for (std::int64_t limit = std::min(bytes / 2, kUsualPieceBytes);; limit /= 2) {
    const Dims piece = walk.shape_for(limit);
    try {
      return walk.run(piece);
    } catch (const OutOfMemoryError& error) {
      timing = before;
      if (piece != walk.shape_for(0)) continue;
      throw OutOfMemoryError(concat(error.what(), "; a sort, --lengths and --invariant need room ",
                                    "for a whole row, so use --device cpu"));
    }
  }
}

}  // namespace warpfold::cli
