// Reads HVM2's text format. Time is linear in the text, and nesting has no limit.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/source.hpp"
#include "net/book.hpp"

namespace warpfold::net {

/// Definitions keep the order of the file, and a repeated one replaces the earlier. Throws
/// SourceError for a syntax error, an unknown reference, a wire that does not occur exactly twice
/// and a missing `@main`.
Book parse_book(const SourceFile& file);

/// Gives the index of the definition `name` (without the `@`), or throws SourceError.
using FindDefinition = std::function<std::uint32_t(std::string_view name, Span)>;

/// Reads the one net that fills `text`. Throws SourceError.
Net parse_net(Span text, const FindDefinition& find_definition);

}  // namespace warpfold::net
