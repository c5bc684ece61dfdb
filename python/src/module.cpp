// The extension module, warpfold._native.
#include "bindings.hpp"
#include "gpu/nvrtc.hpp"
#include "warpfold/error.hpp"
#include "warpfold/system.hpp"

NB_MODULE(_native, module) {
  using namespace warpfold;
  using namespace warpfold::python;

  // Translators are shared with other extensions, so this one lets their exceptions pass.
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const Error&) {
      set_python_error(error);
    }
  });

  module.attr("VERSION") = to_python(version());
  module.def("add_nvrtc_directory",
             [](const nb::bytes& path) { gpu::add_nvrtc_directory(path.c_str()); });
  bind_operations(module);
  bind_reports(module);
}
