#include "device/batch.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"

namespace warpfold::testing {
namespace {

constexpr int kSharedBytes = 32 << 10;

// Users' blocks need not be flat. The structs stand in for those of CUDA's headers.
constexpr std::string_view kPreamble = R"(
#undef WARPFOLD_FLAT_BLOCKS
#include "warpfold/device/block.cuh"
#include "warpfold/device/tile.cuh"
using namespace warpfold::device;
struct __half { private: uint16 bits; };
struct __nv_bfloat16 { private: uint16 bits; };
struct alignas(4) __half2 { __half x, y; };
struct alignas(4) __nv_bfloat162 { __nv_bfloat16 x, y; };

struct Io {
  const uint64* in;
  uint64* out;
  template <class T> WARPFOLD_DEVICE T get(int row) const {
    return bit_cast<T>(static_cast<BitsOf<T>>(in[row * blockDim.x]));
  }
  template <class T> WARPFOLD_DEVICE void put(int row, T value) const {
    out[row * blockDim.x] = bit_cast<BitsOf<T>>(value);
  }
  template <class T, int kCount> WARPFOLD_DEVICE void load(T (&values)[kCount]) const {
    for (int i = 0; i < kCount; ++i) values[i] = get<T>(i);
  }
  template <class T, int kCount> WARPFOLD_DEVICE void store(const T (&values)[kCount]) const {
    for (int i = 0; i < kCount; ++i) put(i, values[i]);
  }
};
)";

}  // namespace

Row Batch::row(const std::function<Bits(int)>& value) const {
  Row values(threads_);
  for (int thread = 0; thread < threads_; ++thread) values[thread] = value(thread);
  return values;
}

void Batch::add(const std::string& code, const std::vector<Row>& inputs, int outputs,
                Expected expected) {
  body_ += concat("case_", cases_.size(), "({in + ", inputs_.size(), ", results + ",
                  outputs_ * threads_, "}, t);\n");
  for (const Row& input : inputs) inputs_.insert(inputs_.end(), input.begin(), input.end());
  cases_.push_back({code, outputs_, outputs, std::move(expected)});
  outputs_ += outputs;
}

void Batch::expect_everywhere(const std::string& expression, Bits value) {
  add(concat("io.put(0, ", expression, ");"), {}, 1, [value](int, int) { return value; });
}

void Batch::check(const std::string& declarations) const {
  // A function for each case keeps the compilers' time linear in their number.
  std::string text = concat("#define WARPFOLD_WARP_SIZE ", width_, kPreamble, declarations, '\n');
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    text += concat("__device__ __noinline__ void case_", i, "(const Io io, const int t) {\n",
                   cases_[i].code, "\n}\n");
  }
  const gpu::KernelSource source = test_source(R"(
    const uint64* in = reinterpret_cast<uint64*>(scratch) + t;
    uint64* results = reinterpret_cast<uint64*>(out) + t;
  )" + body_,
                                               text);

  const auto upload = [](const std::vector<Bits>& cells) {
    Array host(DType::kUInt64, {std::ssize(cells) + 1}, Device::cpu());
    std::ranges::copy(cells, static_cast<Bits*>(host.view().data));
    return host.to(Device::cuda());
  };
  const Array in = upload(inputs_);
  const Array out = upload(Row(static_cast<std::size_t>(outputs_) * threads_, 0xbadbadbadbadbad));
  const TestArguments arguments = {.out = out.view().data, .scratch = in.view().data};
  gpu::launch(gpu::load_kernel(0, source),
              {.block_threads = threads_, .shared_bytes = kSharedBytes}, &arguments, nullptr);
  const Array copy = out.to(Device::cpu());

  for (const Case& one : cases_) {
    const Bits* cells = static_cast<const Bits*>(copy.view().data) + one.first_output * threads_;
    int checked = 0;
    for (int cell = 0; cell < one.outputs * threads_; ++cell) {
      const std::optional<Bits> expected = one.expected(cell / threads_, cell % threads_);
      checked += expected ? 1 : 0;
      if (!expected || cells[cell] == *expected) continue;
      ADD_FAILURE() << concat(one.code, "\nrow ", cell / threads_, ", thread ", cell % threads_,
                              ": 0x", std::hex, cells[cell], " should be 0x", *expected);
      break;
    }
    EXPECT_GT(checked, 0) << one.code;
  }
}

void OnDevice::SetUp() {
  if (std::getenv("WARPFOLD_REQUIRE_CUDA") != nullptr) {
    ASSERT_EQ(gpu::why_unusable(0), "");
  }
  WARPFOLD_SKIP_WITHOUT_GPU();
  if (width() != 32 && !on_emulator()) GTEST_SKIP() << "only the emulator has warps of 64 lanes";
}

}  // namespace warpfold::testing
