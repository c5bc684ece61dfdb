// A matcher for typed errors and their messages.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

namespace warpfold::test {

/// Whether `action` throws an `Exception` whose message holds all of `words`.
template <class Exception, class Action>
::testing::AssertionResult throws(const Action& action,
                                  std::initializer_list<std::string_view> words) {
  try {
    action();
  } catch (const Exception& error) {
    for (const std::string_view word : words) {
      if (std::string_view(error.what()).find(word) != std::string_view::npos) continue;
      return ::testing::AssertionFailure() << "'" << word << "' is not in: " << error.what();
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace warpfold::test
