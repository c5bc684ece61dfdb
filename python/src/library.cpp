#include "library.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

const Library& library_named(std::string_view name) {
  struct Entry {
    std::string_view name;
    const Library* (*make)();
    const Library* library = nullptr;
  };
  static std::array<Entry, 5> entries = {{{"numpy", make_numpy_library},
                                          {"torch", make_torch_library},
                                          {"cupy", make_cupy_library},
                                          {"jax", make_jax_library},
                                          {"dlpack", make_dlpack_library}}};
  Entry& entry = *std::ranges::find(entries, name, &Entry::name);
  if (entry.library == nullptr) {
    // An import lets other threads run, so a guarded static could deadlock. The first one wins.
    const Library* made = entry.make();
    if (entry.library == nullptr) entry.library = made;
  }
  return *entry.library;
}

}  // namespace

const Library& library_of(nb::handle array) {
  struct Known {
    nb::handle type;  // Owned, so that no other type can take its address.
    const Library* library = nullptr;
  };
  static std::array<Known, 16> recent;
  static std::size_t next = 0;

  const nb::handle type = array.type();
  for (const Known& known : recent) {
    if (known.type.is(type)) return *known.library;
  }
  const Library& library =
      library_named(text_of(import_from("warpfold._interop", "library_name")(array)));
  const Known evicted = std::exchange(recent[next++ % recent.size()], {type.inc_ref(), &library});
  evicted.type.dec_ref();
  return library;
}

void throw_unsupported_dtype(const Call& call, std::string_view name) {
  throw TypeError(concat(call.info.name, ": elements of type ", name,
                         " are not supported; convert ",
                         "them to bool, an integer type, float16, bfloat16, float32 or float64"));
}

bool strides_to_elements(View& view) {
  const int size = size_of(view.dtype);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] % size != 0 && view.shape[axis] > 1) return false;
    view.strides[axis] /= size;
  }
  return true;
}

}  // namespace warpfold::python
