// A DUP copies a reference by name, so a computation behind one would be done once for each copy.
#pragma once

#include "bend/passes/context.hpp"

namespace warpfold::bend {

/// Whether a term does work when it is unfolded, unlike a function, a number or plain data.
bool is_computation(const Context& context, const Term& term);

/// Knows the definitions that exist when it is made. Variables must be linear, and calls flat.
class Sharing {
 public:
  explicit Sharing(const Context& context);

  /// For each part, whether `parent` copies it, or gives it to the arms of a match or to a function
  /// that copies values.
  std::vector<bool> find_copied_parts(const Term& parent) const;

  /// Whether each of two definitions leads to the other.
  bool on_one_cycle(const std::string& first, const std::string& second) const;

 private:
  DefinitionIndex index_;
  std::vector<std::uint32_t> component_;
  std::vector<std::size_t> copied_arity_;  ///< The number of parameters, or 0 if it copies nothing.
};

/// For each definition, whether it leads to a term that `holds` accepts, or to an inline net
/// with a DUP.
std::vector<bool> find_leading_to(const Program& program, const net::DefinitionGraph& references,
                                  bool (*holds)(const Term&));

}  // namespace warpfold::bend
