// The menu's kernels without nvcc, so that the emulator can run them.
#include "gpu/nvrtc.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "custom/reductions.hpp"
#include "gpu/device.hpp"
#include "gpu/driver.hpp"

namespace warpfold::test {
namespace {

custom::GpuFunction compile_entry(std::string_view type, int entry) {
  std::string reducers = try_read_file(WARPFOLD_TEST_REDUCERS).value();
  reducers.erase(0, reducers.find("#include"));
  const std::string text =
      concat(reducers, "#include \"warpfold/device/custom/menu.cuh\"\n",
             "#include \"warpfold/device/kernels/reduce.cuh\"\n",
             "using namespace warpfold::device;\n", "using Op = warpfold::test::", type, ";\n",
             "constexpr Settings kSettings = menu_settings(static_cast<MenuEntry>(", entry,
             "), {sizeof(Op::Input), input_count<Op>(), sizeof(Op::State)});\n",
             "extern \"C\" __global__ void __launch_bounds__(kSettings.geometry.threads)\n",
             "menu(const __grid_constant__ ArgumentsFor<kSettings> call) { reduce<Op, "
             "kSettings>(call); }");
  const int architecture = gpu::device_limits(0).architecture;
  const std::string cubin = gpu::cached_cubin({"menu", text}, architecture);

  const gpu::Driver& api = gpu::driver();
  gpu::cu::Library library = nullptr;
  gpu::cu::LibraryKernel kernel = nullptr;
  gpu::cu::Function function = nullptr;
  gpu::check(
      api.cuLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
      "load a kernel");
  gpu::check(api.cuLibraryGetKernel(&kernel, library, "menu"), "find a kernel");
  gpu::check(api.cuKernelGetFunction(&function, kernel), "find a kernel");
  return {function, architecture};
}

}  // namespace

Reduction reduction_of(const Checksum& checksum) {
  return {custom::signature_of(checksum, "checksum"), device::HostLoopsOf<Checksum>::kLoops,
          [](int entry) { return compile_entry("Checksum", entry); }};
}

Reduction reduction_of(const PlainSum& sum) {
  return {custom::signature_of(sum, "plain_sum"), device::HostLoopsOf<PlainSum>::kLoops,
          [](int entry) { return compile_entry("PlainSum", entry); }};
}

}  // namespace warpfold::test
