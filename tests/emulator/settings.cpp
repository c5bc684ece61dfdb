#include "emulator/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace warpfold::emulator {
namespace {

constexpr std::array<Card, 4> kCards = {{
    {"h100", "Emulated H100", 90, 132, 2048, 227 << 10, 228 << 10, 50 << 20, 80ULL << 30},
    {"a100", "Emulated A100", 80, 108, 2048, 163 << 10, 164 << 10, 40 << 20, 40ULL << 30},
    {"t4", "Emulated T4", 75, 40, 1024, 64 << 10, 64 << 10, 4 << 20, 15ULL << 30},
    {"v100", "Emulated V100", 70, 80, 2048, 96 << 10, 96 << 10, 6 << 20, 16ULL << 30},
}};

std::uint64_t number(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr && *text != '\0' ? std::strtoull(text, nullptr, 0) : otherwise;
}

Card card_named(std::string_view key) {
  const auto* found = std::ranges::find(kCards, key, &Card::key);
  if (found == kCards.end()) {
    // An error code would make the tests skip, and a misspelt name would go unnoticed.
    std::fputs("WARPFOLD_EMULATOR_CARDS takes a list of h100, a100, t4 and v100\n", stderr);
    std::abort();
  }
  Card card = *found;
  card.memory_bytes = number("WARPFOLD_EMULATOR_MEMORY", card.memory_bytes);
  card.multiprocessors =
      static_cast<int>(number("WARPFOLD_EMULATOR_MULTIPROCESSORS", card.multiprocessors));
  return card;
}

Settings read_settings() {
  Settings read;
  const char* cards = std::getenv("WARPFOLD_EMULATOR_CARDS");
  for (std::string_view rest = cards != nullptr ? cards : "h100"; !rest.empty();) {
    const std::string_view key = rest.substr(0, rest.find(','));
    read.cards.push_back(card_named(key));
    rest.remove_prefix(std::min(rest.size(), key.size() + 1));
  }
  read.driver_version = static_cast<int>(number("WARPFOLD_EMULATOR_DRIVER_VERSION", 13000));
  read.pools = number("WARPFOLD_EMULATOR_POOLS", 1) != 0;
  read.alignment = number("WARPFOLD_EMULATOR_ALIGNMENT", 256);
  read.seed = number("WARPFOLD_EMULATOR_SEED", 1);
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings& read = *new Settings(read_settings());
  return read;
}

}  // namespace warpfold::emulator
