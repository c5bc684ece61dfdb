#include "net/lower/function.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "net/lower/chains.hpp"
#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::net::lower {
namespace {

// A function stops branching and unfolding at this many words, and calls others for the rest.
constexpr std::size_t kLongFunction = 2500;

// Outside a recursion a function takes in only this many others that branch, so that the time to
// lower a large program stays small.
constexpr int kFewBranches = 2;

// What follows a branch is written once for each arm, up to this many nodes.
constexpr std::size_t kShortRest = 24;

// Looking for chains takes time that grows with the square of the calls.
constexpr std::size_t kMostCallsInChains = 48;

// A match gets cases for this many of the data types that it may be meant for.
constexpr std::size_t kMostReadings = 4;

// A callee is specialised on a lambda of up to this many nodes.
constexpr std::size_t kMostNodesInClosure = 24;

// In a recursion a closure may not grow, or each round would be a function of its own.
std::size_t closure_limit(const Survey& survey, const Signature& own, uint32 callee) {
  std::size_t largest = 0;
  for (Port leaf : own.leaves) {
    const Piece* piece = is_leaf(leaf) ? survey[definition_of(leaf)].piece : nullptr;
    if (piece == nullptr) continue;
    largest = std::max(largest, piece->net.nodes.size() - piece->arity.value_or(0));
  }
  const bool recurs = survey[own.definition].recursive && survey[callee].recursive;
  return recurs && largest > 0 ? largest : kMostNodesInClosure;
}

// Returns the closure's lambda, with a new parameter for each capture.
Term open_closure(Workshop& shop, Path& path, uint32 definition, std::vector<Term>& parameters) {
  const Piece& piece = *shop.survey[definition].piece;
  Term rest = path.net.add_copy(piece.net, definition, shop.program);
  for (uint32 left = piece.arity.value_or(0); left > 0; --left) {
    const SymbolicNode node = path.net.node(rest);
    path.net.bind(node.left, parameters.emplace_back(path.add_value()));
    rest = node.right;
  }
  return rest;
}

// Writes the kEnter, and returns the tree that the definition meets.
Term begin(Workshop& shop, Path& path, const Signature& signature) {
  std::vector<Term> terms;
  std::vector<Term> parameters;
  for (Port leaf : signature.leaves) {
    if (leaf == Signature::kArgument) {
      terms.push_back(parameters.emplace_back(path.add_value()));
    } else if (leaf == Signature::kResult) {
      terms.push_back(path.results.emplace_back(path.net.add_wire()));
    } else if (shop.survey[definition_of(leaf)].piece != nullptr) {
      terms.push_back(open_closure(shop, path, definition_of(leaf), parameters));
    } else {
      terms.push_back(constant(leaf));
    }
  }
  const auto index = static_cast<uint32>(shop.program.functions.size());
  path.write({Opcode::kEnter, 0, index}, {}, parameters);
  const Term last = terms.back();
  terms.pop_back();
  return path.net.add_spine(terms, last);
}

class Writer {
 public:
  Writer(Workshop& shop, Library& library, Pieces& pieces, const Signature& signature,
         const Facts& own)
      : shop_(shop),
        library_(library),
        pieces_(pieces),
        signature_(signature),
        must_branch_(own.piece != nullptr),
        repeats_(own.recursive && own.mentions > 1) {}

  void write(Path path) {
    while (advance(path)) {
    }
  }

 private:
  struct Chosen {
    uint32 function;
    std::vector<Term> arguments;
    std::vector<Term> receivers;
  };

  uint32 here() const { return static_cast<uint32>(shop_.program.words.size()); }
  bool is_long() const { return here() - shop_.start > kLongFunction; }

  // False once the path has ended.
  bool advance(Path& path) {
    path.reduce();
    if (path.pending.empty()) return conclude(path);
    const CallReader reader(shop_, path);
    std::vector<Call> calls = reader.read();

    const auto take_all = [&](const auto& wanted, const auto& act) {
      const std::size_t before = path.pending.size();
      path.pending.clear();
      for (const Call& call : calls) {
        if (!wanted(call)) path.pending.push_back(call.pair);
      }
      const bool any = path.pending.size() != before;
      for (Call& call : calls) {
        if (wanted(call)) act(call);
      }
      return any;
    };
    if (take_all([](const Call& call) { return call.sort == Call::kSplit; },
                 [&](const Call& call) { path.split(call.pair); })) {
      return true;
    }
    const auto is_branch = [](const Call& call) {
      return call.sort == Call::kSwitch || call.sort == Call::kMatch;
    };
    if (calls.size() == 1 && is_branch(calls[0]) && may_branch(path, calls[0])) {
      path.pending.clear();
      must_branch_ = false;
      calls[0].sort == Call::kSwitch ? write_switch(path, calls[0].pair)
                                     : write_match(path, calls[0].pair);
      return false;
    }
    if (calls.size() == 1 && calls[0].sort == Call::kDefinition && may_unfold(path, calls[0])) {
      path.pending.clear();
      path.unfold(definition_of(calls[0].pair.head.value), calls[0].pair.tree);
      return true;
    }
    if (take_all(is_branch, [&](const Call& call) { cut_out(path, call); })) return true;

    if (cut_chain(path, reader, calls)) return true;

    // If nothing is ready, what is missing will never come, as a lambda's variable does not.
    if (std::ranges::none_of(calls, &Call::ready)) {
      for (Call& call : calls) call.ready = !call.awaits_result;
      if (std::ranges::none_of(calls, &Call::ready)) calls.front().ready = true;
    }
    std::vector<Call> group;
    take_all([](const Call& call) { return call.ready; },
             [&](Call& call) { group.push_back(call); });
    return write_group(path, group);
  }

  bool conclude(Path& path) {
    const auto waiting = path.net.waiting();
    for (const auto& [wire, pair] : waiting) path.net.stop_waiting(wire);
    for (const auto& [wire, pair] : waiting) path.give_up(pair);
    std::vector<Term> results;
    results.reserve(path.results.size());
    for (Term result : path.results) results.push_back(path.build(result));
    path.write({Opcode::kReturn, 0, 0, path.interactions}, results, {});
    return false;
  }

  bool has_short_rest(Path& path, Term tree) {
    std::size_t weight = 0;
    const auto weigh = [&](Term term) {
      shop_.spend(1);
      if (term.sort != Term::kNode) return;
      const Tag tag = path.net.node(term).tag;
      weight += tag == Tag::kCon ? 1 : tag == Tag::kSwitch ? 2 * kShortRest : 4;
    };
    path.net.walk(tree, weigh);
    for (Term result : path.results) path.net.walk(result, weigh);
    for (const auto& [wire, pair] : path.net.waiting()) path.net.walk(pair.tree, weigh);
    return weight <= 4 * kShortRest;
  }

  bool may_branch(Path& path, const Call& call) {
    if (must_branch_) return true;
    return !is_long() && has_short_rest(path, path.net.node(call.pair.tree).right);
  }

  // A recursive definition is unfolded only if this is the one place that names it.
  bool may_unfold(Path& path, const Call& call) {
    const uint32 definition = definition_of(call.pair.head.value);
    const Facts facts = shop_.survey[definition];
    const bool folds =
        shop_.survey.is_matcher(*facts.net, facts.net->root) && call.terms[0].is_number();
    const bool wanted = facts.mentions <= 1
                            ? folds || repeats_ || unfolded_branches_++ < kFewBranches
                            : !facts.recursive && repeats_;
    return wanted && !is_long() && std::ranges::find(refused_, definition) == refused_.end() &&
           path.may_unfold(definition) && has_short_rest(path, call.pair.tree);
  }

  void cut_out(Path& path, const Call& call) {
    const bool alone = path.pending.empty();
    const std::optional<Pair> pair = pieces_.cut_branch(path, call.pair);
    if (!pair) return path.give_up(call.pair);
    if (alone) refused_.push_back(definition_of(pair->head.value));
    path.pending.push_back(*pair);
  }

  bool cut_chain(Path& path, const CallReader& reader, const std::vector<Call>& calls) {
    if (calls.size() > kMostCallsInChains || std::ranges::count(calls, true, &Call::ready) < 2)
      return false;
    for (std::size_t first = 0; first < calls.size(); ++first) {
      if (!calls[first].ready) continue;
      const std::optional<Chain> chain = find_chain(shop_, path.net, reader, calls, first);
      const std::optional<Pair> call =
          chain ? pieces_.cut_redexes(path, chain->pairs) : std::nullopt;
      if (!call) continue;
      path.pending[first] = *call;
      for (std::size_t index = calls.size(); index-- > 0;) {
        if (index == first || std::ranges::find(chain->calls, index) == chain->calls.end())
          continue;
        path.pending.erase(path.pending.begin() + static_cast<int64>(index));
      }
      for (Term wire : chain->watched) path.net.stop_waiting(wire);
      path.net.active = chain->rest;
      return true;
    }
    return false;
  }

  Path copy(const Path& path) {
    shop_.spend(path.net.size());
    return path;
  }

  void write_otherwise(Path& path, Pair pair, uint32 branch) {
    shop_.program.words[branch + 2] = here();
    path.give_up(pair);
    write(std::move(path));
  }

  void write_switch(Path& path, Pair pair) {
    Path zero = copy(path);
    zero.use({pair.head});
    Path other = copy(zero);
    const Term less = other.add_value();
    const uint32 branch = path.write({Opcode::kSwitch}, {pair.head}, {less});

    zero.net.active.push_back({constant(make_u24(0)), pair.tree});
    write(std::move(zero));

    shop_.program.words[branch + 1] = here();
    const SymbolicNode node = other.net.node(pair.tree);
    ++other.interactions;
    other.net.active.push_back({node.left, other.net.add_spine({Term{}, less}, node.right)});
    write(std::move(other));

    write_otherwise(path, pair, branch);
  }

  // Tags and their numbers of fields. `match` is `(matcher (extra (extra ... result)))`.
  std::set<std::pair<uint32, uint32>> likely_cases(const SymbolicNet& net, Term match) {
    const Term matcher = net.node(match).left;
    Directions& directions = shop_.directions;
    Position position = {};
    if (matcher.is_reference()) {
      position = directions.root(definition_of(matcher.value));
    } else if (const SymbolicNode node = net.node(matcher); node.definition != kNoDefinition) {
      position = directions.position_of(node.definition, node.index);
    } else {
      return {};
    }
    int passed = 0;
    for (Term rest = net.node(match).right; net.is(rest, Tag::kCon); rest = net.node(rest).right) {
      if (net.rightmost(net.node(rest).left).is_known()) ++passed;
    }
    std::vector<Reading> readings = directions.match_at(position).readings;
    std::ranges::stable_sort(readings, {},
                             [&](Reading reading) { return std::abs(reading.extra - passed); });
    std::set<std::pair<uint32, uint32>> cases;
    for (const Reading& reading :
         std::span(readings).first(std::min(readings.size(), kMostReadings))) {
      cases.insert(reading.type->field_counts.begin(), reading.type->field_counts.end());
    }
    return cases;
  }

  void write_match(Path& path, Pair pair) {
    const std::set<std::pair<uint32, uint32>> cases = likely_cases(path.net, pair.tree);
    const uint32 branch =
        path.write({Opcode::kMatch, 0, static_cast<uint32>(cases.size())}, {pair.head}, {});
    std::vector<std::pair<uint32, Path>> arms;
    for (const auto& [tag, count] : cases) {
      Path arm = copy(path);
      arm.use({pair.head});
      const std::vector<Term> fields = arm.add_values(count);
      const Term result = arm.net.add_wire();
      const Term call =
          arm.net.add_pair(constant(make_u24(tag)), arm.net.add_spine(fields, result));
      arm.net.active.push_back({arm.net.add_pair(call, result), pair.tree});
      arms.emplace_back(path.write({Opcode::kCase, 0, make_shape(tag, count)}, {}, fields),
                        std::move(arm));
    }
    for (auto& [position, arm] : arms) {
      shop_.program.words[position + 2] = here();
      write(std::move(arm));
    }
    write_otherwise(path, pair, branch);
  }

  // Nothing if the call was left to the general rules.
  std::optional<Chosen> choose(Path& path, const Call& call) {
    Signature signature = {0, call.leaves};
    std::vector<Term> terms = call.terms;
    if (call.sort == Call::kApply) {
      signature.definition = pieces_.applier(path.current);
      signature.leaves.insert(signature.leaves.begin(), Signature::kArgument);
      terms.insert(terms.begin(), call.pair.head);
    } else {
      signature.definition = definition_of(call.pair.head.value);
    }
    std::vector<std::vector<Term>> captures(terms.size());
    std::size_t room = call.sort == Call::kApply ? 0 : kMaxArguments / 2;
    room -= std::min(room, terms.size());
    for (std::size_t index = 0; index < terms.size(); ++index) {
      Port& leaf = signature.leaves[index];
      if (path.net.resolve(terms[index]).sort == Term::kWire) leaf = Signature::kResult;
      if (leaf != Signature::kArgument || room == 0) continue;
      std::optional<Closure> closure = pieces_.cut_closure(
          path, terms[index], closure_limit(shop_.survey, signature_, signature.definition));
      if (!closure || closure->captures.size() > room) continue;
      room -= closure->captures.size();
      leaf = closure->reference;
      captures[index] = std::move(closure->captures);
    }
    std::optional<uint32> function;
    if (std::ranges::count(signature.leaves, Signature::kResult) <= kMaxResults) {
      function = library_.try_function_for(signature);
      if (!function) {
        std::ranges::replace_if(signature.leaves, is_leaf, Signature::kArgument);
        function = library_.try_function_for(signature);
      }
    }
    if (!function) {
      path.give_up(call.pair);
      return {};
    }
    Chosen chosen = {*function, {}, {}};
    for (std::size_t index = 0; index < terms.size(); ++index) {
      if (signature.leaves[index] == Signature::kResult) {
        chosen.receivers.push_back(terms[index]);
      } else if (signature.leaves[index] == Signature::kArgument) {
        chosen.arguments.push_back(path.build(terms[index]));
      } else {
        std::ranges::copy(captures[index], std::back_inserter(chosen.arguments));
      }
    }
    return chosen;
  }

  void write_apply(Path& path, const Call& call) {
    std::vector<Term> inputs = {call.pair.head};
    for (std::size_t index = 0; index + 1 < call.terms.size(); ++index) {
      inputs.push_back(path.build(call.terms[index]));
    }
    path.interactions += static_cast<uint32>(inputs.size() - 1);
    path.net.active.push_back({path.emit({Opcode::kApply}, inputs, 1)[0], call.terms.back()});
  }

  bool is_tail(Path& path, const Chosen& call) const {
    const auto joined = [&](Term receiver, Term result) {
      receiver = path.net.resolve(receiver);
      return receiver.sort == Term::kWire && receiver == path.net.resolve(result);
    };
    return path.pending.empty() && path.net.active.empty() && path.net.waiting().empty() &&
           std::ranges::equal(call.receivers, path.results, joined);
  }

  bool write_group(Path& path, const std::vector<Call>& calls) {
    if (calls.size() == 1 && calls[0].sort == Call::kApply) {
      write_apply(path, calls[0]);
      return true;
    }
    std::vector<Chosen> group;
    for (const Call& call : calls) {
      if (std::optional<Chosen> chosen = choose(path, call)) group.push_back(std::move(*chosen));
    }
    if (group.size() == 1 && is_tail(path, group[0])) {
      path.write({Opcode::kTailCall, 0, group[0].function, path.interactions}, group[0].arguments,
                 {});
      return false;
    }
    // No slot is reused inside a group, since one call may finish before the next has begun.
    auto left = static_cast<uint32>(group.size());
    for (const Chosen& call : group) {
      const std::vector<Term> results = path.add_values(call.receivers.size());
      const uint32 detail = left == group.size() ? 0 : kAlongside;
      path.write({Opcode::kCall, detail, call.function, --left}, call.arguments, results);
      for (std::size_t index = 0; index < results.size(); ++index) {
        path.net.active.push_back({results[index], call.receivers[index]});
      }
    }
    for (const Chosen& call : group) path.use(call.arguments);
    if (shop_.profile) path.write({Opcode::kTally, 0, path.current}, {}, {});
    return true;
  }

  Workshop& shop_;
  Library& library_;
  Pieces& pieces_;
  const Signature& signature_;
  bool must_branch_;  // A piece was cut out for the sake of its first branch.
  bool repeats_;      // It is the head of a recursion, and so worth more code.
  int unfolded_branches_ = 0;
  std::vector<uint32> refused_;  // Pieces that were cut out because they did not fit here.
};

}  // namespace

void write_function(Workshop& shop, Library& library, Pieces& pieces, const Signature& signature) {
  Path path(shop);
  const Term tree = begin(shop, path, signature);
  path.unfold(signature.definition, tree);
  Writer(shop, library, pieces, signature, shop.survey[signature.definition])
      .write(std::move(path));
}

void write_redex(Workshop& shop, const Signature& signature) {
  Path path(shop);
  const Term tree = begin(shop, path, signature);
  const Term reference = constant(shop.program.references[signature.definition]);
  path.give_up({reference, tree});
  std::vector<Term> results;
  results.reserve(path.results.size());
  for (Term result : path.results) results.push_back(path.build(result));
  path.write({Opcode::kReturn}, results, {});
}

}  // namespace warpfold::net::lower
