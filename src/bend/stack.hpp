// Room for recursion over trees that are as deep as the user makes them.
#pragma once

#include <functional>

#include "base/source.hpp"

namespace warpfold::bend {

/// How deep brackets, blocks, patterns and types may nest in source text. Statements, `elif`
/// cases, operands in a row and the elements of a literal do not nest.
inline constexpr int kMaxNesting = 2000;

/// Runs `work` to its end on a large stack that takes memory only as it is used, and passes on
/// what it throws. The compiler's driver does this for everything that it calls.
void run_on_large_stack(const std::function<void()>& work);

/// Throws a SourceError at `span` if this thread's stack is nearly full. Every function that
/// recurses over terms calls it. It costs a comparison.
void check_stack(const Span& span);

}  // namespace warpfold::bend
