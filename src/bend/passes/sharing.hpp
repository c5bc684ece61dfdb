// A DUP copies a reference by name, so a computation behind one would be done once for each copy.
#pragma once

#include "bend/passes/context.hpp"

namespace warpfold::bend {

/// Knows the definitions that exist when it is made. Variables must be linear.
class Sharing {
 public:
  explicit Sharing(const Context& context);

  /// Whether a term does work when it is unfolded, unlike a function, a number or plain data.
  bool is_computation(const Term& term) const;

  /// Whether `parent` copies its child, or gives it to a function that copies values.
  bool may_copy(const Term& parent, const Term* child) const;

  /// Whether each of two definitions leads to the other.
  bool on_one_cycle(const std::string& first, const std::string& second) const;

 private:
  const Context& context_;
  DefinitionIndex index_;
  std::vector<std::uint32_t> component_;
  std::vector<bool> copies_;
};

/// For each definition, whether it leads to a term that `holds` accepts, or to an inline net
/// with a DUP.
std::vector<bool> find_leading_to(const Program& program, const net::DefinitionGraph& references,
                                  bool (*holds)(const Term&));

}  // namespace warpfold::bend
