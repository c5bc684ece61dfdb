#include "net/lower/lower.hpp"

#include <algorithm>

#include "net/lower/function.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

using lower::Signature;

// The steps that one function may take: enough for any definition but a very long chain of calls.
int64 effort_for(const Net& net) { return 200'000 + 100 * static_cast<int64>(net.nodes.size()); }

}  // namespace

Program fused_program(const Book& book, bool profile) {
  Program program;
  lower::Survey survey(book, program);
  lower::Directions directions(survey);
  lower::Library library(survey);
  std::map<Port, Operand> constants;

  std::vector<uint32> entries;
  for (uint32 definition = 0; definition < book.definitions.size(); ++definition) {
    Signature signature = {definition, {}};
    signature.leaves.assign(directions.arity(directions.root(definition)), Signature::kArgument);
    signature.leaves.push_back(Signature::kResult);
    entries.push_back(library.function_for(signature));
  }

  for (uint32 index = 0; index < library.signatures().size(); ++index) {
    const Signature signature = library.signatures()[index];
    const lower::Facts facts = survey[signature.definition];
    lower::Workshop shop = {program, survey, directions, constants, profile};
    shop.start = static_cast<uint32>(program.words.size());
    shop.effort = effort_for(*facts.net);
    try {
      write_function(shop, library, signature);
    } catch (const lower::TooMuchEffort&) {
      program.words.resize(shop.start);
      shop.slot_count = 0;
      shop.effort = effort_for(*facts.net);
      write_redex(shop, signature);
      if (index < entries.size()) entries[index] = kNoFunction;
    }
    program.functions.push_back({shop.start, program.at(shop.start).output_count(), shop.slot_count,
                                 class_of_frame(shop.slot_count)});
    program.function_definitions.push_back(facts.origin);
  }

  entries.resize(survey.size(), kNoFunction);
  for (uint32 definition = 0; definition < survey.size(); ++definition) {
    program.add_template(*survey[definition].net, survey[definition].origin, entries[definition]);
  }
  // Calls come last, so that their arguments have arrived.
  for (Tag tag : {Tag::kData, Tag::kCon, Tag::kOperator, Tag::kSwitch}) {
    program.late_rules |= uint64{1}
                          << (static_cast<int>(Tag::kReference) * 8 + static_cast<int>(tag));
  }
  return program;
}

}  // namespace warpfold::net
