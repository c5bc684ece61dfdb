// Writes a result in the fun syntax, with strings and lists as literals.
#pragma once

#include <string>

#include "bend/readback/expression.hpp"
#include "bend/readback/readback.hpp"

namespace warpfold::bend::readback {

std::string print(const Expressions& expressions, Index whole, const net::Book& book,
                  const ReadbackOptions& options);

}  // namespace warpfold::bend::readback
