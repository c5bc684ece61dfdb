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

void require_known_verb(const Command::Verbs& verbs) {
  const std::string_view word = verbs.wanted;
  const std::vector<std::string_view> names(verbs.names.begin(), verbs.names.end());
  if (word.starts_with('-') || std::find(names.begin(), names.end(), word) != names.end()) return;
  throw UsageError(concat("unknown verb ", io::in_quotes(word), "; ", suggest(word, names)));
}

}  // namespace

Command Command::verb(std::string_view name, std::string_view summary, std::string_view group,
                      std::string_view alias) const {
  verbs_->names.emplace_back(name);
  if (!alias.empty()) verbs_->names.emplace_back(alias);
  const std::string& wanted = verbs_->wanted;
  if (!wanted.starts_with('-') && wanted != name && wanted != alias) return {nullptr, *verbs_};

  CLI::App* verb = app_->add_subcommand(std::string(name), std::string(summary));
  if (!alias.empty()) verb->alias(std::string(alias));
  return {verb->group(std::string(group))->footer(""), *verbs_};
}

void Command::example(const std::string& text) const {
  if (app_ != nullptr) app_->footer("Example: " + text);
}

void Command::flag(const std::string& names, const std::string& help, bool& target) const {
  if (app_ == nullptr) return;
  app_->add_flag(names, target, help);
}

void Command::option(const std::string& names, const std::string& value_name,
                     const std::string& help, Setter setter) const {
  if (app_ == nullptr) return;
  add_values(*app_, names, help, std::move(setter))->type_name(value_name)->take_all();
}

void Command::ordered_option(const std::string& names, const std::string& value_name,
                             const std::string& help, Setter setter) const {
  if (app_ == nullptr) return;
  add_values(*app_, names, help, std::move(setter))->type_name(value_name)->trigger_on_parse();
}

void Command::argument(const std::string& name, const std::string& help, Setter setter) const {
  if (app_ == nullptr) return;
  add_values(*app_, name, help, std::move(setter))->required();
}

void Command::arguments(const std::string& name, const std::string& help, Setter setter) const {
  if (app_ == nullptr) return;
  add_values(*app_, name, help, std::move(setter))
      ->expected(1, -1)
      ->take_all()
      ->allow_extra_args()
      ->required();
}

void Command::optional_arguments(const std::string& name, const std::string& help,
                                 Setter setter) const {
  if (app_ == nullptr) return;
  add_values(*app_, name, help, std::move(setter))->expected(1, -1)->take_all()->allow_extra_args();
}

void Command::action(std::function<void()> run) const {
  if (app_ != nullptr) app_->callback(std::move(run));
}

void run_command_line(std::vector<std::string> words,
                      const std::function<void(const Command&)>& add_verbs) {
  CLI::App app("Parallel reductions of tensors and interaction nets on NVIDIA GPUs and CPUs",
               "warpfold");
  app.set_version_flag("--version", concat("warpfold ", version()), "Print the version and exit");
  app.footer("'warpfold VERB --help' lists a verb's flags.");
  if (words.empty()) throw UsageError("name a verb, as in 'warpfold argmax logits.npy --axis -1'");
  Command::Verbs verbs{words.front()};
  add_verbs(Command(&app, verbs));
  require_known_verb(verbs);
  app.require_subcommand(1);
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
