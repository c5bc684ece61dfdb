// What NVRTC takes and what it refuses. These need no GPU.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "gpu/embedded_headers.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/nvrtc_library.hpp"
#include "warpfold/error.hpp"

namespace warpfold::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

class DeviceHeaders : public ::testing::Test {
 protected:
  void SetUp() override {
    if (gpu::nvrtc_version().empty()) GTEST_SKIP() << "NVRTC was not found";
  }

  static gpu::Compilation compile(const std::string& header, const std::string& body) {
    return gpu::compile(
        {"kernel", concat("#include \"warpfold/device/", header, ".cuh\"\n",
                          "using namespace warpfold::device;\n",
                          "extern \"C\" __global__ void kernel(float* data) {\n", body, "\n}\n")},
        90);
  }
};

TEST_F(DeviceHeaders, CompileAlone) {
  const std::pair<const char*, const char*> uses[] = {
      {"lanes", "*data = cluster_reduce<4>(*data, [](float a, float b) { return a + b; });"},
      {"combine", "*data = cluster_reduce<4>(*data, Add{});"},
      {"clusters", "*data = reduce_with_index<4>(*data, lane_id(), Max{}, 7).index;"},
      {"layout_plan",
       "static_assert(plan_reduction(nested_layout({.batch_tile = {3}}), {0}).folded == 3);"},
      {"presets", "static_assert(wgmma_layout(64).registers == 32);"},
      {"tile", R"(using Columns = TileReduction<wgmma_layout(64), 0>;
                  __shared__ float shared[Columns::kSharedElements];
                  float sums[Columns::kValues];
                  Columns::reduce([=](int r) { return data[r]; }, sums, Add{}, shared);
                  *data = sums[0] + sums[15];)"}};
  for (const auto& [header, body] : uses) {
    const gpu::Compilation compiled = compile(header, body);
    EXPECT_THAT(compiled.log, Not(HasSubstr("warning"))) << header;
    EXPECT_LE(compiled.stack_bytes, 0) << header;
  }
}

// The library's own options make every function a device function, which users' need not.
TEST_F(DeviceHeaders, NeedNoOptionButTheStandard) {
  const char* source = R"(#include "warpfold/device/tile.cuh"
    using namespace warpfold::device;
    extern "C" __global__ void kernel(float* data, Half* halves) {
      using Columns = TileReduction<wgmma_layout(8), 0>;
      float tile[4] = {data[tile_index<wgmma_layout(8), 1>(1)]}, sums[2] = {};
      Columns::accumulate(tile, sums, Add{}, data);
      Columns::broadcast(sums, tile);
      Half few[3] = {halves[0], halves[1], halves[2]};
      cluster_reduce<8>(few, Max{});
      cluster_reduce<8>(few, [](Half left, Half) { return left; }, first_lanes(5));
      if (holds_first_copy<bit_layout({.lanes = {{1}, {0}}})>()) halves[0] = few[2];
      *data = reduce_with_index<4>(double{tile[3]}, lane_id(), Min{}).index + Mul::identity<float>();
    })";
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const gpu::EmbeddedHeader* header : gpu::headers_named_in(source)) {
    names.push_back(header->name);
    texts.push_back(header->text);
  }
  const gpu::Nvrtc& api = gpu::nvrtc();
  const char* options[] = {"-std=c++20", "--gpu-architecture=sm_90"};
  gpu::rtc::Program program = nullptr;
  api.nvrtcCreateProgram(&program, source, "kernel.cu", static_cast<int>(names.size()),
                         texts.data(), names.data());
  const gpu::rtc::Result result = api.nvrtcCompileProgram(program, 2, options);
  std::size_t size = 0;
  api.nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  api.nvrtcGetProgramLog(program, log.data());
  api.nvrtcDestroyProgram(&program);
  EXPECT_EQ(result, gpu::rtc::Result::kSuccess) << log;
}

TEST_F(DeviceHeaders, RefuseTheImpossibleInPlainWords) {
  const auto use = [](const std::string& arguments,
                      const std::string& tile = "[](int) { return 1; }") {
    return concat("using R = TileReduction<", arguments, ">; float v[R::kValues], three[3] = {};",
                  "R::reduce(", tile, ", v, Add{});");
  };
  const auto lanes = [&](const char* counts, const char* strides) {
    return use(concat("nested_layout({.thread_tile = {", counts, "}, .thread_strides = {", strides,
                      "}}), 0"));
  };
  const std::pair<std::string, const char*> refusals[] = {
      {"cluster_reduce<24>(1, Add{});", "size must be a power of two"},
      {"cluster_reduce<0>(1, Add{});", "size must be a power of two"},
      {"cluster_reduce<4, 3>(1, Add{}, 7);", "stride must be a power of two"},
      {"cluster_reduce<4, 16>(1, Add{});", "must not exceed the warp's width"},
      {"cluster_reduce<65536, 65536>(1, Add{});", "must not exceed the warp's width"},
      {"float v[4] = {}; cluster_reduce<64>(v, Add{});", "must not exceed the warp's width"},
      {"cluster_reduce<4>(1.F, Xor{});", "this kind is for integers"},
      {"cluster_reduce<4>(1, MaxNumF{});", "this kind is for floating-point types"},
      {"struct S { int a, b; }; cluster_reduce<4>(S{}, Add{});", "a functor of its own"},
      {"reduce_with_index<4>(1, 0, Add{});", "only a minimum or a maximum has an index"},
      {lanes("24", "1"), "a number of lanes that is a power of two"},
      {lanes("4, 3", "3, 1"), "must lie a power of two apart"},
      {lanes("4, 4", "1, 2"), "claim the same lanes"},
      {use("mfma_16x16_layout(), 0"), "needs more lanes than a warp has"},
      {use("wgmma_layout(12), 1"), "no accumulator of this shape"},
      {use("mma_sync_layout(), 2"), "has no such axis"},
      {use("wgmma_layout(8), 0"), "spans warps"},
      {use("mma_sync_layout(), 1", "three"), "one element for each of the layout's registers"},
      {"tile_index<mma_sync_layout(), 2>(0);", "has no such axis"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { compile("tile", refusal.first); },
                ThrowsMessage<CompileError>(HasSubstr(refusal.second)))
        << refusal.first;
  }
}

}  // namespace
}  // namespace warpfold::testing
