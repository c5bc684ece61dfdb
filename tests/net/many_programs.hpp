// Many books as one, so that a compiler runs once for all of them.
#pragma once

#include <string>
#include <vector>

#include "net/book.hpp"
#include "net/mentions.hpp"

namespace warpfold::net::testing {

/// The result is `(first (second ... *))`, of the books' results. Each book's `@main` is copied
/// into a function of one ignored argument, so that it is unfolded as at the start of a run.
inline Book joined(const std::vector<Book>& books) {
  Book all;
  Net main;
  for (auto book = books.rbegin(); book != books.rend(); ++book) {
    const auto first = static_cast<std::uint32_t>(all.definitions.size());
    for (Definition definition : book->definitions) {
      definition.name += '.' + std::to_string(first);
      for_each_tree(definition.net, [&](Tree& tree) {
        if (tree.kind == Kind::kReference) tree.value += first;
      });
      all.definitions.push_back(std::move(definition));
    }
    Definition start = all.definitions[first + book->main];
    start.name += ".start";
    start.net.root = start.net.add_node(Kind::kCon, {}, start.net.root);
    const Tree reference = {Kind::kReference, static_cast<std::uint32_t>(all.definitions.size())};
    all.definitions.push_back(std::move(start));
    const Tree result = main.add_wire();
    main.redexes.push_back({reference, main.add_node(Kind::kCon, {}, result)});
    main.root = main.add_node(Kind::kCon, result, main.root);
  }
  all.main = static_cast<std::uint32_t>(all.definitions.size());
  all.definitions.push_back({"main", std::move(main), "@main", ""});
  return all;
}

}  // namespace warpfold::net::testing
