// The calls of HVM2's IO protocol.
#pragma once

#include "net/io/descriptors.hpp"
#include "net/io/values.hpp"

namespace warpfold::net {

struct World {
  Machine& machine;
  Values& values;
  Descriptors& descriptors;
};

/// Does the call, and returns its `Result/Ok` or `Result/Err`. Neither port is used up.
Port answer_call(World& world, Port& name, Port& argument);

}  // namespace warpfold::net
