#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "io/printable.hpp"
#include "warpfold/system.hpp"

namespace warpfold::cli {
namespace {

CLI::Option* add_values(CLI::App& app, const std::string& names, const std::string& help,
                        Command::Setter setter) {
  const auto set_each = [names, setter = std::move(setter)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) setter(value);
    } catch (const Error& error) {
      throw UsageError(concat(names.substr(names.find(',') + 1), ": ", error.what()));
    }
    return true;
  };
  return app.add_option(names, CLI::callback_t(set_each), help);
}

void require_known_verb(CLI::App& app, std::string_view word) {
  std::vector<std::string_view> names;
  for (const CLI::App* verb : app.get_subcommands({})) {
    names.emplace_back(verb->get_name());
    names.insert(names.end(), verb->get_aliases().begin(), verb->get_aliases().end());
  }
  if (word.starts_with('-') || std::find(names.begin(), names.end(), word) != names.end()) return;
  throw UsageError(concat("unknown verb ", io::in_quotes(word), "; ", suggest(word, names)));
}

}  // namespace

Command Command::verb(std::string_view name, std::string_view summary,
                      std::string_view group) const {
  CLI::App* verb = app_->add_subcommand(std::string(name), std::string(summary));
  return Command(*verb->group(std::string(group))->footer(""), first_word_);
}

bool Command::is_passed_over() const {
  return app_->get_parent() != nullptr && !first_word_.starts_with('-') &&
         !app_->check_name(first_word_);
}

void Command::alias(std::string_view name) const { app_->alias(std::string(name)); }

void Command::example(const std::string& text) const { app_->footer("Example: " + text); }

void Command::flag(const std::string& names, const std::string& help, bool& target) const {
  if (is_passed_over()) return;
  app_->add_flag(names, target, help);
}

void Command::option(const std::string& names, const std::string& value_name,
                     const std::string& help, Setter setter) const {
  if (is_passed_over()) return;
  add_values(*app_, names, help, std::move(setter))->type_name(value_name)->take_all();
}

void Command::ordered_option(const std::string& names, const std::string& value_name,
                             const std::string& help, Setter setter) const {
  if (is_passed_over()) return;
  add_values(*app_, names, help, std::move(setter))->type_name(value_name)->trigger_on_parse();
}

void Command::argument(const std::string& name, const std::string& help, Setter setter) const {
  if (is_passed_over()) return;
  add_values(*app_, name, help, std::move(setter))->required();
}

void Command::arguments(const std::string& name, const std::string& help, Setter setter) const {
  if (is_passed_over()) return;
  add_values(*app_, name, help, std::move(setter))
      ->expected(1, -1)
      ->take_all()
      ->allow_extra_args()
      ->required();
}

void Command::optional_arguments(const std::string& name, const std::string& help,
                                 Setter setter) const {
  if (is_passed_over()) return;
  add_values(*app_, name, help, std::move(setter))->expected(1, -1)->take_all()->allow_extra_args();
}

void Command::action(std::function<void()> run) const { app_->callback(std::move(run)); }

void run_command_line(std::vector<std::string> words,
                      const std::function<void(const Command&)>& add_verbs) {
  CLI::App app("Parallel reductions of tensors and interaction nets on NVIDIA GPUs and CPUs",
               "warpfold");
  app.set_version_flag("--version", concat("warpfold ", version()), "Print the version and exit");
  app.footer("'warpfold VERB --help' lists a verb's flags.");
  add_verbs(Command(app, words.empty() ? "" : words.front()));
  app.require_subcommand(1);
  if (words.empty()) throw UsageError("name a verb, as in 'warpfold argmax logits.npy --axis -1'");
  require_known_verb(app, words.front());
  std::reverse(words.begin(), words.end());

  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    print(text.str());
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace warpfold::cli
