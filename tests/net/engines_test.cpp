// The engines on the CPU, against the tests' own evaluator.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "base/text.hpp"
#include "gpu/host_compiler.hpp"
#include "net/books.hpp"
#include "net/cpu/team.hpp"
#include "net/emit/source.hpp"
#include "net/lower/lower.hpp"
#include "net/machine.hpp"
#include "net/many_programs.hpp"
#include "net/optimise/optimise.hpp"
#include "net/outsized.hpp"
#include "net/passage.hpp"
#include "net/print.hpp"
#include "net/random_nets.hpp"
#include "net/reference_net.hpp"
#include "warpfold/device/net/tasks.hpp"

namespace warpfold::net::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// WARPFOLD_NET_SEEDS=N makes the random tests N times as long.
std::uint64_t seeds(std::uint64_t usual) {
  if (const char* factor = std::getenv("WARPFOLD_NET_SEEDS")) return usual * std::stoull(factor);
  return std::getenv("WARPFOLD_SLOW_CPU") != nullptr ? usual / 4 : usual;
}

Settings on(EngineKind engine, int threads = 1, std::size_t memory_bytes = 1 << 30) {
  Settings settings;
  settings.engine = engine;
  settings.threads = threads;
  settings.memory_bytes = memory_bytes;
  settings.timeout_seconds = 300;
  return settings;
}

std::string result_of(const Book& book, const Settings& settings,
                      Statistics* statistics = nullptr) {
  Machine machine(book, settings);
  const Net net = machine.read(machine.start());
  if (statistics != nullptr) *statistics = machine.statistics();
  return print_tree(book, net, net.root);
}

void expect_agreement(const Book& book, const Settings& settings, std::uint64_t seed) {
  const Evaluation expected = evaluate(book, 10'000'000);
  try {
    ASSERT_EQ(result_of(book, settings), expected.outcome()) << seed << "\n" << print_book(book);
  } catch (const RunError& error) {
    const bool division = std::string_view(error.what()).starts_with("division");
    ASSERT_TRUE(division ? expected.divides_by_zero : expected.copies_unsafe_reference)
        << error.what() << seed << "\n"
        << print_book(book);
  }
}

Book program(std::uint64_t seed, const ProgramShape& shape = {}) {
  Book book = random_program(seed, shape);
  optimise(book, {.eta = seed % 2 == 0, .inline_leaves = seed % 3 == 0});
  return book;
}

// Programs, and wild nets that do not fail.
Book mixture(std::uint64_t first_seed, const ProgramShape& shape) {
  std::vector<Book> books;
  for (std::uint64_t seed = first_seed; seed < first_seed + 12; ++seed) {
    if (seed % 3 == 1) books.push_back(program(seed, shape));
    if (Book book = random_book(seed); evaluate(book).succeeded()) books.push_back(std::move(book));
  }
  return joined(books);
}

constexpr EngineKind kEngines[] = {EngineKind::kReference, EngineKind::kInterpreter,
                                   EngineKind::kNative};

// `@count ~ (n (zero r))` adds n in a loop, and `@deep ~ (n r)` on the way back.
constexpr const char* kRecursions = R"(
  @count = (?(((a a) @count1) r) r)
  @count1 = (n ($([+1] a) r)) & @count ~ (n (a r))
  @deep = (?((0 @deep1) r) r)
  @deep1 = (n r) & @deep ~ (n $([+1] r))
  @fork = (?((1 @fork1) r) r)
  @fork1 = ({a b} r) & @fork ~ (a $([+] $(c r))) & @fork ~ (b c)
  @list = (?((@nil @list1) r) r)
  @list1 = ({a b} ((1 (a (c r))) r)) & @list ~ (b c)
  @nil = ((0 r) r)
  @length = ((@length0 r) r)
  @length0 = (?(((a a) @length1) r) r)
  @length1 = (* (* (t ($([+1] a) r)))) & @length ~ (t (a r))
)";

Book recursions(std::string_view main) { return book_of(concat(kRecursions, main)); }

TEST(Engines, AgreeOnRandomNets) {
  for (std::uint64_t seed = 0; seed < seeds(1200); ++seed) {
    const Book book = random_book(seed, 4 + seed % 24);
    ASSERT_NO_FATAL_FAILURE(expect_agreement(book, on(EngineKind::kReference), seed));
    ASSERT_NO_FATAL_FAILURE(expect_agreement(book, on(EngineKind::kInterpreter), seed));
  }
}

TEST(Engines, AgreeOnGeneratedPrograms) {
  for (std::uint64_t seed = 0; seed < seeds(160); ++seed) {
    const Book book = program(seed, {.may_divide_by_zero = seed % 5 == 0});
    ASSERT_NO_FATAL_FAILURE(expect_agreement(book, on(EngineKind::kReference), seed));
    Settings settings = on(EngineKind::kInterpreter);
    settings.profile = seed % 7 == 0;
    ASSERT_NO_FATAL_FAILURE(expect_agreement(book, settings, seed));
  }
}

TEST(Engines, CompiledCodeAgrees) {
  for (std::uint64_t seed = 0; seed < seeds(4) / 2 + 1; ++seed) {
    ASSERT_NO_FATAL_FAILURE(
        expect_agreement(mixture(12 * seed, {}), on(EngineKind::kNative), seed));
  }
}

TEST(Engines, AgreeOnAnyNumberOfThreads) {
  const ProgramShape shape = {.depth = 10, .most_interactions = 300'000};
  for (std::uint64_t seed = 0; seed < seeds(8); ++seed) {
    const int threads = 2 + static_cast<int>(seed % 7);
    expect_agreement(program(seed, shape), on(EngineKind::kInterpreter, threads), seed);
    expect_agreement(program(seed, shape), on(EngineKind::kAuto, threads), seed);
  }
}

// Compiled functions are written out as frames at whatever point they have reached.
TEST(Engines, ThreadsThatAreInterruptedAllTheTimeGiveOneResultIn200Runs) {
  const Book book = mixture(500, {.depth = 7, .most_interactions = 30'000});
  const std::string expected = evaluate(book, 10'000'000).outcome();
  const Program program = fused_program(book, false);
  const void* symbol =
      gpu::load_host_code({kHostSymbol, emit_host_source(program, book.main)}, {.scalar = true});
  const Settings settings;
  const Job job = {book, program, settings, Clock::now()};
  Heap heap(1 << 30);
  Team team(job, heap, 3, [] {});
  const std::jthread nuisance([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); std::this_thread::yield()) {
      team.poll_interactions();
      if (++turn % 64 == 0) team.pause();
    }
  });
  for (int run = 0; run < 200; ++run) {
    // ThreadSanitizer does not see into compiled code, which shares nothing by itself.
    team.use(run % 4 == 3 ? nullptr : *static_cast<const NativeEntry* const*>(symbol));
    const Port root = begin_definition(team.host(), program, book.main);
    begin_reduction(team.host());
    while (!team.proceed()) {
    }
    const Net net = read_net(program, root);
    ASSERT_EQ(print_tree(book, net, net.root), expected) << run;
  }
}

TEST(Engines, ACallWhoseResultIsErasedIsNoTailCall) {
  const Book book = recursions("@main = * & @deep ~ (3 *)");
  for (EngineKind engine : kEngines) EXPECT_EQ(result_of(book, on(engine)), "*");
}

TEST(Engines, TheReferenceCountsAsHvmDoes) {
  const Book book = recursions("@main = r & @deep ~ (100 r)");
  Statistics statistics;
  EXPECT_EQ(result_of(book, on(EngineKind::kReference), &statistics), "100");
  EXPECT_EQ(statistics.interactions, evaluate(book).interactions);
  EXPECT_EQ(result_of(book, on(EngineKind::kInterpreter), &statistics), "100");
  EXPECT_EQ(statistics.interactions, evaluate(book).interactions);
}

TEST(Engines, RecursionAndResultsHaveAnyDepthOnAnyThreads) {
  const Book book = recursions(R"(@main = (a (b (c d)))
    & @deep ~ (150000 a) & @list ~ (100000 {e d}) & @length ~ (e (0 b)) & @fork ~ (12 c))");
  for (EngineKind engine : kEngines) {
    const std::string result = result_of(book, on(engine, 2));
    EXPECT_THAT(result.substr(0, 60), ::testing::StartsWith("(150000 (100000 (4096 ((1 (99999 (("));
    EXPECT_NE(result.find("((1 (0 (@nil"), std::string::npos);
  }
}

TEST(Engines, LoopsRunInConstantMemory) {
  // The second loop calls itself through a reference that it takes out of a pair.
  const Book book = book_of(concat(kRecursions, R"(
    @loop = (?(((* (a a)) @loop1) r) r)
    @loop1 = (n ((f *) ($([+1] a) r))) & f ~ (n ((@loop 0) (a r)))
    @main = (a b) & @count ~ (200000 (0 a)) & @loop ~ (100000 ((@loop 0) (0 b))))"));
  for (EngineKind engine : {EngineKind::kInterpreter, EngineKind::kNative}) {
    EXPECT_EQ(result_of(book, on(engine, 1, 256 << 10)), "(200000 100000)");
  }
}

TEST(Engines, CellsThatOneWorkerGivesUpServeAnother) {
  Heap heap(1 << 30);
  HostWorker giver(heap, {});
  HostWorker taker(heap, {});
  std::vector<Port*> cells(2048);
  for (Port*& cell : cells) cell = allocate(giver.worker);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    release(giver.worker, cells[index]);
    if (index % 700 == 0) heap.give_cells(giver.worker);
  }
  heap.give_cells(giver.worker);

  std::vector<Port*> taken(cells.size());
  for (Port*& cell : taken) cell = allocate(taker.worker);
  std::ranges::sort(cells);
  std::ranges::sort(taken);
  EXPECT_EQ(taken, cells);
  EXPECT_EQ(heap.take_cells(0), 0U);
}

TEST(Engines, CodeGrowsNoFasterThanTheNumberOfTypes) {
  const auto book_with = [](int types) {
    std::string text;
    std::string main = "@main = r0";
    for (int type = 0; type < types; ++type) {
      text += concat("@T", type, "/A/tag = 0  @T", type, "/B/tag = 1\n");
      text += concat("@a", type, " = ((@T", type, "/A/tag r) r)\n");
      text += concat("@b", type, " = ((@T", type, "/B/tag (2 r)) r)\n");
      text += concat("@f", type, " = (((?(((a a) (* ($([+] $(x b)) (x b)))) c) c) r) r)\n");
      main += concat(" & @f", type, " ~ (@b", type, " (r", type + 1, " r", type, "))");
    }
    return book_of(concat(text, main, " & 0 ~ r", types));
  };
  const auto size_of = [](const Book& book) {
    return emit_host_source(fused_program(book, false), book.main).size();
  };
  EXPECT_LT(size_of(book_with(400)), 5 * size_of(book_with(100)));
  const Book book = book_with(70);
  EXPECT_EQ(result_of(book, on(EngineKind::kNative)), "140");
}

TEST(Engines, ThreadsOverlapTheRoundsOfALoopThatOnlyAccumulates) {
  // The first loop keeps a hash and a list of the counts. The second counts as far as its total.
  const Book book = recursions(R"(
    @adds = (?(((a (b (a b))) @adds1) r) r)
    @adds1 = ({n m} ($([*3] $([+] $(c a))) (l r)))
      & @count ~ (9000 (m {c d})) & @adds ~ (n (a ((d l) r)))
    @waits = (?(((a a) @waits1) r) r)
    @waits1 = (n (a r)) & @count ~ (a (1 b)) & @waits ~ (n (b r))
    @main = r & @waits ~ (9 (0 a)) & @adds ~ (30 (a (* r))))");
  const Program program = fused_program(book, false);
  const auto detaches = [&](std::string_view name) {
    const auto index = std::ranges::find(book.definitions, name, &Definition::name) -
                       book.definitions.begin();  // A definition's function has its index.
    bool found = false;
    for_each_expected(program, program.functions[index].start, [&](Instruction at) {
      found |= at.opcode() == Opcode::kCall && (at.detail() & kDetachable) != 0;
    });
    return found;
  };
  EXPECT_TRUE(detaches("adds"));
  EXPECT_FALSE(detaches("waits"));

  const std::string expected = result_of(book, on(EngineKind::kReference));
  for (EngineKind engine : {EngineKind::kInterpreter, EngineKind::kNative}) {
    for (int threads : {2, 5}) EXPECT_EQ(result_of(book, on(engine, threads)), expected);
  }
}

TEST(Engines, ALambdaThatIsPassedOnAndCopiedIsNeverBuilt) {
  // `@scale ~ (k r)` applies `x * k + 1` to 0, nine times over.
  const std::string text = R"(
    @times = (?(((* (a a)) @times1) r) r)
    @times1 = (n ({(a b) f} (a r))) & @times ~ (n (f (b r)))
    @scale = (k r) & @times ~ (9 (($([*] $(k $([+1] b))) b) (0 r)))
    @main = r & @scale ~ )";
  for (const char* factor : {"2", "{2 3}", "*", "(a a)"}) {
    const Book book = book_of(concat(text, "(", factor, " r)"));
    for (EngineKind engine : kEngines) {
      if (engine != EngineKind::kNative || factor[0] == '2') expect_agreement(book, on(engine), 0);
    }
  }
  const Book book = book_of(text + "(2 r)");
  const Program program = fused_program(book, false);
  std::vector<uint32> reached = {2};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for_each_expected(program, program.functions[reached[next]].start, [&](Instruction at) {
      EXPECT_NE(at.opcode(), Opcode::kNode);
      const bool calls = at.opcode() == Opcode::kCall || at.opcode() == Opcode::kTailCall;
      if (calls && std::ranges::count(reached, at.x()) == 0) reached.push_back(at.x());
    });
  }
}

TEST(Engines, ADefinitionHasAnySize) {
  constexpr int kCalls = 20'000;
  std::string text = "@main = v0 & @count ~ (0 (0 v20000))";
  for (int call = 0; call < kCalls; ++call) {
    text += concat(" & @count ~ (2 (v", call + 1, " v", call, "))");
  }
  EXPECT_EQ(result_of(recursions(text), on(EngineKind::kInterpreter)), "40000");
}

TEST(Engines, CallsAndDataHaveAnySize) {
  const Book book = joined({outsized_calls(), outsized_data()});
  const std::string expected = evaluate(book, 10'000'000).outcome();
  for (EngineKind engine : kEngines) EXPECT_EQ(result_of(book, on(engine, 2)), expected);
}

TEST(Engines, FaultsNameTheDefinition) {
  const Book division = book_of(R"(
    @down = (?((@ratio @down1) r) r)  @down1 = (n r) & @down ~ (n r)
    @ratio = (a r) & 7 ~ $([%] $(a r))
    @main = r & @down ~ (9 (0 r)))");
  const Book copy = book_of("@twice = ({a b} (a b))  @main = (a b) & @twice ~ {a b}");
  for (EngineKind engine : kEngines) {
    EXPECT_THAT([&] { result_of(division, on(engine)); },
                ThrowsMessage<RunError>(HasSubstr("division by zero in '@ratio' (f.hvm:3:5)")));
    EXPECT_THAT([&] { result_of(copy, on(engine)); },
                ThrowsMessage<RunError>(HasSubstr("'@twice'")));
  }
}

TEST(Engines, AFaultStopsCompiledCodeThatWouldNotEnd) {
  const Book book = book_of(R"(
    @spin = (a r) & @spin ~ (a r)
    @ratio = (?((@ratio0 @ratio) r) r)  @ratio0 = (a r) & 7 ~ $([%] $(a r))
    @main = r & @ratio ~ (9 (0 a)) & @spin ~ (a r))");
  EXPECT_THAT([&] { result_of(book, on(EngineKind::kNative)); },
              ThrowsMessage<RunError>(HasSubstr("division by zero")));
}

// The other threads start, and one takes the division, shortly before the count ends.
TEST(Engines, AFaultOnAnotherThreadIsNotLostWhenTheNetEnds) {
  for (std::uint64_t seed = 0; seed < seeds(100); ++seed) {
    const std::uint64_t count = 20'000 + seed % 100 * 100;
    const Book book = recursions(concat(R"(
      @ratio = (?((@ratio0 @ratio) r) r)  @ratio0 = (a r) & 7 ~ $([%] $(a r))
      @main = (a b) & @count ~ ()",
                                        count, " (0 a)) & @ratio ~ (3 (0 b))"));
    ASSERT_THROW(result_of(book, on(EngineKind::kInterpreter, 2)), RunError) << count;
  }
}

TEST(Engines, ThreadsStopForMemoryTimeAndCancellation) {
  const std::string endless = R"(
    @spin = (a r) & @spin ~ (a r)
    @grow = ({a b} r) & @grow ~ (a $([+] $(c r))) & @grow ~ (b c)
    @main = r & )";
  const Book spins = book_of(endless + "@spin ~ (0 r)");
  const Book grows = book_of(endless + "@grow ~ (0 r)");
  for (EngineKind engine : {EngineKind::kInterpreter, EngineKind::kNative}) {
    EXPECT_THAT([&] { result_of(grows, on(engine, 3, 8 << 20)); },
                ThrowsMessage<OutOfMemoryError>(HasSubstr("limit of 8")));
    Settings settings = on(engine, 3);
    settings.timeout_seconds = 0.05;
    EXPECT_THAT([&] { result_of(spins, settings); },
                ThrowsMessage<StoppedError>(HasSubstr("timeout")));

    std::atomic<bool> cancel = false;
    settings = on(engine, 3);
    settings.cancel = &cancel;
    settings.progress = [&](const Progress& progress) { cancel = progress.interactions > 0; };
    EXPECT_THAT([&] { result_of(spins, settings); },
                ThrowsMessage<StoppedError>(HasSubstr("interrupted")));
  }
}

TEST(Engines, TheProfileCountsEveryCall) {
  const Book book = recursions("@main = r & @fork ~ (10 r)");
  for (EngineKind engine : kEngines) {
    Settings settings = on(engine, 2);
    settings.profile = true;
    Statistics statistics;
    EXPECT_EQ(result_of(book, settings, &statistics), "1024");
    for (std::size_t index = 0; index < book.definitions.size(); ++index) {
      const std::string& name = book.definitions[index].name;
      const int calls = name == "fork" ? 2047 : name == "fork1" ? 1023 : name == "main" ? 1 : 0;
      EXPECT_EQ(statistics.profile[index].calls, calls) << name;
    }
  }
}

}  // namespace
}  // namespace warpfold::net::testing
