#include "net/parse.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "net/mentions.hpp"
#include "net/number_text.hpp"

namespace warpfold::net {
namespace {

/// Messages show no more of a name, and the search for a similar one compares no longer names.
constexpr std::size_t kLongestShown = 100;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool is_in_both_names_and_literals(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == '-';
}

constexpr bool is_in_name(char c) {
  return is_in_both_names_and_literals(c) || c == '_' || c == '/' || c == '$';
}

constexpr bool is_in_literal(char c) { return is_in_both_names_and_literals(c) || c == '+'; }

std::string_view text_of(const Span& span) {
  return span.file->text().substr(span.begin, span.end - span.begin);
}

std::string shown(std::string_view text) {
  return concat(text.substr(0, kLongestShown), text.size() > kLongestShown ? "..." : "");
}

/// A net whose references still index `mentions`.
struct ParsedNet {
  struct Mention {
    std::string_view name;
    Span span;
  };
  Net net;
  std::vector<Mention> mentions;

  Net resolve(const FindDefinition& find_definition) && {
    std::vector<std::uint32_t> found;
    for (const Mention& mention : mentions) {
      found.push_back(find_definition(mention.name, mention.span));
    }
    for_each_tree(net, [&](Tree& tree) {
      if (tree.kind == Kind::kReference) tree.value = found[tree.value];
    });
    return std::move(net);
  }
};

class Parser {
 public:
  explicit Parser(Span span)
      : file_(span.file), text_(span.file->text().substr(0, span.end)), at_(span.begin) {
    advance(0);
  }

  bool at_end() const { return at_ == text_.size(); }

  // head = "@" name "="
  ParsedNet::Mention parse_head() {
    if (peek() != '@') fail_expecting("'&' or a definition such as '@name = ...'");
    const ParsedNet::Mention head = parse_reference();
    if (peek() == '~') throw SourceError(head.span, "a redex starts with '&'; put one before this");
    if (!take("=")) fail_expecting(concat("'=' after @", shown(head.name)));
    return head;
  }

  // net = tree { "&" ["!"] tree "~" tree }
  ParsedNet parse_net() {
    parsed_ = {};
    wire_numbers_ = WireNumbers();
    wires_.clear();
    parsed_.net.root = parse_tree();
    while (peek() == '&') {
      const bool marked = take("&!");
      if (!marked) advance(1);
      const Tree left = parse_tree();
      if (!take("~")) fail_expecting("'~' between the two sides of a redex");
      parsed_.net.redexes.push_back({left, parse_tree(), marked});
    }
    return std::move(parsed_);
  }

  /// Of the net parsed last.
  void check_wires() const {
    for (const Wire& wire : wires_) {
      if (wire.has_two_ends) continue;
      throw SourceError(wire.first_end,
                        concat("wire '", shown(text_of(wire.first_end)),
                               "' occurs only once; give it a second end, or write '*' to erase"));
    }
  }

  bool is_at_definition() const { return peek() == '@'; }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    if (at_end()) {
      throw SourceError({file_, token_end_, token_end_},
                        concat("expected ", expected, ", but the text ends here"));
    }
    const Utf8Character next = decode_utf8(text_.substr(at_));
    const Span span = ahead(std::max(run_of(is_in_name), next.size));
    std::string found = concat("'", shown(text_of(span)), "'");
    if (next.code < ' ' || next.code > '~') {
      found = concat(std::hex, std::uppercase, static_cast<std::uint32_t>(next.code));
      found.insert(0, 4 - std::min<std::size_t>(found.size(), 4), '0')
          .insert(0, "the character U+");
    }
    throw SourceError(span, concat("expected ", expected, ", but found ", found));
  }

 private:
  using WireNumbers = std::unordered_map<std::string_view, std::uint32_t>;

  struct Wire {
    Span first_end;
    bool has_two_ends = false;
  };

  struct OpenNode {
    Tree tree;
    std::uint32_t begin;
    bool has_left = false;
  };

  char peek() const { return at_end() ? '\0' : text_[at_]; }

  Span ahead(std::size_t size) const {
    return {file_, at_, static_cast<std::uint32_t>(at_ + size)};
  }

  std::size_t run_of(bool (*belongs)(char)) const {
    return std::find_if_not(text_.begin() + at_, text_.end(), belongs) - (text_.begin() + at_);
  }

  /// Passes a token, and the blanks and comments after it.
  void advance(std::size_t size) {
    token_end_ = at_ += size;
    while (true) {
      const char c = peek();
      if (c == ' ' || (c >= '\t' && c <= '\r')) {
        ++at_;
      } else if (c == '/' && text_.substr(at_).starts_with("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else {
        return;
      }
    }
  }

  bool take(std::string_view token) {
    if (!text_.substr(at_).starts_with(token)) return false;
    advance(token.size());
    return true;
  }

  // tree = leaf | "(" tree tree ")" | "{" tree tree "}" | "$(" tree tree ")" | "?(" tree tree ")"
  Tree parse_tree() {
    std::vector<Node>& nodes = parsed_.net.nodes;
    while (true) {
      const std::uint32_t begin = at_;
      if (const std::optional<Kind> kind = parse_opening()) {
        open_.push_back({parsed_.net.add_node(*kind, {}, {}), begin});
        continue;
      }
      Tree tree = parse_leaf();
      for (; !open_.empty() && open_.back().has_left; open_.pop_back()) {
        nodes[open_.back().tree.value].right = tree;
        tree = open_.back().tree;
        const char* closing = tree.kind == Kind::kDup ? "}" : ")";
        if (take(closing)) continue;
        const auto [line, column] = file_->position(open_.back().begin);
        fail_expecting(concat("'", closing, "' after the two children of the node that opens at ",
                              line, ":", column));
      }
      if (open_.empty()) return tree;
      nodes[open_.back().tree.value].left = tree;
      open_.back().has_left = true;
    }
  }

  std::optional<Kind> parse_opening() {
    const char c = peek();
    if (c == '(' || c == '{') {
      advance(1);
      return c == '(' ? Kind::kCon : Kind::kDup;
    }
    if (c != '?' && (c != '$' || run_of(is_in_name) > 1)) return {};
    advance(1);
    if (!take("(")) fail_expecting(concat("'(' after '", c, "'"));
    return c == '$' ? Kind::kOperator : Kind::kSwitch;
  }

  // leaf = "*" | reference | literal | symbol | wire
  Tree parse_leaf() {
    const char c = peek();
    if (is_digit(c) || c == '+' || c == '-') return {Kind::kNumber, parse_literal()};
    if (is_in_name(c)) return parse_wire();
    if (c == '[') return {Kind::kNumber, parse_symbol()};
    if (c == '@') {
      parsed_.mentions.push_back(parse_reference());
      return {Kind::kReference, static_cast<std::uint32_t>(parsed_.mentions.size() - 1)};
    }
    if (take("*")) return {Kind::kEraser, 0};
    fail_expecting(open_.empty() || !open_.back().has_left
                       ? "a tree (a wire, a number, '@name', '*' or a node)"
                       : "the second of the node's two children");
  }

  // reference = "@" name
  ParsedNet::Mention parse_reference() {
    const std::uint32_t begin = at_;
    advance(1);
    const std::string_view name = text_.substr(at_, run_of(is_in_name));
    if (name.empty()) fail_expecting("a name after '@'");
    advance(name.size());
    return {name, {file_, begin, token_end_}};
  }

  // wire = name
  Tree parse_wire() {
    const Span span = ahead(run_of(is_in_name));
    const auto [entry, is_new] = wire_numbers_.try_emplace(text_of(span), parsed_.net.wire_count);
    advance(span.end - span.begin);
    if (is_new) {
      wires_.push_back({span});
      return parsed_.net.add_wire();
    }
    if (wires_[entry->second].has_two_ends) {
      throw SourceError(span, concat("wire '", shown(text_of(span)),
                                     "' occurs a third time, but a wire has two ends; rename it, "
                                     "or copy the value with '{a b}'"));
    }
    wires_[entry->second].has_two_ends = true;
    return {Kind::kWire, entry->second};
  }

  Number parse_literal() {
    const Span span = ahead(run_of(is_in_literal));
    const std::optional<Number> number = read_literal(text_of(span));
    if (!number) {
      throw SourceError(span, concat("'", shown(text_of(span)),
                                     "' is not a number that a net can hold; write one like 42, "
                                     "0x2A, -42 or 4.2e1, and an operator in brackets, like [+]"));
    }
    advance(span.end - span.begin);
    return *number;
  }

  // symbol = "[" type "]" | "[" operator [literal] "]"
  Number parse_symbol() {
    advance(1);
    std::size_t longest = 0;
    for (std::size_t index = 1; index < kSymbolNames.size(); ++index) {
      if (text_.substr(at_).starts_with(kSymbolNames[index]) &&
          kSymbolNames[index].size() >= kSymbolNames[longest].size()) {
        longest = index;
      }
    }
    if (longest == 0) {
      fail_expecting(
          "u24, i24, f24 or an operator (+ - :- * / :/ % :% = ! < > & | ^ << :<< >> :>>) after "
          "'['");
    }
    advance(kSymbolNames[longest].size());

    const auto kind = static_cast<NumberKind>(longest);
    const Number number = is_operator(kind) && is_in_literal(peek())
                              ? make_number(kind, payload_of(parse_literal()))
                              : make_number(NumberKind::kSymbol, longest);
    if (!take("]")) fail_expecting("']'");
    return number;
  }

  const SourceFile* file_;
  std::string_view text_;
  std::uint32_t at_;
  std::uint32_t token_end_ = 0;

  ParsedNet parsed_;
  WireNumbers wire_numbers_;
  std::vector<Wire> wires_;
  std::vector<OpenNode> open_;
};

/// "; did you mean '@fib'?", or nothing.
std::string near_miss(const Book& book, std::string_view name) {
  if (name.size() > kLongestShown || book.definitions.empty()) return {};
  std::vector<std::string_view> names;
  for (const Definition& definition : book.definitions) {
    if (definition.name.size() <= 2 * name.size() + 2) names.push_back(definition.label);
  }
  const std::string advice = suggest(concat("@", name), names);
  return advice.ends_with('?') ? "; " + advice : "";
}

}  // namespace

// book = { head net }
Book parse_book(const SourceFile& file) {
  Parser parser({&file, 0, static_cast<std::uint32_t>(file.text().size())});
  Book book;
  std::vector<ParsedNet> nets;
  std::unordered_map<std::string_view, std::uint32_t> indices;
  while (!parser.at_end()) {
    if (nets.empty() && !parser.is_at_definition()) {
      parser.fail_expecting("a definition such as '@main = ...'");
    }
    const auto [name, span] = parser.parse_head();
    // Only now is it sure that the net before was not cut short by a syntax error.
    parser.check_wires();
    const std::uint32_t index = indices.try_emplace(name, nets.size()).first->second;
    nets.resize(indices.size());
    book.definitions.resize(indices.size());
    book.definitions[index] = {
        std::string(name), {}, std::string("@").append(name), place_of(span)};
    nets[index] = parser.parse_net();
  }
  parser.check_wires();

  const FindDefinition find_definition = [&](std::string_view name, Span span) {
    if (const auto entry = indices.find(name); entry != indices.end()) return entry->second;
    const std::string advice = near_miss(book, name);
    throw SourceError(span,
                      concat("@", shown(name), " is not defined",
                             advice.empty() ? concat("; add '@", shown(name), " = ...'") : advice));
  };
  for (std::size_t index = 0; index < nets.size(); ++index) {
    book.definitions[index].net = std::move(nets[index]).resolve(find_definition);
  }

  if (const std::size_t line = file.text().rfind(kCopyByNameLine); line != std::string_view::npos) {
    for (Definition& definition : book.definitions) definition.copies_by_name = true;
    const std::string_view rest = file.text().substr(line + kCopyByNameLine.size());
    std::istringstream names{std::string(rest.substr(0, rest.find('\n')))};
    for (std::string name; names >> name;) {
      const auto entry = indices.find(std::string_view(name).substr(1));
      if (name[0] == '@' && entry != indices.end())
        book.definitions[entry->second].copies_by_name = false;
    }
  }

  if (!indices.contains("main")) {
    throw SourceError({&file, 0, 0}, "there is no @main to start from; add '@main = ...'");
  }
  book.main = indices.at("main");
  return book;
}

Net parse_net(Span text, const FindDefinition& find_definition) {
  Parser parser(text);
  ParsedNet parsed = parser.parse_net();
  if (!parser.at_end()) parser.fail_expecting("'&' or the end of the net");
  parser.check_wires();
  return std::move(parsed).resolve(find_definition);
}

}  // namespace warpfold::net
