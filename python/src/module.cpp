// The extension module, warpfold._native.
#include "bindings.hpp"
#include "gpu/nvrtc.hpp"
#include "warpfold/system.hpp"

NB_MODULE(_native, module) {
  using namespace warpfold;
  using namespace warpfold::python;

  module.attr("VERSION") = to_python(version());
  module.def("add_nvrtc_directory",
             [](const nb::bytes& path) { gpu::add_nvrtc_directory(path.c_str()); });
  bind_aten(module);
  bind_operations(module);
  bind_partial(module);
  bind_reduction(module);
  bind_reports(module);
  bind_tuning(module);
}
