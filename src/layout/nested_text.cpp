#include "layout/nested_text.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace warpfold::layout {
namespace {

using device::IntList;
using device::NestedForm;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Key {
  std::string_view name;
  IntList NestedForm::*list;
  IntList NestedForm::*counts = nullptr;  // For a list of strides, the tile that it belongs to.
};

constexpr Key kKeys[] = {
    {"subgroup_tile", &NestedForm::subgroup_tile},
    {"batch_tile", &NestedForm::batch_tile},
    {"outer_tile", &NestedForm::outer_tile},
    {"thread_tile", &NestedForm::thread_tile},
    {"element_tile", &NestedForm::element_tile},
    {"subgroup_strides", &NestedForm::subgroup_strides, &NestedForm::subgroup_tile},
    {"thread_strides", &NestedForm::thread_strides, &NestedForm::thread_tile},
};

int entry(const NestedForm& form, const Key& key, int axis) {
  if (key.counts == nullptr) return (form.*key.list).at_or(axis, 1);
  return (form.*key.counts).at_or(axis, 1) == 1 ? 0 : (form.*key.list).at_or(axis, 0);
}

int stored_rank(const NestedForm& form) { return std::min(form.rank(), device::kMaxLayoutRank); }

// Shows at most kReach bytes either side of the place, with '?' for what a terminal would act on.
std::string with_caret(std::string_view text, std::size_t offset, const std::string& reason) {
  constexpr std::size_t kReach = 60;
  const std::string_view before = text.substr(0, offset);
  std::size_t start = before.rfind('\n') + 1;
  if (start == 0 && before.starts_with(kByteOrderMark)) start = kByteOrderMark.size();
  const std::size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
  const std::size_t first = offset - std::min(offset - start, kReach);
  std::string shown(text.substr(first, std::min(end, offset + kReach) - first));
  for (char& c : shown) c = c == '\t' ? ' ' : c < ' ' || c > '~' ? '?' : c;
  return concat(std::count(before.begin(), before.end(), '\n') + 1, ':', offset - start + 1, ": ",
                reason, "\n  ", shown, "\n  ", std::string(offset - first, ' '), '^');
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      fail("this text is UTF-16; save it as UTF-8");
    }
    accept(kByteOrderMark);
  }

  // attribute = [ "#" alias "=" ] [ [ "#" ] name ] "<" fields ">" | fields
  NestedForm attribute() {
    if (accept("#")) {
      const std::size_t name = position_;
      word();
      if (accept("=")) {
        accept("#");
      } else {
        position_ = name;
      }
    }
    const bool named = accept_word("iree_vector_ext.nested_layout") || accept_word("nested_layout");
    const bool bracketed = accept("<");
    if (named && !bracketed) fail("expected '<'");
    skip_blanks();
    const std::size_t start = position_;
    if (!bracketed && !word().ends_with("_tile")) {
      position_ = start;
      fail("expected '#iree_vector_ext.nested_layout<' or 'subgroup_tile'");
    }
    position_ = start;
    const NestedForm form = fields();
    if (bracketed && !accept(">")) fail("expected '>' after the last list");
    skip_blanks();
    if (position_ < text_.size()) fail("unexpected text after the layout");
    return form;
  }

 private:
  // fields = key "=" list { "," key "=" list }
  NestedForm fields() {
    NestedForm form;
    for (const Key& key : kKeys) {
      const bool first = &key == kKeys;
      if (!first && !accept(",")) fail(concat("expected ',' and then '", key.name, "'"));
      if (!accept_word(key.name)) {
        fail(concat("expected '", key.name, "'; all seven lists are required, in order"));
      }
      if (!accept("=")) fail(concat("expected '=' after '", key.name, "'"));
      skip_blanks();
      const std::size_t start = position_;
      form.*key.list = list();
      if ((form.*key.list).size != form.subgroup_tile.size) {
        position_ = start;
        fail(concat("'", key.name, "' has length ", (form.*key.list).size,
                    ", but 'subgroup_tile' has length ", form.subgroup_tile.size,
                    "; give one entry for each axis"));
      }
    }
    return form;
  }

  // list = "[" [ integer { "," integer } ] "]"
  IntList list() {
    if (!accept("[")) fail("expected '['");
    IntList items;
    if (accept("]")) return items;
    do {
      skip_blanks();
      if (items.size == device::kMaxLayoutRank) {
        fail(device::fault_message(device::LayoutFault::kRankTooHigh));
      }
      items.push_back(integer());
    } while (accept(","));
    if (!accept("]")) fail("expected ',' or ']'");
    return items;
  }

  int integer() {
    int value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) fail("this number does not fit in 32 bits");
    if (error != std::errc()) fail("expected an integer");
    position_ = end - text_.data();
    return value;
  }

  std::string_view word() {
    constexpr std::string_view kLetters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$-";
    const std::size_t start = position_;
    position_ = std::min(text_.find_first_not_of(kLetters, start), text_.size());
    return text_.substr(start, position_ - start);
  }

  bool accept_word(std::string_view wanted) {
    skip_blanks();
    const std::size_t start = position_;
    if (word() == wanted) return true;
    position_ = start;
    return false;
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void skip_blanks() {
    while (true) {
      position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
      if (!text_.substr(position_).starts_with("//")) return;
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    }
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw SyntaxError(text_, position_, reason);
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace

SyntaxError::SyntaxError(std::string_view text, std::size_t offset, const std::string& reason)
    : ValueError(with_caret(text, offset, reason)), offset_(offset), reason_(reason) {}

NestedForm parse_nested(std::string_view text) { return Parser(text).attribute(); }

std::string print_nested(const NestedForm& form) {
  std::string text = "#iree_vector_ext.nested_layout<";
  for (const Key& key : kKeys) {
    text += concat(&key == kKeys ? "" : ", ", key.name, " = [");
    for (int axis = 0; axis < stored_rank(form); ++axis) {
      text += concat(axis == 0 ? "" : ", ", entry(form, key, axis));
    }
    text += ']';
  }
  return text + '>';
}

NestedForm without_axes(const NestedForm& form, unsigned axes) {
  NestedForm result;
  for (const Key& key : kKeys) {
    for (int axis = 0; axis < stored_rank(form); ++axis) {
      if ((axes >> axis & 1) == 0) (result.*key.list).push_back(entry(form, key, axis));
    }
  }
  return result;
}

std::string describe_fault(device::LayoutFault fault, int axis) {
  return concat(axis < 0 ? "" : concat("axis ", axis, ": "), device::fault_message(fault));
}

}  // namespace warpfold::layout
