// Recognises arithmetic that waits for an operand.
#pragma once

#include <optional>

#include "bend/readback/ports.hpp"
#include "bend/term.hpp"

namespace warpfold::bend::readback {

struct Operation {
  Operator op;
  End left;
  End right;
};

/// The operation whose result is `end`, if there is one. A number that is stored with its operator
/// has lost its type. It gets the other operand's, or else counts as a u24.
std::optional<Operation> operation_at(const Ports& ports, End end);

}  // namespace warpfold::bend::readback
