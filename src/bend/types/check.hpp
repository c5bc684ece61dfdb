// Checks a program against its type annotations.
#pragma once

#include "bend/diagnostics.hpp"
#include "bend/program.hpp"

namespace warpfold::bend {

/// A test checks the prelude, so that no compilation has to.
enum class Prelude : std::uint8_t { kTrusted, kChecked };

/// Reports type errors to `diagnostics`. It runs after `use` is expanded, when:
/// - Of the prelude's definitions only those that are reached are left. All types are there.
/// - Every definition has a `body` or a `net`. Constructors are not yet definitions: a kReference
///   names a definition or a constructor in `program.types`.
/// - Types are resolved: a kNamed is declared and has the right number of parts.
/// - Terms are of the kinds from kVariable to kSwitch. A variable has the `id` of its binder, and
///   no two binders share an id. A binder with id 0 binds nothing.
/// - Patterns are variables, unscoped variables, tuples and superpositions.
/// - A kMatch has one arm for each constructor of a type, in order; `label.name` is the full name,
///   and `fields` has a binder for each field. A kSwitch's last arm has one field, the predecessor.
///   Neither has a `pattern`. Each Binding of `with` binds its value in all arms, as a `let` does.
/// - Each `fold`, `bend` and local definition is a definition of Origin::kLifted, whose type is
///   kHole and which is `checked` if its owner is. Only it and its owner's terms refer to it.
/// - `with` blocks are calls of `T/bind` and `T/wrap`.
void check_types(const Program& program, Diagnostics& diagnostics,
                 Prelude prelude = Prelude::kTrusted);

}  // namespace warpfold::bend
