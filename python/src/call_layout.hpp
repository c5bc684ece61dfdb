// A call that is described and not made, as `explain` and `tune` take it.
#pragma once

#include <vector>

#include "arguments.hpp"

namespace warpfold::python {

/// Only the layouts count: the lengths and the tokens have no memory, and the others may have none.
struct CallLayout {
  const OpInfo& info;
  View input;
  Axes axes;
  std::vector<View> outputs;
  Options options;
  std::vector<nb::object> owners;
};

/// Every parameter that only some operations have.
std::vector<Parameter> special_parameters();

/// From an operation's name, an array or a shape, and the operation's keywords. Errors name `verb`.
CallLayout lay_out_call(std::string_view verb, const Arguments& arguments);

}  // namespace warpfold::python
