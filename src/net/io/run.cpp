#include "net/io/run.hpp"

#include "net/io/calls.hpp"

namespace warpfold::net {
namespace {

constexpr int kLongestAlias = 16;

class Loop {
 public:
  Loop(Machine& machine, const Book& book) : machine_(machine), book_(book), values_(machine) {}

  /// If `root` is `IO/Done` or `IO/Call`, unfolds it and says whether it is a call.
  bool is_call(Port& root) {
    const bool unfolds = tag_of(root) == Tag::kReference && leads_to_magic(definition_of(root));
    Port value = unfolds ? machine_.force(root) : root;
    Port tag = machine_.open_data(value, fields_);
    const bool is_io = is_leaf(tag) && !fields_.empty() && is_magic(*fields_[0]);
    if (is_io) root = value;
    return is_io && fields_.size() == kCall.field_count && values_.try_payload(tag) == kCall.tag;
  }

  /// Takes the call that `is_call` found, and returns the last value.
  Port serve(Port root, Descriptors& descriptors) {
    World world = {machine_, values_, descriptors};
    do {
      const Port answer = answer_call(world, *fields_[1], *fields_[2]);
      const Port continuation = std::exchange(*fields_[3], kEraserPort);
      machine_.erase(root);
      root = machine_.apply(continuation, answer);
    } while (is_call(root));
    return root;
  }

 private:
  bool leads_to_magic(uint32 definition) {
    if (distances_to_magic_.empty()) {
      std::vector<uint32> holders;
      for (uint32 index = 0; index < book_.definitions.size(); ++index) {
        if (holds_magic(book_.definitions[index])) holders.push_back(index);
      }
      distances_to_magic_ = find_distances(reversed(find_mentions(book_)), holders);
    }
    return distances_to_magic_[definition] != kUnreached;
  }

  // What a reference names, if that takes no reduction. Any other tree stands for itself.
  Tree named_by(Tree tree, const Net*& net) const {
    for (int step = 0; step < kLongestAlias && tree.kind == Kind::kReference; ++step) {
      net = &book_.definitions[tree.value].net;
      tree = net->root;
    }
    return tree;
  }

  bool are_magic(Tree high, Tree low) const {
    const Net* net = nullptr;
    return named_by(high, net) == Tree{Kind::kNumber, kMagicHigh} &&
           named_by(low, net) == Tree{Kind::kNumber, kMagicLow};
  }

  bool is_magic(Port& field) {
    if (const auto halves = machine_.open(field)) {
      const auto [high, low] = *halves;
      // Opening resolves them.
      return !machine_.open(*high) && !machine_.open(*low) && is_leaf(*high) && is_leaf(*low) &&
             are_magic(leaf_tree(*high), leaf_tree(*low));
    }
    if (tag_of(field) != Tag::kReference) return false;
    const Net* net = nullptr;
    const Tree pair = named_by(leaf_tree(field), net);
    return pair.kind == Kind::kCon &&
           are_magic(net->nodes[pair.value].left, net->nodes[pair.value].right);
  }

  Machine& machine_;
  const Book& book_;
  Values values_;
  std::vector<Port*> fields_;
  std::vector<uint32> distances_to_magic_;
};

}  // namespace

Net run_with_io(Machine& machine, const Book& book, const Streams& streams) {
  Loop loop(machine, book);
  Port root = machine.start();
  if (!loop.is_call(root)) return machine.read(root);

  Descriptors descriptors(streams, [&machine] { machine.check_limits(); });
  try {
    root = loop.serve(root, descriptors);
  } catch (...) {
    const std::exception_ptr cause = std::current_exception();
    try {
      descriptors.close_all();
    } catch (const Error&) {
      std::rethrow_exception(cause);
    }
    throw;
  }
  descriptors.close_all();
  return machine.read(root);
}

}  // namespace warpfold::net
