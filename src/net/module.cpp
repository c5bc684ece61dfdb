#include "warpfold/net.hpp"

#include <array>

#include "base/text.hpp"
#include "net/io/run.hpp"
#include "net/optimise/optimise.hpp"
#include "net/parse.hpp"
#include "net/print.hpp"
#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::net {

struct Outcome {
  std::shared_ptr<const Book> book;
  Net net;

  Tree at(std::uint64_t place) const {
    if (place == 0) return net.root;
    const Node& node = net.nodes[(place - 1) / 2];
    return place % 2 == 1 ? node.left : node.right;
  }
};

namespace {

// In the order of TermKind.
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"a u24", "an i24", "an f24", "a symbol", "an eraser", "a reference", "a wire", "a pair",
     "a dup", "an operator", "a switch"});

TermKind kind_of_number(Number number) {
  if (kind_of(number) == NumberKind::kU24) return TermKind::kU24;
  if (kind_of(number) == NumberKind::kI24) return TermKind::kI24;
  return kind_of(number) == NumberKind::kF24 ? TermKind::kF24 : TermKind::kSymbol;
}

[[noreturn]] void refuse(std::string_view what, TermKind found) {
  throw TypeError(concat(what, ": the value is ", kKindNames.at(static_cast<std::size_t>(found)),
                         "; look at kind() first"));
}

}  // namespace

Term::Term(std::shared_ptr<const Outcome> outcome, std::uint64_t place)
    : outcome_(std::move(outcome)), place_(place) {}

TermKind Term::kind() const {
  const Tree tree = outcome_->at(place_);
  switch (tree.kind) {
    case Kind::kNumber:
      return kind_of_number(tree.value);
    case Kind::kEraser:
      return TermKind::kEraser;
    case Kind::kReference:
      return TermKind::kReference;
    case Kind::kWire:
      return TermKind::kWire;
    case Kind::kCon:
      return TermKind::kPair;
    case Kind::kDup:
      return TermKind::kDup;
    case Kind::kOperator:
      return TermKind::kOperator;
    case Kind::kSwitch:
      break;
  }
  return TermKind::kSwitch;
}

std::uint32_t Term::content(TermKind wanted, std::string_view what) const {
  if (kind() != wanted) refuse(what, kind());
  return outcome_->at(place_).value;
}

std::uint32_t Term::u24() const { return payload_of(content(TermKind::kU24, "u24")); }
std::int32_t Term::i24() const { return widen_i24(payload_of(content(TermKind::kI24, "i24"))); }
float Term::f24() const { return widen_f24(payload_of(content(TermKind::kF24, "f24"))); }
std::uint32_t Term::wire() const { return content(TermKind::kWire, "wire"); }

const std::string& Term::name() const {
  return outcome_->book->definitions[content(TermKind::kReference, "name")].name;
}

Term Term::child(int side) const {
  const Tree tree = outcome_->at(place_);
  if (!is_node(tree.kind)) refuse(side == 0 ? "first" : "second", kind());
  return {outcome_, 2 * std::uint64_t{tree.value} + 1 + side};
}

Term Term::first() const { return child(0); }
Term Term::second() const { return child(1); }

std::string Term::text() const {
  return print_tree(*outcome_->book, outcome_->net, outcome_->at(place_));
}

Module::Module(Book book) : book_(std::make_shared<const Book>(std::move(book))) {}

Module Module::load(const std::filesystem::path& path) {
  return Module(parse_book(SourceFile::read(path)));
}

Module Module::parse(std::string_view text, std::string name) {
  return Module(parse_book(SourceFile(std::move(name), text)));
}

Module Module::optimised(const Optimisations& optimisations) const {
  Book book = *book_;
  optimise(book, optimisations);
  return Module(std::move(book));
}

std::string Module::text() const { return print_book(*book_); }

std::vector<std::string> Module::names() const {
  std::vector<std::string> names;
  names.reserve(book_->definitions.size());
  for (const Definition& definition : book_->definitions) names.push_back(definition.name);
  return names;
}

Result Module::reduce(const Settings& settings, const Streams& streams) const {
  Machine machine(*book_, settings);
  auto outcome = std::make_shared<Outcome>(Outcome{book_, run_with_io(machine, *book_, streams)});
  return {Term(std::move(outcome), 0), machine.statistics()};
}

}  // namespace warpfold::net
