// From terms to nets, and the passes over those nets. Until the book is optimised, its definitions
// are in the order of the program's.
#pragma once

#include "bend/passes/context.hpp"
#include "net/book.hpp"

namespace warpfold::bend {

/// The entry point is named "main" in the book.
net::Book emit_book(Context& context);

/// Warns of definitions that unfold each other without end as soon as one is unfolded.
void check_recursion_cycles(Context& context, const net::Book& book);

/// Reports the nets that have more than `limit` nodes.
void check_net_sizes(Context& context, const net::Book& book, std::size_t limit);

/// Marks with `&!` the redexes of a definition that call the same function of its recursion twice
/// or more. HVM2's CUDA runtime shares only those between threads.
void mark_parallel_calls(net::Book& book);

}  // namespace warpfold::bend
