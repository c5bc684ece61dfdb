// The warpfold command: signals, the list of verbs, and errors turned into an exit status.
#include <unistd.h>

#include <csignal>
#include <new>

#include "base/source.hpp"
#include "cli/console.hpp"
#include "cli/net_words.hpp"
#include "cli/verbs.hpp"

namespace warpfold::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

void add_verbs(const Command& program) {
  add_reduce_verbs(program);
  add_run_verbs(program);
  add_compile_verbs(program);
  add_explain_verb(program);
  add_tune_verb(program);
  add_layout_verb(program);
  add_info_verb(program);
  add_demo_verb(program);
}

void on_lost_mapping(int /*signal*/) {
  constexpr std::string_view kMessage =
      "warpfold: an input file shrank or became unreadable while it was being read; try again "
      "once nothing is writing to it\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  ::_exit(kFailure);
}

int run(int argc, char** argv) {
  // Ignored, these two become errors of `write`, so that temporary files are still removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, on_lost_mapping);
  try {
    std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    arrange_net_words(words);
    run_command_line(std::move(words), add_verbs);
    flush_output();
    return 0;
  } catch (const OutputClosed&) {
    return 0;
  } catch (const UsageError& error) {
    report_failure(error.what());
    report_failure("--help describes the verbs and their flags");
    return kBadUsage;
  } catch (const SourceError& error) {
    report_diagnostics(error.what());
  } catch (const std::bad_alloc&) {
    report_failure("out of memory");
  } catch (const std::exception& error) {
    report_failure(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace warpfold::cli

int main(int argc, char** argv) { return warpfold::cli::run(argc, argv); }
