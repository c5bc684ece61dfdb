#include "net/lower/chains.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace warpfold::net::lower {
namespace {

class ChainFinder {
 public:
  ChainFinder(Workshop& shop, SymbolicNet& net, const CallReader& reader)
      : shop_(shop), net_(net), reader_(reader) {}

  std::optional<Chain> find(const std::vector<Call>& calls, std::size_t first) {
    std::vector<std::size_t> others;
    for (std::size_t index = 0; index < calls.size(); ++index) {
      if (!calls[index].ready) others.push_back(index);
    }
    auto waiting = net_.waiting();
    take_call(calls, first);
    for (std::size_t before = 0; before != chain_.pairs.size();) {
      before = chain_.pairs.size();
      for (const Pair& pair : std::exchange(chain_.rest, {})) {
        if (!take_consumer(pair)) chain_.rest.push_back(pair);
      }
      std::erase_if(waiting, [&](const auto& waiter) {
        if (!owned_.contains(waiter.first.value) || !take_consumer(waiter.second)) return false;
        chain_.watched.push_back(waiter.first);
        return true;
      });
      std::erase_if(others, [&](std::size_t index) {
        if (!has_arguments(calls[index])) return false;
        take_call(calls, index);
        return worthwhile_ = true;
      });
    }
    if (!worthwhile_) return {};
    return std::move(chain_);
  }

 private:
  bool is_at_hand(Term term) {
    const std::vector<Term> loose = net_.loose_wires(term);
    shop_.spend(1 + loose.size());
    return std::ranges::all_of(loose, [&](Term wire) { return owned_.contains(wire.value); });
  }

  bool has_arguments(const Call& call) {
    for (std::size_t index = 0; index < call.terms.size(); ++index) {
      if (call.leaves[index] != Signature::kResult && !is_at_hand(call.terms[index])) return false;
    }
    return true;
  }

  // The term takes a result of the chain. Returns what stands for it inside.
  Term receive(Term term) {
    term = net_.resolve(term);
    if (term.is_known()) return term;
    if (term.sort == Term::kNode) term = chain_.rest.emplace_back(Pair{net_.add_wire(), term}).head;
    owned_.insert(term.value);
    return term;
  }

  void take_call(const std::vector<Call>& calls, std::size_t index) {
    const Call& call = calls[index];
    std::vector<Term> terms = call.terms;
    for (std::size_t leaf = 0; leaf + 1 < terms.size(); ++leaf) {
      if (call.leaves[leaf] == Signature::kResult) terms[leaf] = receive(terms[leaf]);
    }
    const Term last = terms.back();
    terms.pop_back();
    chain_.calls.push_back(index);
    chain_.pairs.push_back({call.pair.head, net_.add_spine(terms, receive(last))});
  }

  bool is_pattern(Term term) const { return term.sort == Term::kNode && !net_.is(term, Tag::kCon); }

  bool take_consumer(Pair pair) {
    SymbolicNode node = net_.node(pair.tree);
    const bool branches =
        node.tag == Tag::kSwitch || (node.tag == Tag::kCon && reader_.is_matcher(node.left));
    const bool applies =
        node.tag == Tag::kCon && !branches && reader_.looks_like_argument(node.left);
    const bool has_operand = branches || applies || node.tag == Tag::kOperator;
    if (has_operand && !is_at_hand(node.left)) return false;
    // Compiled code is fast only if `a ~ $([+] $(b r))` stays in one piece.
    if (net_.binary_operator(node) != 0 && !is_at_hand(net_.node(node.right).left)) return false;

    // The arms of a branch take the rest of the spine.
    std::vector<Term> spine;
    for (; branches && net_.is(node.right, Tag::kCon); node.right = net_.node(node.right).right) {
      const Term left = spine.emplace_back(net_.node(node.right).left);
      const bool result =
          is_pattern(left) || (left.sort == Term::kWire && !reader_.is_produced(left));
      if (!result && !is_at_hand(left)) return false;
    }
    for (Term& term : spine) {
      if (is_pattern(term) || term.sort == Term::kWire) term = receive(term);
    }
    if (!has_operand) node.left = receive(node.left);
    node.right = net_.add_spine(spine, receive(node.right));
    chain_.pairs.push_back({pair.head, net_.add_node(node)});
    worthwhile_ |= applies || (branches && mentions_work(node.left));
    return true;
  }

  bool mentions_work(Term arms) const {
    bool found = false;
    net_.walk(arms, [&](Term term) {
      if (!term.is_reference()) return;
      const Facts facts = shop_.survey[definition_of(term.value)];
      found |= facts.branches || !facts.net->redexes.empty();
    });
    return found;
  }

  Workshop& shop_;
  SymbolicNet& net_;
  const CallReader& reader_;
  Chain chain_;
  std::unordered_set<uint64> owned_;  // The wires that carry the chain's results.
  bool worthwhile_ = false;
};

}  // namespace

std::optional<Chain> find_chain(Workshop& shop, SymbolicNet& net, const CallReader& reader,
                                const std::vector<Call>& calls, std::size_t first) {
  // Without arguments the reference would meet only a wire in the chain, and stay folded.
  if (calls[first].terms.size() < 2) return {};
  return ChainFinder(shop, net, reader).find(calls, first);
}

}  // namespace warpfold::net::lower
