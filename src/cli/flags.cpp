#include "cli/flags.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "io/printable.hpp"

namespace warpfold::cli {
namespace {

std::string_view trim(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

int parse_count(std::string_view text) {
  const std::optional<std::int64_t> value = parse_integer(text);
  if (!value || *value < 0 || *value > std::numeric_limits<int>::max()) {
    throw UsageError(concat(io::in_quotes(text), " is not a whole number from 0 to 2^31 - 1"));
  }
  return static_cast<int>(*value);
}

std::optional<Device> parse_device(std::string_view text) {
  constexpr std::string_view kNumbered = "cuda:";
  if (text == "auto") return std::nullopt;
  if (text == "cpu") return Device::cpu();
  if (text == "cuda") return Device::cuda();
  if (text.starts_with(kNumbered)) return Device::cuda(parse_count(text.substr(kNumbered.size())));
  throw UsageError(
      concat("unknown device ", io::in_quotes(text), "; use auto, cpu, cuda or cuda:N"));
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::int64_t parse_size(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string_view unit = text.substr(digits.size());
  const std::int64_t count = parse_integer(digits).value_or(0);
  int shift = 0;
  for (const std::string_view name : {"B", "KiB", "MiB", "GiB", "TiB"}) {
    const bool matches = unit.empty() || unit == name || unit == name.substr(0, 1);
    if (matches && count > 0 && count <= INT64_MAX >> shift) return count << shift;
    shift += 10;
  }
  throw UsageError(concat(io::in_quotes(text), " is not a size such as 4096, 64K, 512M or 2GiB"));
}

Dims parse_dims(std::string_view text) {
  Dims dims;
  for (std::string_view rest = trim(text, " ()[]"); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find_first_of(",x"));
    const std::optional<std::int64_t> value = parse_integer(trim(item, " "));
    if (!value) {
      throw UsageError(concat(io::in_quotes(text), " is not a list of integers such as 0,2"));
    }
    dims.push_back(*value);
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  }
  return dims;
}

void add_axis_flag(const Command& verb, std::optional<Dims>& axes, std::string_view by_default) {
  verb.option("--axis", "N[,N...]",
              concat("Axes to work along, with -1 the last (default: ", by_default, ")"),
              [&axes](const std::string& text) {
                if (text.empty()) throw UsageError("give an axis, or leave the flag out");
                if (!axes) axes.emplace();
                for (const std::int64_t axis : parse_dims(text)) axes->push_back(axis);
              });
}

void add_device_flag(const Command& verb, const std::string& help, std::optional<Device>& device) {
  verb.option("--device", "auto|cpu|cuda[:N]", help,
              [&device](const std::string& text) { device = parse_device(text); });
}

void add_dtype_flag(const Command& verb, const std::string& name, const std::string& help,
                    std::optional<DType>& dtype) {
  verb.option(name, "TYPE", help, [&dtype](const std::string& text) { dtype = parse_dtype(text); });
}

void add_count_flag(const Command& verb, const std::string& name, const std::string& help,
                    int& target) {
  verb.option(name, "N", help, [&target](const std::string& text) { target = parse_count(text); });
}

void add_threads_flag(const Command& verb, int& threads) {
  add_count_flag(verb, "--threads", "The most CPU threads to use (default: every core)", threads);
}

void add_options_flags(const Command& verb, Options& options) {
  add_threads_flag(verb, options.threads);
  verb.flag("--invariant", "Give a row the same bits alone as in any batch", options.invariant);

  Tuning& tuning = options.tuning;
  std::string strategies;
  for (const Strategy strategy : all_strategies()) {
    strategies.append(strategies.empty() ? "GPU: " : ", ").append(name_of(strategy));
  }
  verb.option("--strategy", "NAME", strategies,
              [&tuning](const std::string& text) { tuning.strategy = parse_strategy(text); });
  add_count_flag(verb, "--block-threads", "GPU: threads in a block", tuning.block_threads);
  add_count_flag(verb, "--lanes", "GPU: threads that share an output", tuning.lanes);
  add_count_flag(verb, "--unroll", "GPU: 16-byte loads in flight for each thread", tuning.unroll);
  add_count_flag(verb, "--split", "GPU: blocks that share an output", tuning.split);
}

void add_json_flag(const Command& verb, bool& json) { verb.flag("--json", "Print JSON", json); }

void note_ignored_tuning(const Options& options, Device device) {
  if (!device.is_cuda() && options.tuning != Tuning{}) {
    note("The CPU ignores the GPU's tuning flags; add --device cuda to apply them.");
  }
}

}  // namespace warpfold::cli
