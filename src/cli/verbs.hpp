// The groups of verbs, one to a file. main.cpp lists them in the order that help shows.
#pragma once

#include "cli/command.hpp"

namespace warpfold::cli {

/// A verb for each of `all_ops()`.
void add_reduce_verbs(const Command& program);
void add_run_verbs(const Command& program);
void add_compile_verbs(const Command& program);
void add_explain_verb(const Command& program);
void add_tune_verb(const Command& program);
void add_layout_verb(const Command& program);
void add_info_verb(const Command& program);
void add_demo_verb(const Command& program);

}  // namespace warpfold::cli
