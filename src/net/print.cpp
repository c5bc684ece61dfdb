#include "net/print.hpp"

#include <charconv>
#include <string_view>

#include "net/safety.hpp"

namespace warpfold::net {
namespace {

enum class Purpose : std::uint8_t { kResult, kSource };

constexpr std::string_view opening(Kind kind) {
  return kind == Kind::kCon        ? "("
         : kind == Kind::kDup      ? "{"
         : kind == Kind::kOperator ? "$("
                                   : "?(";
}

/// Prints the trees of one net, whose wires it names by first occurrence.
class NetPrinter {
 public:
  NetPrinter(const Book& book, const Net& net, Purpose purpose, std::string& text)
      : book_(book), net_(net), purpose_(purpose), text_(text), wire_names_(net.wire_count) {}

  void print(Tree tree) {
    while (true) {
      for (; is_node(tree.kind); tree = net_.nodes[tree.value].left) {
        text_ += opening(tree.kind);
        open_.push_back({tree.value, tree.kind == Kind::kDup ? '}' : ')'});
      }
      print_leaf(tree);
      for (; !open_.empty() && open_.back().left_is_done; open_.pop_back()) {
        text_ += open_.back().closing;
      }
      if (open_.empty()) return;
      text_ += ' ';
      open_.back().left_is_done = true;
      tree = net_.nodes[open_.back().node].right;
    }
  }

 private:
  struct OpenNode {
    std::uint32_t node;
    char closing;
    bool left_is_done = false;
  };

  void print_leaf(Tree leaf) {
    if (leaf.kind == Kind::kWire) {
      print_wire(leaf.value);
    } else if (leaf.kind == Kind::kReference) {
      text_.append("@").append(book_.definitions[leaf.value].name);
    } else if (leaf.kind == Kind::kEraser) {
      text_ += '*';
    } else {
      text_ += print_number(leaf.value);
    }
  }

  void print_wire(std::uint32_t wire) {
    std::uint32_t& name = wire_names_[wire];
    if (name == 0) name = ++names_given_;
    char buffer[8];
    if (purpose_ == Purpose::kResult) {
      text_.append("v").append(buffer, std::to_chars(buffer, std::end(buffer), name - 1, 16).ptr);
      return;
    }
    char* first = std::end(buffer);
    for (std::uint32_t rest = name; rest != 0; rest = (rest - 1) / 26) {
      *--first = static_cast<char>('a' + (rest - 1) % 26);
    }
    text_.append(first, std::end(buffer));
  }

  const Book& book_;
  const Net& net_;
  Purpose purpose_;
  std::string& text_;
  std::vector<std::uint32_t> wire_names_;  ///< From 1, once the wire has been met.
  std::uint32_t names_given_ = 0;
  std::vector<OpenNode> open_;
};

}  // namespace

std::string print_book(const Book& book) {
  std::string text;
  for (const Definition& definition : book.definitions) {
    text.append(text.empty() ? "@" : "\n@").append(definition.name).append(" = ");
    NetPrinter printer(book, definition.net, Purpose::kSource, text);
    printer.print(definition.net.root);
    for (const Redex& redex : definition.net.redexes) {
      text += redex.marked ? "\n  &!" : "\n  & ";
      printer.print(redex.left);
      text += " ~ ";
      printer.print(redex.right);
    }
    text += '\n';
  }

  const std::vector<std::uint32_t> distances = find_distances_to_dup(book);
  std::string exceptions;
  bool needed = false;
  for (std::size_t index = 0; index < distances.size(); ++index) {
    if (distances[index] == kUnreached) continue;
    const Definition& definition = book.definitions[index];
    needed |= definition.copies_by_name;
    if (!definition.copies_by_name) exceptions.append(" @").append(definition.name);
  }
  if (needed)
    text.append("\n")
        .append(kCopyByNameLine)
        .append(exceptions.empty() ? " none" : exceptions)
        .append("\n");
  return text;
}

std::string print_tree(const Book& book, const Net& net, Tree tree) {
  std::string text;
  NetPrinter(book, net, Purpose::kResult, text).print(tree);
  return text;
}

}  // namespace warpfold::net
