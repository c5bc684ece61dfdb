// Writes nets in HVM2's text format.
#pragma once

#include <string>

#include "net/book.hpp"

namespace warpfold::net {

/// Text that HVM2 accepts, and that `parse_book` reads as the same nets. The definitions must have
/// different names, and the entry point must be called "main".
std::string print_book(const Book& book);

/// A result as HVM2's Rust runtime prints it, but for the wires: they are called v0, v1 and so on,
/// in hexadecimal, by first occurrence. Only the names of the book's definitions are read.
std::string print_tree(const Book& book, const Net& net, Tree tree);

/// As in a result: "42", "+0", "1.5", "+NaN", "[+]", "[f24]", "[:-0x0000005]".
std::string print_number(Number number);

}  // namespace warpfold::net
