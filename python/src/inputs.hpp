// Inputs that the C++ API takes in one layout only: lengths, tokens, and what a sort flattens.
#pragma once

#include "arguments.hpp"
#include "library.hpp"

namespace warpfold::python {

/// Describes `lengths` or `tokens` as they are. Throws TypeError unless they are integers.
nb::object open_row_numbers(const Call& call, Parameter parameter, nb::handle array, View& view);

/// Makes `view` a vector of the same elements in row-major order. False, and no change, if no
/// single stride reaches them.
bool flatten(View& view);

/// Brings a call's inputs into those layouts, by copies on its stream where need be, and keeps
/// their memory alive.
class Staging {
 public:
  Staging(const Call& call, const Library& library, Options& options)
      : call_(call), library_(library), options_(options), must_wait_(!library.shares_streams()) {}

  void flatten_input(View& input);

  /// Sets the lengths or the tokens of the options.
  void add_row_numbers(Parameter parameter, nb::handle array, Device device);

  /// Whether some array's library cannot order its work after ours.
  bool must_wait() const { return must_wait_; }

 private:
  void replace_by_dense_copy(View& view, DType dtype);

  const Call& call_;
  const Library& library_;
  Options& options_;
  bool must_wait_;
  std::vector<nb::object> owners_;
};

}  // namespace warpfold::python
