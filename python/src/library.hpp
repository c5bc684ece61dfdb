// What the bindings need from an array library: views of its arrays, new arrays, its stream.
#pragma once

#include <optional>

#include "interpreter.hpp"
#include "warpfold/op.hpp"

namespace warpfold::python {

/// What a library may need to know about the call that it serves.
struct Call {
  const OpInfo& info;
  nb::handle input;
  std::optional<Stream> stream;  ///< Set if the caller chose one.
};

enum class Access : std::uint8_t { kRead, kWrite };

class Library {
 public:
  virtual ~Library() = default;

  /// Describes `array` in `view`. The result keeps that memory alive, and is a copy where a view
  /// cannot describe the array itself.
  virtual nb::object open(const Call& call, nb::handle array, Access access, View& view) const = 0;

  /// Makes a dense array of `view`'s type, shape and device, and sets `view.data`.
  virtual nb::object allocate(const Call& call, View& view) const = 0;

  /// Throws if the results, computed behind the library's back, would mislead the caller.
  virtual void check_input(const Call& /*call*/, const View& /*input*/,
                           const Dims& /*result*/) const {}

  virtual Stream current_stream(Device /*device*/) const { return nullptr; }

  /// False if the library cannot order its work after ours, so that a call must wait for the GPU.
  virtual bool shares_streams() const { return true; }

  /// Whether an array of `other` may be the `out` of a call on an array of this library.
  virtual bool writes_to(const Library& other) const { return &other == this; }

  /// What the caller gets for an array from `allocate`, once the call has written it.
  virtual nb::object finish(const Call& /*call*/, nb::object result) const { return result; }

  /// Follows a write to `opened`, which `open` returned for `array`.
  virtual void commit(nb::handle /*array*/, nb::handle /*opened*/) const {}
};

/// The library that serves `array`: NumPy's for anything that no other one claims.
const Library& library_of(nb::handle array);

// Each of these imports its library. `library_of` calls one at most once, and keeps the result.
const Library* make_numpy_library();
const Library* make_torch_library();
const Library* make_cupy_library();
const Library* make_jax_library();
const Library* make_dlpack_library();

[[noreturn]] void throw_unsupported_dtype(const Call& call, std::string_view name);

/// Converts `view.strides` from bytes to elements. False if one is no multiple of the item size.
bool strides_to_elements(View& view);

}  // namespace warpfold::python
