// The passes over terms, in the order in which the driver runs them.
#pragma once

#include "bend/passes/context.hpp"

namespace warpfold::bend {

/// Sets the entry point: `name`, or if that is empty `main` or `Main`.
void find_entry(Context& context, const std::string& name);

/// Whether the program may mention a definition. `main` is not lazy, so it cannot be called.
bool may_be_referred_to(const Context& context, const std::string& full_name);

/// Adds each command-line argument as a definition, so that it goes through the passes.
void add_arguments(Context& context, const std::vector<std::string>& arguments);
bool is_argument(const Definition& definition);

/// Removes the prelude's definitions that nothing mentions, so that no pass spends time on them.
void select_prelude(Context& context);

/// Tells declared types from type variables in every annotation.
void resolve_types(Context& context);

/// Gives every `match`, `fold` and `open` one arm for each constructor, in order, and names the
/// fields and the predecessor. In each arm, a `use` rebuilds the matched variable.
void complete_matches(Context& context);

/// Turns each set of rules into lambdas around a tree of matches.
void compile_rules(Context& context);

/// Makes each name a variable with an id, or a reference. Removes `with` blocks; each `ask` gets
/// the name of its `bind` function.
void resolve_names(Context& context);

void warn_of_unused_definitions(Context& context);

/// Pastes each `use` value at its uses.
void expand_uses(Context& context);

/// Turns each `fold`, `bend` and local definition into a definition and a call.
void lift_recursion(Context& context);

/// Turns each `ask` into a call of `bind` with a deferred continuation.
void lower_asks(Context& context);

/// Checks that each unscoped variable is bound once and used once in its definition.
void check_unscoped(Context& context);

/// Applies the entry point to the definitions that `add_arguments` made, and removes them.
void apply_arguments(Context& context);

/// Moves the lambdas and lets just before a match into its arms, where that copies no value.
void move_binders_into_arms(Context& context);

/// Adds every outer variable that the arms of a match use to its `with` clause.
void close_arms(Context& context);

/// Defines the constructors, and leaves of matches only switches with two arms and no bindings:
/// the second arm is a function of the predecessor.
void encode_matches(Context& context);

/// Afterwards every variable is used exactly once, and no two in a definition share an id.
/// No call has another as its function.
void linearize_variables(Context& context);

/// Spells out lists and strings as constructors.
void encode_literals(Context& context);

/// Where a reference to a computation with no parameters may be copied, makes it a
/// call, so that the work is done once.
void share_constants(Context& context);

/// Moves closed subterms to definitions of their own, which are unfolded only when needed.
void float_combinators(Context& context);

/// Keeps one of each set of definitions that are equal but for the names of their variables.
void merge_definitions(Context& context);

/// Unfolds the references that the entry point returns directly, which would print as names.
void expand_entry(Context& context);

/// Removes what the user's definitions do not reach, or with `-Oprune` what the entry does not.
void prune_definitions(Context& context);

/// Renames variables so that the printed program means what the tree does.
void make_names_distinct(Context& context);

}  // namespace warpfold::bend
