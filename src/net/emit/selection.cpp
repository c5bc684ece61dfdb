#include "net/emit/selection.hpp"

#include <algorithm>

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

// In instructions. A longer function is a long literal or the like, which runs once.
constexpr std::size_t kLongestFunction = 1500;

// What a run is expected to reach. Its nodes are the functions, and after them the definitions.
class Reach {
 public:
  Reach(const Program& program, uint32 main)
      : program_(program), nodes_(program.functions.size() + program.templates.size()) {
    order_.push_back(program.functions.size() + main);
    nodes_[order_.front()].reached = true;
    for (std::size_t next = 0; next < order_.size(); ++next) visit(order_[next]);
    forget_callers_that_end();
  }

  // The functions that a recursion leads to come first, since the time is spent in them.
  std::vector<std::size_t> functions() const {
    std::vector<std::size_t> functions = order_;
    std::erase_if(functions, [this](std::size_t node) { return !is_function(node); });
    std::stable_partition(functions.begin(), functions.end(),
                          [this](std::size_t node) { return nodes_[node].callers != 0; });
    return functions;
  }

  std::size_t length_of(std::size_t function) const { return nodes_[function].length; }

 private:
  struct Node {
    std::vector<std::size_t> callees;
    std::size_t callers = 0;
    std::size_t length = 0;
    bool reached = false;
  };

  bool is_function(std::size_t node) const { return node < program_.functions.size(); }

  void add_edge(std::size_t from, std::size_t to) {
    nodes_[from].callees.push_back(to);
    ++nodes_[to].callers;
    if (!nodes_[to].reached) order_.push_back(to);
    nodes_[to].reached = true;
  }

  void mention(std::size_t from, Port port) {
    if (tag_of(port) != Tag::kReference) return;
    add_edge(from, program_.functions.size() + definition_of(port));
  }

  void visit(std::size_t node) {
    if (is_function(node)) return visit_function(node);
    const Template& net = program_.templates[node - program_.functions.size()];
    if (net.entry != kNoFunction) return add_edge(node, net.entry);
    const uint64 ports = 1 + uint64{2} * (net.redex_count + net.node_count);
    for (uint64 index = 0; index < ports; ++index) {
      mention(node, program_.template_ports[net.start + index]);
    }
  }

  void visit_function(std::size_t node) {
    for_each_expected(program_, program_.functions[node].start, [&](Instruction at) {
      ++nodes_[node].length;
      if (at.opcode() == Opcode::kCall || at.opcode() == Opcode::kTailCall) add_edge(node, at.x());
      for (uint32 input = 0; input < at.input_count(); ++input) {
        const Operand operand = at.operand(input);
        if (operand >= kConstantBit) mention(node, program_.constants[operand - kConstantBit]);
      }
    });
  }

  // This leaves callers only to the nodes that are in a cycle, or after one.
  void forget_callers_that_end() {
    std::vector<std::size_t> uncalled;
    if (nodes_[order_.front()].callers == 0) uncalled.push_back(order_.front());
    while (!uncalled.empty()) {
      const Node& node = nodes_[uncalled.back()];
      uncalled.pop_back();
      for (const std::size_t callee : node.callees) {
        if (--nodes_[callee].callers == 0) uncalled.push_back(callee);
      }
    }
  }

  const Program& program_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> order_;  // The nearest to `main` first.
};

}  // namespace

std::vector<bool> select_functions(const Program& program, uint32 main, std::size_t budget) {
  const Reach reach(program, main);
  std::vector<bool> selected(program.functions.size());
  for (const std::size_t index : reach.functions()) {
    const std::size_t length = reach.length_of(index);
    selected[index] = length <= std::min(kLongestFunction, budget) &&
                      program.functions[index].slot_count <= kMaxNativeSlots;
    budget -= selected[index] ? length : 0;
  }
  return selected;
}

}  // namespace warpfold::net
