#include "net/safety.hpp"

namespace warpfold::net {

std::vector<std::uint32_t> find_distances_to_dup(const Book& book) {
  std::vector<std::uint32_t> holders;
  for (std::uint32_t index = 0; index < book.definitions.size(); ++index) {
    bool holds_dup = false;
    for_each_tree(book.definitions[index].net,
                  [&](Tree tree) { holds_dup |= tree.kind == Kind::kDup; });
    if (holds_dup) holders.push_back(index);
  }
  return find_distances(reversed(find_mentions(book)), holders);
}

std::vector<bool> find_unsafe(const Book& book) {
  std::vector<bool> unsafe;
  for (const std::uint32_t distance : find_distances_to_dup(book)) {
    unsafe.push_back(distance != kUnreached && !book.definitions[unsafe.size()].copies_by_name);
  }
  return unsafe;
}

}  // namespace warpfold::net
