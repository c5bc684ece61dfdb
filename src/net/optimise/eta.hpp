// Eta-reduction, by Bend's rules.
#pragma once

#include "net/book.hpp"

namespace warpfold::net {

/// Two CONs or two DUPs that are joined port to port become a wire, and `(* *)` and `{* *}` become
/// `*`, until no such place is left. Operators and switches stay, since a number that meets one
/// computes.
///
/// This keeps the numbers and data of a program that applies only functions, takes apart only
/// pairs and copies no function that holds a DUP. It does not keep the printed result:
/// - A function may print shorter, `(a a)` for `((a b) (a b))`, and `(* *)` prints as `*`.
/// - A reference that met one of the nodes was unfolded, and now passes folded. It may print by
///   name, be erased before it loops or fails, or reach a DUP although it is unsafe.
/// - A number that met one of the nodes came out as a pair of itself, and now passes whole.
/// - A definition that loses its last DUP becomes safe.
void eta_reduce(Book& book);

}  // namespace warpfold::net
