#include "bend/readback/reader.hpp"

#include <functional>
#include <queue>

#include "bend/readback/operation.hpp"
#include "bend/readback/scopes.hpp"

namespace warpfold::bend::readback {
namespace {

using net::Kind;

// Without copies a net takes at most three steps for each node.
constexpr std::size_t kStepsPerNode = 16;
constexpr std::size_t kSpareSteps = std::size_t{1} << 21;

class Reader {
 public:
  Reader(const Ports& ports, Expressions& expressions, bool shows_copies)
      : ports_(ports),
        out_(expressions),
        shows_copies_(shows_copies),
        variables_(Ports::index(ports.size(), kPrincipal), kAbsent),
        visited_(variables_.size()),
        step_limit_(kSpareSteps + kStepsPerNode * ports.size()) {}

  std::optional<Index> read_whole() {
    const auto whole = static_cast<Index>(out_.nodes.size());
    out_.nodes.push_back({Form::kWhole});
    if (!read(ports_.root(), {whole, 0})) return std::nullopt;
    CopyPlacer placer(out_, whole, step_limit_);
    while (!unread_copies_.empty()) {
      const std::uint32_t node = unread_copies_.top();
      unread_copies_.pop();
      const Index copy = placer.wrap_uses(use_of(node, kLeft), use_of(node, kRight));
      read(ports_.across(node, kPrincipal), {copy, 0});
      out_[copy].value = static_cast<std::uint32_t>(out_.copies.size());
      out_.copies.push_back({declare(node, kLeft), declare(node, kRight)});
    }
    mark_unscoped(out_, whole);
    return whole;
  }

 private:
  struct Place {
    Index parent;
    std::uint8_t child;
  };

  enum class Action : std::uint8_t { kRead, kNameSwitch, kLeaveCopy, kLeaveSuperposition };

  struct Task {
    Action action;
    End end{};
    Place place{};
  };

  // Tasks run last first. Variables are named as they are met, so the left side is added last.
  void later(End end, Place place) { tasks_.push_back({Action::kRead, end, place}); }

  bool read(End start, Place place) {
    later(start, place);
    while (!tasks_.empty()) {
      if (!shows_copies_ && ++steps_ > step_limit_) return false;
      const Task task = tasks_.back();
      tasks_.pop_back();
      if (task.action == Action::kRead) {
        read_end(task.end, task.place);
      } else if (task.action == Action::kNameSwitch) {
        Expression& choice = out_[task.place.parent];
        const Expression& number = out_[choice.children[0]];
        choice.value = number.form == Form::kVariable ? number.value : new_variable();
      } else if (task.action == Action::kLeaveCopy) {
        sides_taken_.pop_back();
      } else {
        sides_taken_.push_back(task.end.slot);
      }
    }
    return true;
  }

  void read_end(End end, Place place) {
    if (shows_copies_ && net::is_node(end.kind)) {
      if (visited_[Ports::index(end.value, end.slot)]) {
        add(place, Form::kRepeated);
        return;
      }
      visited_[Ports::index(end.value, end.slot)] = true;
    }
    switch (end.kind) {
      case Kind::kWire:
        add(place, Form::kInvalid);
        break;
      case Kind::kEraser:
        add(place, Form::kEraser);
        break;
      case Kind::kReference:
        add(place, Form::kReference, end.value);
        break;
      case Kind::kNumber:
        add(place, net::is_operator(net::kind_of(end.value)) ? Form::kInvalid : Form::kNumber,
            end.value);
        break;
      case Kind::kCon:
        read_con(end, place);
        break;
      case Kind::kDup:
        end.slot == kPrincipal ? read_superposition(end.value, place) : read_copy(end, place);
        break;
      case Kind::kOperator:
        read_operation(end, place);
        break;
      case Kind::kSwitch:
        read_switch(end, place);
        break;
    }
  }

  void read_con(End end, Place place) {
    const std::uint32_t node = end.value;
    if (end.slot == kLeft) {
      add_use(end, place);
    } else if (end.slot == kRight) {
      add_both(place, Form::kApply, ports_.across(node, kPrincipal), ports_.across(node, kLeft));
    } else if (ports_.is_pair(node)) {
      add_children(place, Form::kPair, node);
    } else {
      later(ports_.across(node, kRight), {add(place, Form::kLambda, declare(node, kLeft)), 0});
    }
  }

  void read_copy(End end, Place place) {
    if (shows_copies_) {
      const Slot other = end.slot == kLeft ? kRight : kLeft;
      if (!visited_[Ports::index(end.value, other)]) unread_copies_.push(end.value);
      add_use(end, place);
    } else if (const End original = ports_.original(end.value); original.is(Kind::kCon, kLeft)) {
      add_use(original, place);
    } else {
      sides_taken_.push_back(end.slot);
      tasks_.push_back({Action::kLeaveCopy});
      later(ports_.across(end.value, kPrincipal), place);
    }
  }

  // Within a copied value a superposition holds the two copies' versions of one part.
  void read_superposition(std::uint32_t node, Place place) {
    const End left = ports_.across(node, kLeft);
    const End right = ports_.across(node, kRight);
    if (!sides_taken_.empty()) {
      const Slot side = sides_taken_.back();
      sides_taken_.pop_back();
      tasks_.push_back({Action::kLeaveSuperposition, {Kind::kDup, side, node}});
      later(side == kLeft ? left : right, place);
    } else if (left.is(Kind::kDup, kLeft) && right.is(Kind::kDup, kRight) &&
               left.value == right.value) {
      later(ports_.across(left.value, kPrincipal), place);
    } else {
      add_children(place, Form::kSuperposition, node);
    }
  }

  void read_operation(End end, Place place) {
    if (const std::optional<Operation> operation = operation_at(ports_, end)) {
      const Index added = add_both(place, Form::kOperation, operation->left, operation->right);
      out_[added].value = static_cast<std::uint32_t>(operation->op);
    } else {
      add(place, Form::kInvalid);
    }
  }

  void read_switch(End end, Place place) {
    const End arms = ports_.across(end.value, kLeft);
    if (end.slot != kRight || !arms.is(Kind::kCon, kPrincipal)) {
      add(place, Form::kInvalid);
      return;
    }
    const Index choice = add(place, Form::kSwitch);
    add_children({choice, 1}, Form::kArms, arms.value);
    tasks_.push_back({Action::kNameSwitch, {}, {choice, 0}});
    later(ports_.across(end.value, kPrincipal), {choice, 0});
  }

  Index add(Place place, Form form, std::uint32_t value = kAbsent) {
    const auto added = static_cast<Index>(out_.nodes.size());
    out_.nodes.push_back({form, value, {kAbsent, kAbsent}, place.parent});
    out_[place.parent].children[place.child] = added;
    return added;
  }

  Index add_both(Place place, Form form, End first, End second) {
    const Index added = add(place, form);
    later(second, {added, 1});
    later(first, {added, 0});
    return added;
  }

  void add_children(Place place, Form form, std::uint32_t node) {
    add_both(place, form, ports_.across(node, kLeft), ports_.across(node, kRight));
  }

  void add_use(End binder, Place place) {
    const Index variable = variable_at(binder.value, binder.slot);
    out_.variables[variable].use = add(place, Form::kVariable, variable);
  }

  Index new_variable() {
    out_.variables.push_back({name_count_++});
    return static_cast<Index>(out_.variables.size() - 1);
  }

  Index variable_at(std::uint32_t node, Slot slot) {
    Index& variable = variables_[Ports::index(node, slot)];
    if (variable == kAbsent) variable = new_variable();
    return variable;
  }

  Index declare(std::uint32_t node, Slot slot) {
    return ports_.across(node, slot).kind == Kind::kEraser ? kAbsent : variable_at(node, slot);
  }

  Index use_of(std::uint32_t node, Slot slot) const {
    const Index variable = variables_[Ports::index(node, slot)];
    return variable == kAbsent ? kAbsent : out_.variables[variable].use;
  }

  const Ports& ports_;
  Expressions& out_;
  bool shows_copies_;
  std::vector<Index> variables_;  ///< By the port that binds them.
  std::vector<bool> visited_;
  std::vector<Task> tasks_;
  std::vector<Slot> sides_taken_;  ///< By which the copies on the way here were entered.
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> unread_copies_;
  std::uint32_t name_count_ = 0;
  std::size_t steps_ = 0;
  std::size_t step_limit_;
};

}  // namespace

Index read_showing_copies(const Ports& ports, Expressions& expressions) {
  return *Reader(ports, expressions, true).read_whole();
}

std::optional<Index> read_repeating_copies(const Ports& ports, Expressions& expressions) {
  const std::size_t node_count = expressions.nodes.size();
  const std::size_t variable_count = expressions.variables.size();
  const std::optional<Index> whole = Reader(ports, expressions, false).read_whole();
  if (!whole) {
    expressions.nodes.resize(node_count);
    expressions.variables.resize(variable_count);
  }
  return whole;
}

}  // namespace warpfold::bend::readback
