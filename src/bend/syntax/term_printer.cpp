#include "bend/syntax/term_printer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "bend/readback/literal.hpp"
#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::bend {
namespace {

// Without a limit, the text would grow with the square of a term's depth.
constexpr int kMaxIndentation = 120;

// As in a result, but an f24 has as many decimals as it needs to be read back.
void append_number(std::string& text, net::Number number) {
  const float value = net::widen_f24(net::payload_of(number));
  if (net::kind_of(number) != net::NumberKind::kF24 || !std::isfinite(value)) {
    return readback::append_number(text, number);
  }
  std::array<char, 64> digits{};
  for (int decimals = 3;; ++decimals) {
    char* end =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr;
    double read = 0;
    std::from_chars(digits.begin(), end, read);
    if (net::make_f24(static_cast<float>(read)) == number) {
      text.append(digits.begin(), end);
      return;
    }
  }
}

void append_string(std::string& text, std::u32string_view string) {
  text += '"';
  for (const char32_t code : string) readback::append_quoted(text, code);
  text += '"';
}

}  // namespace

void TermPrinter::add(std::string_view text) {
  if (!text.empty()) pieces_.push_back({.text = text});
}

void TermPrinter::add(const Term* term, int deeper) {
  pieces_.push_back(
      {.term = term, .indentation = std::min(indentation_ + deeper, kMaxIndentation)});
}

void TermPrinter::add(const Pattern& pattern) { pieces_.push_back({.pattern = &pattern}); }
void TermPrinter::add_break(int deeper) {
  pieces_.push_back({.indentation = indentation_ + deeper});
}

void TermPrinter::add_name(const Binder& binder) {
  add(binder.name.empty() ? "*" : std::string_view(binder.name));
}

template <class Parts>
void TermPrinter::add_parts(std::string_view opener, const Parts& parts, std::string_view separator,
                            std::string_view closer) {
  add(opener);
  for (const auto& part : parts) {
    if (&part != &parts.front()) add(separator);
    add(part);
  }
  add(closer);
}

void TermPrinter::add_bindings(const std::vector<Binding>& bindings) {
  for (const Binding& binding : bindings) {
    add(&binding == &bindings.front() ? " " : ", ");
    add_name(binding.binder);
    add(" = ");
    add(binding.value);
  }
}

void TermPrinter::add_statement(std::string_view keyword, const Term& term) {
  add(keyword);
  if (term.kind == TermKind::kOpen) {
    add(term.name);
    add(" ");
  } else {
    add(term.pattern);
    add(" = ");
  }
  add(term.parts[0]);
  add(";");
  add_break();
  add(term.parts[1]);
}

// `((f a) b)` is written `(f a b)`.
void TermPrinter::add_application(const Term& term) {
  std::vector<const Term*> calls = {&term};
  while (calls.back()->parts[0]->kind == TermKind::kApply) calls.push_back(calls.back()->parts[0]);
  add("(");
  add(calls.back()->parts[0]);
  for (; !calls.empty(); calls.pop_back()) {
    for (std::size_t index = 1; index < calls.back()->parts.size(); ++index) {
      add(" ");
      add(calls.back()->parts[index]);
    }
  }
  add(")");
}

void TermPrinter::add_cases(std::string_view keyword, const Term& term) {
  add(keyword);
  if (!term.pattern.name.empty()) {
    add(term.pattern.name);
    add(" = ");
  }
  add(term.parts[0]);
  if (!term.with.empty()) add(" with");
  add_bindings(term.with);
  add(" {");
  for (std::size_t index = 0; index < term.arms.size(); ++index) {
    const Arm& arm = term.arms[index];
    add_break(2);
    if (term.kind == TermKind::kSwitch && index + 1 < term.arms.size()) {
      if (index == numerals_.size()) numerals_.push_back(std::to_string(index));
      add(numerals_[index]);
    } else {
      const bool named = term.kind != TermKind::kSwitch && !arm.label.name.empty();
      add(named ? std::string_view(arm.label.name) : "_");
    }
    for (const Binder& field : arm.fields) {
      if (term.kind == TermKind::kSwitch && field.name.empty()) continue;
      add(" ");
      add_name(field);
    }
    add(": ");
    add(arm.body, 4);
    add(";");
  }
  add_break();
  add("}");
}

void TermPrinter::add_bend(const Term& term) {
  add("bend");
  add_bindings(term.with);
  add(" {");
  add_break(2);
  add("when ");
  add(term.parts[0], 2);
  add(":");
  add_break(4);
  add(term.parts[1], 4);
  add(";");
  add_break(2);
  add("else:");
  add_break(4);
  add(term.parts[2], 4);
  add_break();
  add("}");
}

void TermPrinter::add_rule(std::string_view name, const std::vector<Pattern>& patterns,
                           const Term* body) {
  add("(");
  add(name);
  add_parts(patterns.empty() ? "" : " ", patterns, " ", ") =");
  add_break(2);
  add(body, 2);
}

void TermPrinter::expand(const Term& term) {
  switch (term.kind) {
    case TermKind::kUnscoped:
      add("$");
      [[fallthrough]];
    case TermKind::kVariable:
    case TermKind::kReference:
      return add(term.name);
    case TermKind::kEraser:
      return add("*");
    case TermKind::kNumber:
      return append_number(text_, term.number);
    case TermKind::kString:
      return append_string(text_, term.text);
    case TermKind::kList:
      return add_parts("[", term.parts, ", ", "]");
    case TermKind::kTuple:
      return add_parts("(", term.parts, ", ", ")");
    case TermKind::kSuperposition:
      return add_parts("{", term.parts, " ", "}");
    case TermKind::kLambda:
      add("λ");
      add(term.pattern);
      add(" ");
      return add(term.parts[0]);
    case TermKind::kApply:
      return add_application(term);
    case TermKind::kOperation:
      add("(");
      add(spelling(term.op));
      return add_parts(" ", term.parts, " ", ")");
    case TermKind::kLet:
      return add_statement("let ", term);
    case TermKind::kUse:
      return add_statement("use ", term);
    case TermKind::kAsk:
      return add_statement("ask ", term);
    case TermKind::kOpen:
      return add_statement("open ", term);
    case TermKind::kMatch:
      return add_cases("match ", term);
    case TermKind::kSwitch:
      return add_cases("switch ", term);
    case TermKind::kFold:
      return add_cases("fold ", term);
    case TermKind::kBend:
      return add_bend(term);
    case TermKind::kWith:
      add("with ");
      add(term.name);
      add(" {");
      add_break(2);
      add(term.parts[0], 2);
      add_break();
      return add("}");
    case TermKind::kDefinition:
      add("def ");
      for (const Rule& rule : term.rules) {
        add_rule(term.pattern.name, rule.patterns, rule.body);
        if (&rule == &term.rules.back()) add(";");
        add_break();
      }
      return add(term.parts[0]);
  }
}

void TermPrinter::expand(const Pattern& pattern) {
  switch (pattern.kind) {
    case PatternKind::kUnscoped:
      add("$");
      [[fallthrough]];
    case PatternKind::kVariable:
      return add_name(pattern);
    case PatternKind::kTuple:
      return add_parts("(", pattern.parts, ", ", ")");
    case PatternKind::kSuperposition:
      return add_parts("{", pattern.parts, " ", "}");
    case PatternKind::kConstructor:
      add("(");
      add(pattern.name);
      return add_parts(pattern.parts.empty() ? "" : " ", pattern.parts, " ", ")");
    case PatternKind::kNumber:
      text_ += std::to_string(pattern.number);
      return;
    case PatternKind::kList:
      if (!pattern.is_string) return add_parts("[", pattern.parts, ", ", "]");
      std::u32string string;
      for (const Pattern& part : pattern.parts) string += static_cast<char32_t>(part.number);
      return append_string(text_, string);
  }
}

void TermPrinter::write_pieces() {
  std::ranges::reverse(pieces_);
  while (!pieces_.empty()) {
    const Piece piece = pieces_.back();
    pieces_.pop_back();
    const auto waiting = static_cast<std::ptrdiff_t>(pieces_.size());
    indentation_ = piece.indentation;
    if (piece.term != nullptr) {
      expand(*piece.term);
    } else if (piece.pattern != nullptr) {
      expand(*piece.pattern);
    } else if (!piece.text.empty()) {
      text_ += piece.text;
    } else if (pretty_) {
      text_.append("\n").append(piece.indentation, ' ');
    } else {
      text_ += ' ';
    }
    std::reverse(pieces_.begin() + waiting, pieces_.end());
  }
}

void TermPrinter::print(const Term& term) {
  indentation_ = 0;
  add(&term);
  write_pieces();
}

void TermPrinter::print_rule(std::string_view name, const std::vector<Pattern>& patterns,
                             const Term& body) {
  indentation_ = 0;
  add_rule(name, patterns, &body);
  write_pieces();
}

}  // namespace warpfold::bend
