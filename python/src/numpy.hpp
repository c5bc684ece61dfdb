// NumPy's element types, which CuPy uses too.
#pragma once

#include "library.hpp"

namespace warpfold::python {

/// Call this before the functions below.
void import_numpy();

/// Ignores the byte order. Throws TypeError.
DType from_numpy_dtype(const Call& call, nb::handle dtype);

nb::object to_numpy_dtype(DType dtype);

}  // namespace warpfold::python
