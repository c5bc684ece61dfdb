// The entry point that `mlir-opt --load-pass-plugin` looks for.
#include <mlir/Tools/Plugins/PassPlugin.h>

#include "mlir/passes/passes.hpp"

extern "C" [[gnu::visibility("default")]] mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "warpfold", WARPFOLD_VERSION, warpfold::passes::register_all};
}
