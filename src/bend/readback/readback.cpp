#include "bend/readback/readback.hpp"

#include <algorithm>

#include "bend/readback/printer.hpp"
#include "bend/readback/reader.hpp"
#include "net/mentions.hpp"

namespace warpfold::bend {
namespace {

using namespace readback;

// How many nodes more than the whole book has a definition may grow to. It takes definitions that
// mention each other many times over.
constexpr std::size_t kMostGrowth = std::size_t{1} << 20;

bool is_generated(const net::Definition& definition) {
  return definition.name.find("__") != std::string::npos;
}

// The compiler's own names mean nothing to the user, so their bodies are shown wherever that ends.
std::vector<bool> find_expandable(const net::Book& book) {
  const net::DefinitionGraph mentions = net::find_mentions(book);
  const net::CallOrder order = net::find_call_order(mentions);
  std::size_t limit = kMostGrowth;
  for (const net::Definition& definition : book.definitions) limit += definition.net.nodes.size();

  std::vector<bool> expandable(book.definitions.size());
  std::vector<std::size_t> sizes(book.definitions.size());
  for (const std::uint32_t index : order.callees_first) {
    if (!is_generated(book.definitions[index]) || order.is_on_cycle[index]) continue;
    std::size_t size = book.definitions[index].net.nodes.size();
    for (const std::uint32_t callee : mentions[index]) size += sizes[callee];
    expandable[index] = size <= limit;
    if (expandable[index]) sizes[index] = size;
  }
  return expandable;
}

void expand_generated(Expressions& expressions, const net::Book& book) {
  expressions.bodies.assign(book.definitions.size(), kAbsent);
  const std::vector<bool> expandable = find_expandable(book);
  // Each body that is read adds expressions to look at.
  for (Index index = 0; index < expressions.nodes.size(); ++index) {
    const std::uint32_t definition = expressions[index].value;
    if (expressions[index].form != Form::kReference || !expandable[definition] ||
        expressions.bodies[definition] != kAbsent) {
      continue;
    }
    const Ports ports(book.definitions[definition].net, book.definitions.size());
    expressions.bodies[definition] = read_showing_copies(ports, expressions);
  }
}

bool has_any(const Expressions& expressions, Form form) {
  return std::any_of(expressions.nodes.begin(), expressions.nodes.end(),
                     [&](const Expression& expression) { return expression.form == form; });
}

}  // namespace

std::string read_back(const net::Net& result, const net::Book& book, const ReadbackOptions& options,
                      std::vector<std::string>* warnings) {
  const auto warn_if = [&](bool condition, const char* message) {
    if (condition && warnings != nullptr) warnings->emplace_back(message);
  };
  Expressions expressions;
  std::optional<Index> whole;
  {
    const Ports ports(result, book.definitions.size());
    if (!options.linear) whole = read_repeating_copies(ports, expressions);
    warn_if(!options.linear && !whole,
            "the result is cyclic, or too long with each copy written out, so copies are shown "
            "with 'let'");
    if (!whole) whole = read_showing_copies(ports, expressions);
  }
  expand_generated(expressions, book);
  warn_if(has_any(expressions, Form::kInvalid),
          "a part of the result is no term, and is shown as <Invalid>; look for an operator, a "
          "cast or a switch that was given something other than a number");
  warn_if(has_any(expressions, Form::kRepeated),
          "a part of the result leads back into itself, and is shown as ...");
  return print(expressions, *whole, book, options);
}

}  // namespace warpfold::bend
