// How each family of operations makes, merges and finishes partial states.
#pragma once

#include <cstdint>
#include <vector>

#include "tensor/partial/rows.hpp"

namespace warpfold::partial {

struct Method;

/// What all shards of one reduction have in common.
struct Job {
  Op op;
  const Method* method;
  DType input;
  DType result;
  Dims shape;  ///< With an extent of one along the reduced axes.
  std::uint64_t mask;
  Options options;  ///< Without the tokens.
  std::vector<std::int64_t> tokens{};

  std::int64_t rows() const { return element_count(shape); }

  /// The type in which exponentials are summed.
  DType real() const { return result == DType::kFloat64 ? result : DType::kFloat32; }
};

struct State {
  std::int64_t count;  ///< Of each row's elements.
  Fields fields;
};

/// None of these meets an empty shard, or a state whose count is zero.
struct Method {
  std::vector<DType> (*field_types)(const Job& job);

  /// The shard's elements need no more rounding to be of the result's type.
  Fields (*reduce)(const Job& job, const Rows& shard, std::int64_t start);

  Fields (*merge)(const Job& job, const State& first, const State& second);

  /// A field for each output, which may be of a wider type than the output.
  Fields (*finish)(const Job& job, const State& whole);
};

/// Operations whose results, kept wide, are reduced once more: a sum of sums, a norm of norms.
extern const Method kFolding;

/// Operations that choose elements and tell their indices.
extern const Method kSelecting;

/// Means, variances and describe.
extern const Method kMoments;

/// softmax, log_softmax and logprobs.
extern const Method kWeighing;

/// `count` fields of float64 zeros.
Fields new_fields(const Job& job, std::size_t count);

/// See PartialReduction::share. Here `own` may be empty.
Array shares(const Job& job, const State& own, const State& whole);

}  // namespace warpfold::partial
