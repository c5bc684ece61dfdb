// The parts of the extension module, one for each source file that defines functions.
#pragma once

#include <span>

#include "arguments.hpp"
#include "library.hpp"

namespace warpfold::python {

/// What `warpfold.torch` calls.
void bind_aten(nb::module_& module);

/// One function for each entry of `all_ops()`.
void bind_operations(nb::module_& module);

/// What `warpfold.distributed` calls.
void bind_partial(nb::module_& module);

/// What `Reduction` calls.
void bind_reduction(nb::module_& module);

/// `explain` and `info`.
void bind_reports(nb::module_& module);

/// `tune_layout`, which `tune` calls.
void bind_tuning(nb::module_& module);

/// `reduce`, without the GIL where that pays. With `wait` it returns once the GPU has finished.
void run_operation(const Call& call, const View& input, const Axes& axes,
                   std::span<const View> outputs, const Options& options, bool wait = false);

/// Describes the arrays of `out=` in `views`, whose types and shapes say what the call expects.
/// `opened` receives what `Library::open` returns.
void open_outputs(const Call& call, const Library& library, const Arguments& arguments,
                  std::span<View> views, std::span<nb::object> opened);

}  // namespace warpfold::python
