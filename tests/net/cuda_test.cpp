// The engine on a GPU, real or emulated, against the tests' own evaluator; and its source in NVRTC.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "gpu/device.hpp"
#include "gpu/nvrtc.hpp"
#include "net/books.hpp"
#include "net/cuda/card.hpp"
#include "net/cuda/source.hpp"
#include "net/lower/lower.hpp"
#include "net/machine.hpp"
#include "net/many_programs.hpp"
#include "net/outsized.hpp"
#include "net/passage.hpp"
#include "net/print.hpp"
#include "net/random_nets.hpp"
#include "net/reference_net.hpp"
#include "warpfold/device/net/rules.hpp"

namespace warpfold::net::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

constexpr const char* kCompile = "WARPFOLD_NET_COMPILE";
constexpr const char* kHostTurns = "WARPFOLD_NET_HOST_TURNS";
constexpr std::size_t kOneBlockBytes = 4 << 20;
constexpr std::size_t kThreeBlocksBytes = 12 << 20;

// `@main` chooses one of these by its first argument, so that they all share a kernel.
enum Example { kUneven, kDeep, kChurn, kRatio, kEndless, kGreedy, kSorted };
constexpr const char* kExamples = R"(
  @main = (?((@uneven (?((@deep (?((@churn (?((@ratio (?((@endless @main1) a) a)) b) b)) c) c))
            d) d)) e) e)
  @main1 = (?((@greedy (* @sorted)) r) r)
  @uneven = (?((1 @uneven1) r) r)
  @uneven1 = ({a $([:/2] b)} r) & @uneven ~ (a $([+] $(c r))) & @uneven ~ (b c)
  @deep = (?((0 @deep1) r) r)
  @deep1 = (n r) & @deep ~ (n $([+3] r))
  @tree = (?((1 @tree1) r) r)
  @tree1 = ({a b} (c d)) & @tree ~ (a c) & @tree ~ (b d)
  @leaves = (?(((a a) @leaves1) r) r)
  @leaves1 = ({a b} ((c d) r)) & @leaves ~ (a (c $([+] $(e r)))) & @leaves ~ (b (d e))
  @churn = (n r) & @churn0 ~ (n (0 r))
  @churn0 = (?(((a a) @churn1) r) r)
  @churn1 = (n ($([+] $(count sum)) r))
    & @tree ~ (12 t) & @leaves ~ (12 (t {count $([&0] $([+] $(n m)))})) & @churn0 ~ (m (sum r))
  @ratio = (?((@ratio0 @ratio1) r) r)
  @ratio0 = r & @divide ~ (0 r)
  @ratio1 = ({a b} r) & @ratio ~ (a $([+] $(c r))) & @ratio ~ (b c)
  @divide = ($([/7] r) r)
  @endless = ($([+1] n) r) & @endless ~ (n r)
  @greedy = (n r) & @tree ~ (n r)
  @sorted = ({m n} r) & @keys ~ (m (0 t)) & @sort ~ (n (0 (t r)))
  @keys = (?((($([*7919] $([:%1000] k)) k) @keys1) r) r)
  @keys1 = ({m n} ($([*2] {x $([+1] y)}) (a b))) & @keys ~ (m (x a)) & @keys ~ (n (y b))
  @sort = (?(((* (t t)) @sort1) r) r)
  @sort1 = ({$([+1] l) {m n}} (s ((a b) r)))
    & @sort ~ (m (0 (a c))) & @sort ~ (n (1 (b d))) & @merge ~ (l (s ((c d) r)))
  @merge = (?(((* (t t)) @merge1) r) r)
  @merge1 = ({l {m n}} ({s {t u}} ((a b) (e f))))
    & @order ~ (l (s (a (b (c d))))) & @merge ~ (m (t (c e))) & @merge ~ (n (u (d f)))
  @order = (?((@order0 @order1) r) r)
  @order0 = (s ({a $([>] $(c $([^] $(s k))))} ({b c} r))) & @swap ~ (k (a (b r)))
  @order1 = ({m n} ({s t} ((a b) ((c d) ((e g) (f h))))))
    & @order ~ (m (s (a (c (e f))))) & @order ~ (n (t (b (d (g h)))))
  @swap = (?(((a (b (a b))) (* (c (d (d c))))) r) r)
)";

const Book& examples() {
  static const Book book = book_of(kExamples);
  return book;
}

Settings on_card(std::size_t memory_bytes = kThreeBlocksBytes) {
  Settings settings;
  settings.engine = EngineKind::kCuda;
  settings.memory_bytes = memory_bytes;
  settings.timeout_seconds = 300;
  return settings;
}

Port u24(uint32 value) { return make_number(NumberKind::kU24, value); }

std::string run(Machine& machine, Example example, uint32 size) {
  const Port result = machine.apply(machine.apply(machine.start(), u24(example)), u24(size));
  const Net net = machine.read(result);
  return print_tree(examples(), net, net.root);
}

std::string run(const Settings& settings, Example example, uint32 size) {
  Machine machine(examples(), settings);
  return run(machine, example, size);
}

// The leaves under `@uneven ~ (size r)`. It makes one call fewer than twice as many.
uint64 uneven_leaves(uint32 size) {
  std::vector<uint64> leaves = {1};
  for (uint32 less = 0; less < size; ++less) leaves.push_back(leaves[less] + leaves[less / 2]);
  return leaves.back();
}

std::string reduced(const Book& book, const Settings& settings) {
  Machine machine(book, settings);
  const Net net = machine.read(machine.start());
  return print_tree(book, net, net.root);
}

// The host takes no turns unless a test allows them, so that the lanes do all the work.
class Cuda : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv(kHostTurns, "0", 1);
    const std::string problem = gpu::why_unusable(0);
    if (problem.empty()) return;
    if (std::getenv("WARPFOLD_REQUIRE_CUDA") != nullptr) FAIL() << problem;
    GTEST_SKIP() << problem;
  }

  void TearDown() override {
    unsetenv(kHostTurns);
    unsetenv(kCompile);
  }
};

TEST_F(Cuda, InterpretsRandomNetsAndPrograms) {
  setenv(kCompile, "0", 1);
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    const Book book = seed % 4 == 0 ? random_program(seed, {.may_divide_by_zero = seed % 12 == 0})
                                    : random_book(seed, 4 + seed % 24);
    const Evaluation expected = evaluate(book);
    if (expected.succeeded()) {
      ASSERT_EQ(reduced(book, on_card(kOneBlockBytes)), expected.result) << print_book(book);
    } else {
      ASSERT_THROW(reduced(book, on_card(kOneBlockBytes)), RunError) << print_book(book);
    }
  }
}

TEST_F(Cuda, CompiledProgramsGiveOneResultInEveryRun) {
  std::vector<Book> books;
  for (std::uint64_t seed = 40; seed < 44; ++seed) {
    books.push_back(random_program(seed, {.depth = 9, .most_interactions = 100'000}));
  }
  const Book book = joined(books);
  const std::string expected = evaluate(book, 10'000'000).outcome();
  for (int repeat = 0; repeat < 10; ++repeat) ASSERT_EQ(reduced(book, on_card()), expected);
}

// A bitonic sort has calls with several results, constant arguments and spare cells, and lanes
// give them away at every point.
TEST_F(Cuda, LanesShareASort) {
  constexpr uint32 kDepth = 9;
  std::vector<uint32> keys(1 << kDepth);
  for (uint32 index = 0; index < keys.size(); ++index) keys[index] = index * 7919 % 1000;
  std::ranges::sort(keys);
  std::vector<std::string> trees(keys.size());
  std::ranges::transform(keys, trees.begin(), [](uint32 key) { return concat(key); });
  for (std::size_t step = 1; step < trees.size(); step *= 2) {
    for (std::size_t first = 0; first < trees.size(); first += 2 * step) {
      trees[first] = concat("(", trees[first], " ", trees[first + step], ")");
    }
  }
  for (const std::size_t bytes : {kOneBlockBytes, kThreeBlocksBytes}) {
    EXPECT_EQ(run(on_card(bytes), kSorted, kDepth), trees.front());
  }
}

TEST_F(Cuda, CallsAndDataHaveAnySize) {
  const Book book = joined({outsized_calls(), outsized_data()});
  EXPECT_EQ(reduced(book, on_card()), evaluate(book, 10'000'000).outcome());
}

TEST_F(Cuda, CountsAsTheCpuDoes) {
  constexpr uint32 kSize = 150;
  Settings settings = on_card();
  settings.profile = true;
  Machine machine(examples(), settings);
  EXPECT_EQ(run(machine, kUneven, kSize), concat(uneven_leaves(kSize) % (1 << 24)));
  const Statistics statistics = machine.statistics();
  EXPECT_EQ(statistics.engine, "cuda");
  EXPECT_EQ(statistics.workers, 384);

  settings.engine = EngineKind::kInterpreter;
  Machine on_cpu(examples(), settings);
  run(on_cpu, kUneven, kSize);
  EXPECT_EQ(statistics.interactions, on_cpu.statistics().interactions);
  for (std::size_t index = 0; index < statistics.profile.size(); ++index) {
    EXPECT_EQ(statistics.profile[index].calls, on_cpu.statistics().profile[index].calls);
    if (examples().definitions[index].name != "uneven") continue;
    EXPECT_GE(statistics.profile[index].calls, 2 * uneven_leaves(kSize) - 2);
  }
}

TEST_F(Cuda, OneTaskSpreadsToEveryBlock) {
  const Book book = book_of(R"(
    @main = r & @both ~ (50 r)
    @both = (?((1 @both1) r) r)
    @both1 = ({a b} r) & @both ~ (a $([+] $(c r))) & @both ~ (b c))");
  const Program program = fused_program(book, false);
  const Settings settings = on_card();
  Heap heap(settings.memory_bytes);
  HostWorker host(heap, program.code());
  const CudaSource source = interpreter_cuda_source();
  Card card({book, program, settings, Clock::now()}, heap, source,
            gpu::load_kernel(0, source.kernel));
  begin_definition(host.worker, program, book.main);
  begin_reduction(host.worker);
  card.enter(host.worker.tasks);
  // Where blocks run one after another, or under a sanitizer, that takes several slices.
  std::size_t lanes = 0;
  for (int slice = 0; slice < 200 && lanes <= card.lanes() - kBlockLanes; ++slice) {
    lanes = card.run_slice(1 << 20).report.lanes_with_tasks;
  }
  EXPECT_GT(lanes, card.lanes() - kBlockLanes);
}

TEST_F(Cuda, TheWholeCardGivesTheSameResult) {
  EXPECT_EQ(run(on_card(std::size_t{4} << 30), kUneven, 150), concat(uneven_leaves(150)));
}

TEST_F(Cuda, RecursionHasAnyDepth) { EXPECT_EQ(run(on_card(), kDeep, 30'000), "90000"); }

// The 60 trees and their frames take several times the limit, and any lane may free any cell.
TEST_F(Cuda, FreedCellsReachOtherLanes) {
  EXPECT_EQ(run(on_card(2 << 20), kChurn, 60), concat(60 << 12));
}

TEST_F(Cuda, TheHostAndTheCardTakeTurns) {
  unsetenv(kHostTurns);
  Machine machine(examples(), on_card());
  EXPECT_EQ(run(machine, kDeep, 100'000), "300000");
  EXPECT_EQ(run(machine, kChurn, 30), concat(30 << 12));
  EXPECT_EQ(run(machine, kUneven, 200), concat(uneven_leaves(200)));
  EXPECT_GT(machine.statistics().busy, 0);
}

TEST_F(Cuda, ALongParallelRunMovesToTheCardByItself) {
  Settings settings;
  settings.timeout_seconds = 300;
  Machine machine(examples(), settings);
  const std::string expected = concat(uneven_leaves(500) % (1 << 24));
  while (machine.statistics().gpu_seconds == 0) {
    ASSERT_EQ(run(machine, kUneven, 500), expected);
    ASSERT_THAT(machine.statistics().note, Not(HasSubstr("GPU")));
  }
  EXPECT_EQ(run(machine, kChurn, 30), concat(30 << 12));
}

TEST_F(Cuda, ALargeResultComesBackWhole) {
  setenv(kCompile, "0", 1);
  const Book book = book_of(R"(
    @main = r & @tree ~ (13 r)
    @tree = (?((1 @tree1) r) r)
    @tree1 = ({a b} (c d)) & @tree ~ (a c) & @tree ~ (b d))");
  std::string expected = "1";
  for (int level = 0; level < 13; ++level) expected = concat("(", expected, " ", expected, ")");
  Machine machine(book, on_card());
  const Port tree = machine.start();
  const Net first = machine.read(tree);
  EXPECT_EQ(print_tree(book, first, first.root), expected);

  // That fetches the rest of the heap, and the second tree is built in cells that the first freed.
  const Net both = machine.read(machine.pair(tree, machine.start()));
  EXPECT_EQ(print_tree(book, both, both.root), concat("(", expected, " ", expected, ")"));
}

TEST_F(Cuda, TheCardsHeapGrowsAndALostStayBeginsAgain) {
  const Program program = fused_program(examples(), false);
  const Settings settings = on_card(std::size_t{16} << 30);
  Heap heap(settings.memory_bytes);
  HostWorker host(heap, program.code());
  const CudaSource source = cuda_source(program, examples().main);
  Card card({examples(), program, settings, Clock::now()}, heap, source,
            gpu::load_kernel(0, source.kernel));
  const Port result = make_wire(host.worker);
  const Port size = make_node(host.worker, Tag::kCon, u24(60), result);
  link(host.worker, program.references[examples().main],
       make_node(host.worker, Tag::kCon, u24(kUneven), size));
  begin_reduction(host.worker);
  heap.give_cells(host.worker);

  // The first cells that lanes take bring the heap to half of its room.
  const std::size_t bytes = card.heap_bytes();
  heap.set_used_bytes(bytes / 2 - 16);
  card.enter(host.worker.tasks);
  card.run_slice(1 << 20);

  card.enter(host.worker.tasks);
  for (uint32 cycles = 1 << 12; (card.run_slice(cycles).stop & kStopHalted) == 0;) {
    cycles = std::min(2 * cycles, 1U << 22);
  }
  card.leave_with(result);
  EXPECT_EQ(resolve(host.worker, result), u24(uneven_leaves(60)));
  const std::size_t grown = card.heap_bytes();
  EXPECT_GT(grown, bytes);
  card.enlarge();
  EXPECT_GT(card.heap_bytes(), grown);
}

TEST_F(Cuda, FailuresEndTheRunAndLeaveTheCardUsable) {
  for (const char* host_turns : {"0", "1"}) {
    setenv(kHostTurns, host_turns, 1);
    EXPECT_THAT([] { run(on_card(), kRatio, 12); },
                ThrowsMessage<RunError>(HasSubstr("division by zero in '@divide'")));
    EXPECT_THAT([] { run(on_card(kOneBlockBytes), kGreedy, 40); },
                ThrowsMessage<OutOfMemoryError>(HasSubstr("raise --memory")));
    EXPECT_THROW(run(on_card(kOneBlockBytes), kDeep, 1 << 23), OutOfMemoryError);
    EXPECT_THROW(run(on_card(100), kDeep, 1), OutOfMemoryError);

    Settings hurried = on_card();
    hurried.timeout_seconds = 0.2;
    EXPECT_THAT([&] { run(hurried, kEndless, 0); },
                ThrowsMessage<StoppedError>(HasSubstr("timeout")));

    std::atomic<bool> cancel = false;
    Settings watched = on_card();
    watched.cancel = &cancel;
    watched.progress = [&](const Progress& progress) { cancel = progress.interactions > 0; };
    EXPECT_THAT([&] { run(watched, kEndless, 0); },
                ThrowsMessage<StoppedError>(HasSubstr("interrupted")));

    EXPECT_EQ(run(on_card(), kDeep, 5), "15");
  }
}

TEST(CudaSettings, ACardThatIsNotThereIsAnError) {
  Settings settings = on_card();
  settings.device = 99;
  EXPECT_THROW(Machine(examples(), settings), DeviceError);
}

TEST(CudaSource, ALargeProgramHasAShortKernelWithItsRecursion) {
  // The steps come first from `@main`, and run once each.
  std::string text = "@loop = (?((0 @loop1) r) r)  @loop1 = (n r) & @loop ~ (n $([+77777] r))\n";
  std::string main = "@main = r0 & @far ~ (9 r900)";
  for (int step = 0; step < 900; ++step) {
    text += concat("@step", step, " = (?((", step, " (a a)) r) r)\n");
    main += concat(" & @step", step, " ~ (r", step + 1, " r", step, ")");
  }
  const Book book = book_of(concat(text, "@far = (n r) & @loop ~ (n $([*3] r))\n", main));
  const std::string source = cuda_source(fused_program(book, false), book.main).kernel.text;
  EXPECT_LT(source.size(), 100 << 10);
  EXPECT_THAT(source, HasSubstr(concat(make_number(NumberKind::kAdd, 77777), "U")));
}

TEST(CudaSource, CompilesWithNvrtcWithoutSpills) {
  if (gpu::nvrtc_version().empty()) GTEST_SKIP() << "NVRTC was not found";
  const gpu::KernelSource source =
      cuda_source(fused_program(examples(), false), examples().main).kernel;
  for (const int architecture : {75, 90}) {
    const gpu::Compilation compilation = gpu::compile(source, architecture);
    EXPECT_EQ(compilation.spill_bytes, 0) << compilation.log;
  }
}

}  // namespace
}  // namespace warpfold::net::testing
