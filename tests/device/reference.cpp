#include "device/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/text.hpp"

namespace warpfold::testing {
namespace {

const std::vector<NumberType>& all_types() {
  static const std::vector<NumberType> kTypes = {{"int8", 8, true},
                                                 {"uint16", 16},
                                                 {"int32", 32, true},
                                                 {"uint64", 64},
                                                 {"uint8", 8},
                                                 {"int16", 16, true},
                                                 {"uint32", 32},
                                                 {"int64", 64, true},
                                                 {"float", 32, true, 23},
                                                 {"Half", 16, true, 10},
                                                 {"BHalf", 16, true, 7},
                                                 {"double", 64, true, 52},
                                                 {"__half", 16, true, 10},
                                                 {"__nv_bfloat16", 16, true, 7}};
  return kTypes;
}

double combine_floats(const std::string& kind, double a, double b) {
  if (kind == "Add") return a + b;
  if (kind == "Mul") return a * b;
  if (std::isnan(a) || std::isnan(b)) return kind.ends_with("NumF") ? std::fmax(a, b) : NAN;
  const bool a_is_less = a == b ? std::signbit(a) : a < b;
  return a_is_less == kind.starts_with("Min") ? a : b;
}

Bits combine_integers(const std::string& kind, const NumberType& type, Bits a, Bits b) {
  if (kind == "Add") return (a + b) & type.mask();
  if (kind == "Mul") return (a * b) & type.mask();
  if (kind == "And") return a & b;
  if (kind == "Or") return a | b;
  if (kind == "Xor") return a ^ b;
  const bool is_signed = kind.ends_with("SI") || (!kind.ends_with("UI") && type.is_signed);
  const Bits flip = is_signed ? Bits{1} << (type.bits - 1) : 0;
  return ((a ^ flip) < (b ^ flip)) == kind.starts_with("Min") ? a : b;
}

int pick(std::mt19937_64& random, const std::vector<int>& choices) {
  return choices[random() % choices.size()];
}

}  // namespace

double NumberType::decode(Bits value) const {
  const int top = (1 << (bits - 1 - fraction_bits)) - 1;
  const int exponent = static_cast<int>(value >> fraction_bits) & top;
  const Bits one = Bits{1} << fraction_bits;
  const Bits fraction = value & (one - 1);
  double size = std::ldexp(static_cast<double>(exponent == 0 ? fraction : fraction + one),
                           std::max(exponent, 1) - top / 2 - fraction_bits);
  if (exponent == top) size = fraction == 0 ? INFINITY : NAN;
  return (value >> (bits - 1) & 1) != 0 ? -size : size;
}

Bits NumberType::encode(double value) const {
  if (std::isnan(value)) return mask() >> 1;
  const int top = (1 << (bits - 1 - fraction_bits)) - 1;
  const Bits sign = std::signbit(value) ? Bits{1} << (bits - 1) : 0;
  const Bits infinity = static_cast<Bits>(top) << fraction_bits;
  if (std::isinf(value) || value == 0) return sign | (value == 0 ? 0 : infinity);
  const int exponent = std::clamp(std::ilogb(value) + top / 2, 1, top);
  if (exponent == top) return sign | infinity;
  const double units = std::ldexp(std::abs(value), fraction_bits + top / 2 - exponent);
  return sign | ((static_cast<Bits>(exponent - 1) << fraction_bits) +
                 static_cast<Bits>(std::nearbyint(units)));
}

Bits NumberType::draw(std::mt19937_64& random, bool specials) const {
  if (!floating()) {
    // Without these, long products and ands would all be zero, and ors all ones.
    const Bits one_bit = Bits{1} << random() % bits;
    return (!specials ? random() : random() % 8 == 0 ? one_bit | 1 : 1) & mask();
  }
  const Bits sign = (random() & 1) << (bits - 1);
  if (specials && random() % 3 != 0) {
    const Bits choices[] = {0, 0, 0, 1, encode(INFINITY), encode(NAN) - random() % 32};
    return sign | choices[random() % std::size(choices)];
  }
  return sign | encode(std::uniform_real_distribution(0.6, 1.5)(random));
}

const NumberType& type_named(const std::string& name) {
  return all_types().at(std::ranges::find(all_types(), name, &NumberType::name) -
                        all_types().begin());
}

std::vector<std::string> all_kinds() {
  return {"Add", "Mul",     "MinUI",   "MaxUI",    "MinSI",    "MaxSI", "And", "Or",
          "Xor", "MinNumF", "MaxNumF", "MinimumF", "MaximumF", "Min",   "Max"};
}

std::vector<NumberType> types_for(const std::string& kind) {
  const bool any = kind == "Add" || kind == "Mul" || kind == "Min" || kind == "Max";
  std::vector<NumberType> types;
  for (const NumberType& type : all_types()) {
    if (any || type.floating() == kind.ends_with('F')) types.push_back(type);
  }
  return types;
}

Combine reference_kind(const std::string& kind, const NumberType& type) {
  return [=](Bits a, Bits b) {
    return type.floating() ? type.encode(combine_floats(kind, type.decode(a), type.decode(b)))
                           : combine_integers(kind, type, a, b);
  };
}

Bits reference_cluster(const std::vector<Bits>& by_thread, int thread, int size, int stride,
                       const Combine& combine, Bits present, int width) {
  std::vector<std::optional<Bits>> level;
  for (int j = 0; j < size; ++j) {
    const int member = thread + (j - thread / stride % size) * stride;
    level.emplace_back();
    if ((present >> member % width & 1) != 0) level.back() = by_thread[member];
  }
  for (int count = size / 2; count >= 1; count /= 2) {
    for (int j = 0; j < count; ++j) {
      const auto left = level[2 * j];
      const auto right = level[2 * j + 1];
      level[j] = left && right ? combine(*left, *right) : left ? left : right;
    }
  }
  return level[0].value();
}

int Nested::registers() const {
  int product = 1;
  for (int d = 0; d < rank(); ++d) product *= batches[d] * outers[d] * elements[d];
  return product;
}

int Nested::warps() const {
  int most = 1;
  for (int d = 0; d < rank(); ++d) {
    if (subgroups[d] > 1) most = std::max(most, subgroups[d] * subgroup_strides[d]);
  }
  return most;
}

int Nested::extent(int d) const {
  return subgroups[d] * batches[d] * outers[d] * threads[d] * elements[d];
}

std::vector<int> Nested::position(int warp, int lane, int reg) const {
  const auto take = [&](const std::vector<int>& counts) {
    std::vector<int> digits(rank());
    for (int d = rank() - 1; d >= 0; reg /= counts[d--]) digits[d] = reg % counts[d];
    return digits;
  };
  const std::vector<int> e = take(elements);
  const std::vector<int> o = take(outers);
  const std::vector<int> b = take(batches);
  std::vector<int> index(rank());
  for (int d = 0; d < rank(); ++d) {
    const int g = subgroup_strides[d] != 0 ? warp / subgroup_strides[d] % subgroups[d] : 0;
    const int t = thread_strides[d] != 0 ? lane / thread_strides[d] % threads[d] : 0;
    index[d] = (((g * batches[d] + b[d]) * outers[d] + o[d]) * threads[d] + t) * elements[d] + e[d];
  }
  return index;
}

std::string Nested::code() const {
  std::string lists;
  for (const auto& list :
       {subgroups, batches, outers, threads, elements, subgroup_strides, thread_strides}) {
    lists += concat('{', joined(list), "}, ");
  }
  return concat('{', lists, '}');
}

std::string Nested::text() const {
  return concat("#iree_vector_ext.nested_layout<subgroup_tile = [", joined(subgroups),
                "], batch_tile = [", joined(batches), "], outer_tile = [", joined(outers),
                "], thread_tile = [", joined(threads), "], element_tile = [", joined(elements),
                "], subgroup_strides = [", joined(subgroup_strides), "], thread_strides = [",
                joined(thread_strides), "]>");
}

Nested random_nested(std::mt19937_64& random, int rank, const std::vector<int>& axes, int width,
                     int warps) {
  const std::vector<int> ones(rank, 1);
  const std::vector<int> zeros(rank, 0);
  Nested form = {ones, ones, ones, ones, ones, zeros, zeros};
  for (int step = 0; step < 4; ++step) {
    auto& tile = step % 2 == 0 ? form.elements : step == 1 ? form.outers : form.batches;
    if (form.registers() <= 6) tile[random() % rank] *= pick(random, {1, 2, 2, 3});
  }
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  int span = 1;
  for (const int d : order) {
    const int stride = span * pick(random, {1, 1, 1, 2});
    const int count = pick(random, {1, 2, 3, 4, 4, 8, 16});
    const bool binary = (stride * count & (stride * count - 1)) == 0;
    if (count == 1 || stride * count > width || (!binary && std::ranges::count(axes, d) > 0))
      continue;
    form.threads[d] = count;
    form.thread_strides[d] = stride;
    span = stride * count;
  }
  std::ranges::shuffle(order, random);
  span = 1;
  for (const int d : order) {
    const int stride = span * pick(random, {1, 1, 2});
    const int count = pick(random, {2, 2, 3, 4});
    if (warps % (stride * count) != 0) continue;
    form.subgroups[d] = count;
    form.subgroup_strides[d] = stride;
    span = stride * count;
  }
  return form;
}

std::vector<int> random_axes(std::mt19937_64& random, int rank) {
  const Bits chosen = 1 + random() % ((1 << rank) - 1);
  std::vector<int> axes;
  for (int d = 0; d < rank; ++d) {
    if ((chosen >> d & 1) != 0) axes.push_back(d);
  }
  return axes;
}

std::vector<int> kept(const std::vector<int>& position, const std::vector<int>& axes) {
  std::vector<int> rest;
  for (int d = 0; d < std::ssize(position); ++d) {
    if (std::ranges::count(axes, d) == 0) rest.push_back(position[d]);
  }
  return rest;
}

std::string joined(const std::vector<int>& items) {
  std::string text;
  for (const int item : items) text += concat(text.empty() ? "" : ", ", item);
  return text;
}

}  // namespace warpfold::testing
