// The lab's Bend programs as plain C++ on one thread, with the same recursion and the same data.
// `twins NAME SIZE` prints the result and the seconds in the form of `warpfold run --stats`.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

namespace {

// Sums and products may run past 24 bits. A number is wrapped before its high bits can matter.
using Number = std::uint32_t;
Number wrap(Number number) { return number % (1U << 24); }

// A node of a tree or a list. As in a net, reading one uses it up.
struct Cell {
  Cell* left;
  Cell* right;
  Number value;
};

// Cells come from blocks and return to a free list, since malloc would be too easy to beat.
Cell* free_cells = nullptr;

Cell* make(Cell* left, Cell* right, Number value = 0) {
  if (free_cells == nullptr) {
    constexpr int kBlockCells = 4096;
    free_cells = new Cell[kBlockCells];
    for (int at = 1; at < kBlockCells; ++at) free_cells[at - 1].left = &free_cells[at];
    free_cells[kBlockCells - 1].left = nullptr;
  }
  Cell* cell = std::exchange(free_cells, free_cells->left);
  *cell = {left, right, value};
  return cell;
}

Cell* leaf(Number value) { return make(nullptr, nullptr, value); }

Cell consume(Cell* cell) {
  const Cell content = *cell;
  cell->left = std::exchange(free_cells, cell);
  return content;
}

namespace bitonic_sort {

Cell* keys(Number depth, Number index) {
  if (depth > 0) return make(keys(depth - 1, 2 * index), keys(depth - 1, 2 * index + 1));
  const Number mixed = wrap(index * 40503 + 12345);
  return leaf(mixed ^ (mixed >> 11));
}

std::pair<Cell*, Cell*> exchange(bool falling, Cell* first, Cell* second) {
  const Cell a = consume(first);
  const Cell b = consume(second);
  if (a.left == nullptr) {
    const bool swap = (a.value < b.value) == falling;
    return {leaf(swap ? b.value : a.value), leaf(swap ? a.value : b.value)};
  }
  const auto left = exchange(falling, a.left, b.left);
  const auto right = exchange(falling, a.right, b.right);
  return {make(left.first, right.first), make(left.second, right.second)};
}

Cell* merge(bool falling, Cell* tree) {
  const Cell node = consume(tree);
  if (node.left == nullptr) return leaf(node.value);
  const auto [first, second] = exchange(falling, node.left, node.right);
  return make(merge(falling, first), merge(falling, second));
}

Cell* sort(bool falling, Cell* tree) {
  const Cell node = consume(tree);
  if (node.left == nullptr) return leaf(node.value);
  return merge(falling, make(sort(false, node.left), sort(true, node.right)));
}

Number fingerprint(Cell* tree) {
  const Cell node = consume(tree);
  return node.left == nullptr ? node.value : 31 * fingerprint(node.left) + fingerprint(node.right);
}

Number run(Number size) { return fingerprint(sort(false, keys(size, 0))); }

}  // namespace bitonic_sort

Number fibonacci(Number place) {
  return place > 1 ? fibonacci(place - 2) + fibonacci(place - 1) : place;
}

namespace collatz {

Number length(Number value, Number taken) {
  if (value <= 1 || taken == 320) return taken;
  return length((value & 1) != 0 ? wrap(value * 3 + 1) : value >> 1, taken + 1);
}

Number lengths(Number low, Number halvings) {
  if (halvings == 0) return length(wrap(low), 0);
  const Number rest = halvings - 1;
  return lengths(low, rest) + lengths(low + (1U << rest), rest);
}

Number run(Number size) { return lengths(1, size); }

}  // namespace collatz

namespace queens {

Number fill_row(Number unused, Number rising, Number falling) {
  if (unused == 0) return 1;
  Number ways = 0;
  for (Number safe = unused & ~(rising | falling); safe != 0;) {
    const Number others = safe & (safe - 1);
    const Number queen = std::exchange(safe, others) - others;
    ways += fill_row(unused - queen, (rising | queen) << 1, (falling | queen) >> 1);
  }
  return ways;
}

Number run(Number size) { return fill_row((1U << size) - 1, 0, 0); }

}  // namespace queens

// The value of an inner cell is 1 for a product, and 0 for a sum.
namespace tree_fold {

Cell* build(Number depth, Number place) {
  if (depth == 0) return leaf(place % 5 * 2 + 1);
  Cell* left = build(depth - 1, wrap(2 * place));
  return make(left, build(depth - 1, wrap(2 * place + 1)), place % 7 == 0 ? 1 : 0);
}

Cell* square_numbers(Cell* formula) {
  const Cell node = consume(formula);
  if (node.left == nullptr) return leaf(node.value * node.value);
  Cell* left = square_numbers(node.left);
  return make(left, square_numbers(node.right), node.value);
}

Number evaluate(Cell* formula) {
  const Cell node = consume(formula);
  if (node.left == nullptr) return node.value;
  const Number left = evaluate(node.left);
  const Number right = evaluate(node.right);
  return node.value == 1 ? left * right : left + right;
}

Number run(Number size) { return evaluate(square_numbers(build(size, 1))); }

}  // namespace tree_fold

using Function = std::function<Number(Number)>;

namespace closures {

Function compose(Function outer, Function inner) {
  return [outer = std::move(outer), inner = std::move(inner)](Number x) { return outer(inner(x)); };
}

Function pipeline(Number doublings, Number offset) {
  if (doublings == 0) return [offset](Number x) { return 5 * x + offset; };
  const Number rest = doublings - 1;
  return compose(pipeline(rest, offset), pipeline(rest, offset + (1U << rest)));
}

Number call_each(Number depth, Number place) {
  if (depth == 0) return wrap(pipeline(6, place)(place)) % 9973;
  return 3 * call_each(depth - 1, 2 * place) + call_each(depth - 1, 2 * place + 1);
}

Number run(Number size) { return call_each(size, 0); }

}  // namespace closures

namespace stored_closures {

struct Tree {
  std::unique_ptr<Tree> left;
  std::unique_ptr<Tree> right;
  Function rule;
};

Function rule(Number place) {
  if (place % 3 == 0) return [place](Number x) { return x * place + 1; };
  return [place](Number x) { return x ^ (place >> 1); };
}

std::unique_ptr<Tree> rules(Number depth, Number place) {
  if (depth == 0) return std::make_unique<Tree>(Tree{nullptr, nullptr, rule(wrap(place))});
  return std::make_unique<Tree>(
      Tree{rules(depth - 1, 2 * place), rules(depth - 1, 2 * place + 1), nullptr});
}

Number consult(std::unique_ptr<Tree> tree, Number x) {
  if (tree->left == nullptr) return tree->rule(x);
  return 7 * consult(std::move(tree->left), x + 1) + consult(std::move(tree->right), 3 * x);
}

Number run(Number size) { return consult(rules(size, 1), 1); }

}  // namespace stored_closures

// A list goes on in `right`. Tail calls are loops here, so that a long list needs no stack.
namespace quicksort {

Cell* sort(Cell* list, Cell* rest) {
  if (list == nullptr) return rest;
  const Cell pivot = consume(list);
  Cell* smaller = nullptr;
  Cell* others = nullptr;
  for (list = pivot.right; list != nullptr;) {
    const Cell item = consume(list);
    Cell*& side = item.value < pivot.value ? smaller : others;
    side = make(nullptr, side, item.value);
    list = item.right;
  }
  return sort(smaller, make(nullptr, sort(others, rest), pivot.value));
}

Number run(Number size) {
  Cell* list = nullptr;
  for (Number count = 1U << size, state = 1; count > 0; --count) {
    list = make(nullptr, list, state ^ (state >> 12));
    state = wrap(state * 1664525 + 12345);
  }
  Number fingerprint = 0;
  for (list = sort(list, nullptr); list != nullptr;) {
    const Cell item = consume(list);
    fingerprint = 31 * fingerprint + item.value;
    list = item.right;
  }
  return fingerprint;
}

}  // namespace quicksort

constexpr std::pair<std::string_view, Number (*)(Number)> kTwins[] = {
    {"bitonic_sort", bitonic_sort::run},
    {"fibonacci", fibonacci},
    {"collatz", collatz::run},
    {"queens", queens::run},
    {"tree_fold", tree_fold::run},
    {"closures", closures::run},
    {"stored_closures", stored_closures::run},
    {"quicksort", quicksort::run}};

}  // namespace

int main(int count, char** words) {
  for (const auto& [name, twin] : kTwins) {
    if (count != 3 || name != words[1]) continue;
    const auto start = std::chrono::steady_clock::now();
    const Number result = wrap(twin(std::strtoul(words[2], nullptr, 10)));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("Result: %u\n", result);
    std::fprintf(stderr, "seconds: %.9f\n", taken.count());
    return 0;
  }
  std::fputs("usage: twins NAME SIZE\n", stderr);
  return 2;
}
