// Turns definitions into functions. docs/nets-runtime.md explains how.
#pragma once

#include "net/program.hpp"

namespace warpfold::net {

/// With `profile`, the functions count calls and say which definition is at work.
Program fused_program(const Book& book, bool profile);

}  // namespace warpfold::net
