// From source text to the core tree.
#pragma once

#include "bend/diagnostics.hpp"
#include "bend/program.hpp"

namespace warpfold::bend {

/// Parses the prelude, `main_file` and all that it imports. Imports are found from the folder in
/// the file's name. Throws SourceError or FileError, or reports to `diagnostics`.
///
/// Loading lowers what only the surface has: statements become kLet, `x += e` and `x @= f` are
/// spelled out, `if` becomes kSwitch, a comprehension becomes kFold, maps and trees become calls
/// of kReference terms, and named arguments and `Ctr { field: e }` become plain calls. A name that
/// it makes up contains `__`. It fills the scopes, refuses a name that is defined twice or that
/// redefines a builtin, and checks that a switch counts 0, 1, ... and ends in a default.
///
/// It leaves names in terms, patterns and types as written, and does not check that they exist,
/// that rules agree in length or that matches are complete. Constructors get no Definition.
Program load_program(SourceFile main_file, Diagnostics& diagnostics);

/// Parses all of `file`, which `program` then keeps, as one fun-syntax term. Throws SourceError.
Term* parse_term(SourceFile file, Program& program);

}  // namespace warpfold::bend
