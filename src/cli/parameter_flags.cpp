#include "cli/parameter_flags.hpp"

#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "cli/flags.hpp"
#include "io/catalog.hpp"
#include "io/printable.hpp"

namespace warpfold::cli {
namespace {

std::string flag_of(Parameter parameter) {
  if (parameter == Parameter::kOrder) return "--ord";
  if (parameter == Parameter::kK) return "-k";
  if (parameter == Parameter::kLargest) return "--smallest";
  return concat("--", name_of(parameter));
}

double parse_real(std::string_view text, bool may_be_infinite) {
  const char* last = text.data() + text.size();
  const char* first = text.data() + (text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(first, last, value);
  const bool allowed = std::isfinite(value) || (may_be_infinite && std::isinf(value));
  if (error == std::errc{} && end == last && allowed) return value;
  throw UsageError(concat(io::in_quotes(text), " is not ",
                          may_be_infinite ? "a number, inf or -inf" : "a finite number"));
}

std::int64_t parse_k(std::string_view text) {
  const std::optional<std::int64_t> k = parse_integer(text);
  if (k && *k >= 0) return *k;
  throw UsageError(concat(io::in_quotes(text), " is not a whole number from 0 up"));
}

// The file's one tensor as dense int64.
Array read_row_numbers(Parameter parameter, const std::filesystem::path& path) {
  const io::Catalog catalog = io::open_catalog({&path, 1});
  const std::string subject = concat(flag_of(parameter), ": ", io::in_quotes(path.native()));
  if (catalog.tensors.size() != 1) {
    throw ValueError(concat(subject, " holds ", catalog.tensors.size(),
                            " tensors; give a file with exactly one"));
  }
  const io::StoredTensor& tensor = catalog.tensors.front();
  if (!tensor.dtype || !(is_signed_integer(*tensor.dtype) || is_unsigned_integer(*tensor.dtype))) {
    throw TypeError(concat(subject, " holds ", io::type_name(tensor), "; save integers"));
  }
  Array numbers(DType::kInt64, tensor.shape);
  sum(io::load(tensor).view, Dims{}, numbers);  // Over no axes, a sum only casts.
  return numbers;
}

}  // namespace

bool defaults_to_last_axis(const OpInfo& info) {
  return info.family != Family::kReduction || info.takes(Parameter::kTokens);
}

void add_parameter_flags(const Command& verb, const OpInfo* only, ParameterFlags& flags) {
  using enum Parameter;
  const auto wanted = [&](Parameter parameter) {
    return only == nullptr || only->takes(parameter);
  };
  const auto option = [&](Parameter parameter, const char* value_name, const char* help,
                          const Command::Setter& setter) {
    if (wanted(parameter)) verb.option(flag_of(parameter), value_name, help, setter);
  };
  const auto flag = [&](Parameter parameter, const char* help, bool& target) {
    if (wanted(parameter)) verb.flag(flag_of(parameter), help, target);
  };
  option(kCorrection, "X", "Divide a variance by the count less this (default: 0)",
         [&flags](const std::string& text) { flags.correction = parse_real(text, false); });
  option(kOrder, "X", "The norm's order: a number, inf or -inf (default: 2)",
         [&flags](const std::string& text) { flags.order = parse_real(text, true); });
  option(kK, "N", "How many elements topk keeps (required)",
         [&flags](const std::string& text) { flags.k = parse_k(text); });
  flag(kLargest, "Keep the k smallest elements", flags.smallest);
  flag(kDescending, "Sort the largest element first", flags.descending);
  flag(kSafe, "Give a row of -inf probabilities of zero, not NaN", flags.safe);
  option(kTokens, "FILE", "Integers: the chosen index of each row",
         [&flags](const std::string& path) { flags.tokens = path; });
  option(kLengths, "FILE", "Integers: how much of each row of the last axis counts",
         [&flags](const std::string& path) { flags.lengths = path; });
}

void apply_parameter_flags(const ParameterFlags& flags, Reduction& reduction) {
  using enum Parameter;
  const OpInfo& info = info_of(reduction.op);
  const std::pair<Parameter, bool> given[] = {{kCorrection, flags.correction.has_value()},
                                              {kOrder, flags.order.has_value()},
                                              {kK, flags.k.has_value()},
                                              {kLargest, flags.smallest},
                                              {kDescending, flags.descending},
                                              {kSafe, flags.safe},
                                              {kLengths, flags.lengths.has_value()},
                                              {kTokens, flags.tokens.has_value()}};
  for (const auto& [parameter, is_given] : given) {
    if (!is_given || info.takes(parameter)) continue;
    throw UsageError(concat(info.name, " takes no ", flag_of(parameter), "; leave it out"));
  }
  if (info.takes(kK) && !flags.k) {
    throw UsageError(concat(info.name, " needs the number of elements to keep, as in -k 5"));
  }

  if (!reduction.axes && defaults_to_last_axis(info)) reduction.axes = Dims{-1};
  Options& options = reduction.options;
  options.correction = flags.correction.value_or(options.correction);
  options.order = flags.order.value_or(options.order);
  options.k = flags.k.value_or(options.k);
  options.largest = !flags.smallest;
  options.descending = flags.descending;
  options.safe = flags.safe;
  if (flags.lengths) reduction.lengths = read_row_numbers(kLengths, *flags.lengths);
  if (flags.tokens) reduction.tokens = read_row_numbers(kTokens, *flags.tokens);
}

}  // namespace warpfold::cli
