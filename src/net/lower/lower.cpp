#include "net/lower/lower.hpp"

#include <algorithm>

#include "net/io/protocol.hpp"
#include "net/lower/accumulators.hpp"
#include "net/lower/function.hpp"
#include "net/mentions.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

using lower::Signature;

// The steps that one function may take: enough for any definition but a very long chain of calls.
int64 effort_for(const Net& net) { return 200'000 + 25 * static_cast<int64>(net.nodes.size()); }

// With these, a byte that is read takes one cell and not five.
void add_constructors_of_answers(const lower::Survey& survey, Program& program) {
  for (const auto [value, count] : kShapesOfAnswers) {
    const Port tag = make_number(NumberKind::kU24, value);
    if (survey.constructor(tag, count) != 0 || program.constructors.size() > kMaxLabel) continue;
    program.constructors.push_back({tag, count, make_shape(value, count)});
  }
}

// Gives references to small calculations, such as `1 << 10`, their number as a preview.
void preview_constants(const Book& book, lower::Workshop shop) {
  constexpr int64 kEffort = 400;
  shop.profile = false;
  shop.start = static_cast<uint32>(shop.program.words.size());
  for (uint32 definition : find_call_order(find_mentions(book)).callees_first) {
    const Net& net = book.definitions[definition].net;
    const bool safe = is_copyable(shop.program.references[definition]);
    if (!safe || is_node(net.root.kind) || net.redexes.empty()) continue;
    shop.effort = kEffort;
    lower::Path path(shop);
    const lower::Term result = path.net.add_wire();
    try {
      path.unfold(definition, result);
      path.reduce();
      const lower::Term value = path.net.resolve(result);
      if (value.is_number() && path.pending.empty() && shop.program.words.size() == shop.start) {
        shop.program.references[definition] |= value.value << 32;
      }
    } catch (const lower::TooMuchEffort&) {
      // It is calculated at each use.
    }
    shop.program.words.resize(shop.start);
  }
}

}  // namespace

Program fused_program(const Book& book, bool profile) {
  Program program;
  lower::Survey survey(book, program);
  lower::Directions directions(survey);
  lower::Library library;
  lower::Pieces pieces(survey);
  std::unordered_map<Port, Operand> constants;

  preview_constants(book, {program, survey, directions, constants, profile});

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
      write_function(shop, library, pieces, signature);
    } catch (const lower::TooMuchEffort&) {
      program.words.resize(shop.start);
      shop.slot_count = 0;
      shop.effort = effort_for(*facts.net);
      write_redex(shop, signature);
      if (index < entries.size()) entries[index] = kNoFunction;
    }
    program.functions.push_back({shop.start, program.at(shop.start).output_count(), shop.slot_count,
                                 class_of_frame(shop.slot_count)});
    lower::mark_detachable_calls(program, index);
  }

  entries.resize(survey.size(), kNoFunction);
  for (uint32 definition = 0; definition < survey.size(); ++definition) {
    program.add_template(*survey[definition].net, survey[definition].origin, entries[definition]);
  }
  if (std::ranges::any_of(book.definitions, holds_magic))
    add_constructors_of_answers(survey, program);
  // Calls come last, so that their arguments have arrived.
  for (Tag tag : {Tag::kData, Tag::kCon, Tag::kOperator, Tag::kSwitch}) {
    program.late_rules |= uint64{1}
                          << (static_cast<int>(Tag::kReference) * 8 + static_cast<int>(tag));
  }
  return program;
}

}  // namespace warpfold::net
