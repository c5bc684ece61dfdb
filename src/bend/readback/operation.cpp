#include "bend/readback/operation.hpp"

#include <array>
#include <utility>

namespace warpfold::bend::readback {
namespace {

using net::Kind;
using net::NumberKind;

struct Meaning {
  Operator op;
  bool flipped = false;
};

// In the order of NumberKind, from kAdd.
constexpr std::array<Meaning, 19> kMeanings = {{
    {Operator::kAdd},
    {Operator::kSubtract},
    {Operator::kSubtract, true},
    {Operator::kMultiply},
    {Operator::kDivide},
    {Operator::kDivide, true},
    {Operator::kRemainder},
    {Operator::kRemainder, true},
    {Operator::kEqual},
    {Operator::kNotEqual},
    {Operator::kLess},
    {Operator::kGreater},
    {Operator::kAnd},
    {Operator::kOr},
    {Operator::kXor},
    {Operator::kShiftLeft},
    {Operator::kShiftLeft, true},
    {Operator::kShiftRight},
    {Operator::kShiftRight, true},
}};

bool is_partial(End end) {
  return end.kind == Kind::kNumber && net::is_operator(net::kind_of(end.value));
}

bool is_symbol(End end) {
  return end.kind == Kind::kNumber && net::kind_of(end.value) == NumberKind::kSymbol;
}

NumberKind type_of(End end, NumberKind otherwise) {
  return end.kind == Kind::kNumber ? net::kind_of(end.value) : otherwise;
}

std::optional<Operation> combine(std::uint32_t code, End first, End second) {
  const std::uint32_t position = code - static_cast<std::uint32_t>(NumberKind::kAdd);
  const NumberKind type = type_of(second, type_of(first, NumberKind::kU24));
  if (position >= kMeanings.size() || !net::is_type(type)) return std::nullopt;
  auto [op, flipped] = kMeanings[position];
  if (op == Operator::kXor && type == NumberKind::kF24) op = Operator::kPower;
  return flipped ? Operation{op, second, first} : Operation{op, first, second};
}

}  // namespace

// The two inputs of an operator's node can change places, so each test is made both ways.
std::optional<Operation> operation_at(const Ports& ports, End end) {
  if (end.slot != kRight) return std::nullopt;
  End inner = ports.across(end.value, kPrincipal);
  End operand = ports.across(end.value, kLeft);

  // x ~ $([op n] result)
  if (is_partial(operand)) std::swap(inner, operand);
  if (is_partial(inner)) {
    const NumberKind type = type_of(operand, NumberKind::kU24);
    const End stored{Kind::kNumber, kPrincipal,
                     net::make_number(type, net::payload_of(inner.value))};
    return combine(static_cast<std::uint32_t>(net::kind_of(inner.value)), stored, operand);
  }

  // x ~ $([op] $(y result))
  if (!inner.is(Kind::kOperator, kRight)) return std::nullopt;
  End first = ports.across(inner.value, kPrincipal);
  End symbol = ports.across(inner.value, kLeft);
  if (is_symbol(first)) std::swap(first, symbol);
  if (!is_symbol(symbol)) return std::nullopt;
  return combine(net::payload_of(symbol.value), first, operand);
}

}  // namespace warpfold::bend::readback
