#include "net/engine.hpp"

#include "base/text.hpp"

namespace warpfold::net {

void Job::check_limits() const {
  if (settings.cancel != nullptr && *settings.cancel) throw StoppedError("the run was interrupted");
  if (settings.timeout_seconds > 0 && seconds_since(start) > settings.timeout_seconds) {
    throw StoppedError(concat("the run did not end within its timeout of ",
                              settings.timeout_seconds,
                              " s; look for recursion that does not end, or raise --timeout"));
  }
}

void Job::check_fault(Fault fault, uint32 culprit) const {
  if (fault == Fault::kNone) return;
  const Definition* definition =
      culprit < book.definitions.size() ? &book.definitions[culprit] : nullptr;
  std::string name;
  if (definition != nullptr) {
    name = concat(
        "'", definition->label.empty() ? concat("@", definition->name) : definition->label, "'");
    if (!definition->place.empty()) name += concat(" (", definition->place, ")");
  }
  if (fault == Fault::kDivisionByZero) {
    throw RunError(
        concat("division by zero", name.empty() ? "" : " in ", name, "; test the divisor first"));
  }
  throw RunError(concat("cannot copy a reference to ", name,
                        ", since that definition itself copies something and the two copies would "
                        "be confused; name it once for each use, or make it copy nothing"));
}

}  // namespace warpfold::net
