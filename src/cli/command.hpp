// Declaring verbs and their flags. Only command.cpp includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/error.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace warpfold::cli {

/// The command line is wrong whatever the files hold. The exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A handle to the program or to one of its verbs.
class Command {
 public:
  /// Called with each value in turn. Any Error that it throws becomes a UsageError.
  using Setter = std::function<void(const std::string&)>;

  /// The verbs that have been named, and the word that asks for one.
  struct Verbs {
    std::string wanted;
    std::vector<std::string> names{};
  };

  Command(CLI::App* app, Verbs& verbs) : app_(app), verbs_(&verbs) {}

  /// `group` is the heading that the verb is listed under. Declaring every verb would take longer
  /// than most runs, so the handle of one that is not wanted does nothing.
  Command verb(std::string_view name, std::string_view summary, std::string_view group,
               std::string_view alias = {}) const;
  void example(const std::string& text) const;

  /// `names` is such as "-o,--output". Targets must live as long as the action.
  void flag(const std::string& names, const std::string& help, bool& target) const;
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              Setter setter) const;

  /// The setters of such options are called in the order of the command line.
  void ordered_option(const std::string& names, const std::string& value_name,
                      const std::string& help, Setter setter) const;

  /// Required: one positional argument, or one and more.
  void argument(const std::string& name, const std::string& help, Setter setter) const;
  void arguments(const std::string& name, const std::string& help, Setter setter) const;

  /// Any number of them, also none.
  void optional_arguments(const std::string& name, const std::string& help, Setter setter) const;

  /// What the verb does, once the whole command line has been accepted.
  void action(std::function<void()> run) const;

 private:
  CLI::App* app_;  ///< Null for a verb that is not wanted.
  Verbs* verbs_;
};

/// Lets `add_verbs` declare the verbs, then runs the one asked for, or prints help.
/// `words` follow the program's name.
void run_command_line(std::vector<std::string> words,
                      const std::function<void(const Command&)>& add_verbs);

}  // namespace warpfold::cli
