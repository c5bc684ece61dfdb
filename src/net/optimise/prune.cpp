#include "net/optimise/prune.hpp"

#include "net/mentions.hpp"

namespace warpfold::net {

void prune(Book& book) {
  const std::vector<std::uint32_t> distances = find_distances(find_mentions(book), {&book.main, 1});
  std::vector<std::uint32_t> new_indices(distances.size());
  std::vector<Definition> kept;
  for (std::size_t index = 0; index < distances.size(); ++index) {
    if (distances[index] == kUnreached) continue;
    new_indices[index] = kept.size();
    kept.push_back(std::move(book.definitions[index]));
  }
  for (Definition& definition : kept) {
    for_each_tree(definition.net, [&](Tree& tree) {
      if (tree.kind == Kind::kReference) tree.value = new_indices[tree.value];
    });
  }
  book = {std::move(kept), new_indices[book.main]};
}

}  // namespace warpfold::net
