#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace warpfold::testing {

/// Sets an environment variable, or removes it for null, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    set(value);
  }
  ~ScopedVariable() { set(earlier_ ? earlier_->c_str() : nullptr); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  void set(const char* value) const {
    value != nullptr ? setenv(name_, value, 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace warpfold::testing
