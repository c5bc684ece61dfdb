// Reduces an interaction net on every core, and reads the pair that it gives.
#include <cstdio>
#include <warpfold/net.hpp>

namespace net = warpfold::net;

constexpr const char* kProgram = R"(
  @main = (a b) & @fib ~ (20 a) & @fib ~ (30 b)

  // A switch picks its first arm for zero, and else gives the second one the number less one.
  @fib = (?((0 @fib_above_0) r) r)
  @fib_above_0 = (?((1 @fib_above_1) r) r)
  @fib_above_1 = ({n $([+1] m)} r) & @fib ~ (n $([+] $(b r))) & @fib ~ (m b)
)";

int main() {
  try {
    const net::Module module = net::Module::parse(kProgram).optimised();
    net::Settings settings;
    settings.timeout_seconds = 60;
    const auto [value, statistics] = module.reduce(settings);

    std::printf("fib(20) = %u, fib(30) = %u\n", value.first().u24(), value.second().u24());
    std::printf("%s took %.3f s\n", value.text().c_str(), statistics.seconds);
  } catch (const warpfold::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
