// Reading and writing the text of IREE's `#iree_vector_ext.nested_layout<...>`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "warpfold/device/layout.cuh"
#include "warpfold/error.hpp"

namespace warpfold::layout {

/// `what()` is "LINE:COLUMN: reason", then the line, then a caret under the place.
class SyntaxError : public ValueError {
 public:
  SyntaxError(std::string_view text, std::size_t offset, const std::string& reason);

  std::size_t offset() const { return offset_; }  ///< In bytes, from the start of the text.
  const std::string& reason() const { return reason_; }

 private:
  std::size_t offset_;
  std::string reason_;
};

/// Takes the attribute with or without its dialect, its name and its angle brackets, and after
/// `#alias =`. All seven lists must be there, in IREE's order and of one length. Whether they make
/// a possible layout is for `device::nested_layout` to say.
device::NestedForm parse_nested(std::string_view text);

/// The whole attribute on one line, as IREE prints it: a stride whose count is 1 becomes 0.
std::string print_nested(const device::NestedForm& form);

/// `form` without the axes whose bits are set in `axes`: the layout of a reduction's result.
device::NestedForm without_axes(const device::NestedForm& form, unsigned axes);

/// A layout's or a plan's fault in words, with its axis if that is not -1.
std::string describe_fault(device::LayoutFault fault, int axis = -1);

}  // namespace warpfold::layout
