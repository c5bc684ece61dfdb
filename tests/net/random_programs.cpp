#include <algorithm>
#include <optional>
#include <string>

#include "net/block.hpp"
#include "net/parse.hpp"
#include "net/random.hpp"
#include "net/random_nets.hpp"
#include "net/reference_net.hpp"
#include "net/safety.hpp"

namespace warpfold::net::testing {
namespace {

using enum NumberKind;

// The first definitions of kLibrary.
enum Known : std::uint32_t { kMain, kNil, kCons, kLeaf, kFork, kHashList, kHashTree, kTriple };

constexpr std::string_view kLibrary = R"(
@main = *
@Nil = ((@Nil/tag a) a)
@Cons = (a (b ((@Cons/tag (a (b c))) c)))
@Leaf = (a ((@Leaf/tag (a b)) b))
@Fork = (a (b ((@Fork/tag (a (b c))) c)))
@hash_list = (((?((1 @hash_cons) a) a) b) b)
@hash_tree = (((?(((a a) @hash_fork) b) b) c) c)
@triple = ($([*3] a) a)
@hash_cons = (* ($([+] $(b c)) (a c))) & @hash_list ~ (a $([*31] b))
@hash_fork = (* (a (b d))) &!@hash_tree ~ (a $([*5] $([+] $(c d)))) &!@hash_tree ~ (b c)
@Nil/tag = 0  @Cons/tag = 1  @Leaf/tag = 0  @Fork/tag = 1
)";

Tree reference(std::uint32_t definition) { return {Kind::kReference, definition}; }
Tree u24_tree(uint32 value) { return {Kind::kNumber, make_number(kU24, value)}; }

/// How a function's first argument gets smaller.
enum class Scheme : std::uint8_t { kNone, kCountDown, kGuarded, kStructural };

struct Function {
  std::uint32_t definition;
  std::vector<Type> parameters;
  Type result;
  Scheme scheme;
};

struct Parameter {
  Type type;
  bool is_smaller = false;
  bool is_erased = false;
};

class ProgramWriter {
 public:
  ProgramWriter(std::uint64_t seed, const ProgramShape& shape) : random_(seed), shape_(shape) {
    static const Book library = parse_book(SourceFile("library", kLibrary));
    book_ = library;
  }

  Book run() && {
    for (int count = 1 + random_.below(4); count > 0; --count) {
      if (random_.percent(25)) write_constant();
      write_functions();
    }
    write_main();
    return std::move(book_);
  }

 private:
  Type random_type(int depth = 2) {
    if (depth > 0 && random_.percent(20)) {
      return {Type::kPair, {random_type(depth - 1), random_type(depth - 1)}};
    }
    if (random_.percent(50)) return {};
    return {random_.pick({Type::kI24, Type::kF24, Type::kList, Type::kList, Type::kTree,
                          Type::kTree, Type::kFormula, Type::kClosure})};
  }

  std::uint32_t define(Net net = {}) {
    const std::string name = "f" + std::to_string(book_.definitions.size());
    book_.definitions.push_back({name, std::move(net), "@" + name, ""});
    return book_.definitions.size() - 1;
  }

  /// It travels as a folded reference, which may be copied. So an unsafe one is left unused.
  void write_constant() {
    Block block;
    const Type type = random_type();
    const std::uint32_t definition = define(block.finish(make(block, type, 2)));
    if (!find_unsafe(book_)[definition])
      functions_.push_back({definition, {}, type, Scheme::kNone});
  }

  /// One function, or two that call each other.
  void write_functions() {
    Function function{0,
                      {},
                      random_type(),
                      random_.pick({Scheme::kNone, Scheme::kCountDown, Scheme::kCountDown,
                                    Scheme::kGuarded, Scheme::kStructural, Scheme::kStructural})};
    for (int count = 1 + random_.below(4); count > 0; --count) {
      function.parameters.push_back(random_.percent(25) ? function.result : random_type());
    }
    if (function.scheme != Scheme::kNone) function.parameters[0] = {};
    if (function.scheme == Scheme::kStructural) {
      function.parameters[0] = {random_.pick({Type::kList, Type::kTree})};
    }
    for (int count = random_.percent(20) ? 2 : 1; count > 0; --count) {
      function.definition = define();
      group_.push_back(function);
    }
    for (const Function& member : group_) {
      Net net = write_function(member);
      book_.definitions[member.definition].net = std::move(net);
    }
    functions_.insert(functions_.end(), group_.begin(), group_.end());
    group_.clear();
  }

  Net write_function(const Function& function) {
    Block block;
    std::vector<Tree> parameters;
    for (const Type& type : function.parameters) {
      bind(block, type, parameters.emplace_back(block.wire()));
    }
    if (function.scheme == Scheme::kNone) {
      return block.finish(block.chain(parameters, body(block, function.result, 2)));
    }
    Tree subject = block.use(0);
    Tree result;
    if (function.scheme == Scheme::kStructural) {
      result = match(block, subject, function.parameters[0], function.result, 2, true);
    } else if (function.scheme == Scheme::kCountDown) {
      result = branch(block, subject, {.type = {}, .is_smaller = true}, function.result, 2);
    } else {
      subject = block.operate(subject, random_.pick({kGreater, kNotEqual}), u24_tree(0));
      result = branch(block, subject, {.type = {}, .is_erased = true}, function.result, 2, true);
    }
    return block.finish(block.chain(parameters, result));
  }

  void write_main() {
    Block block;
    for (const Function& function : functions_) {
      if (&function != &functions_.back() && random_.percent(30)) continue;
      bind(block, function.result, call(block, function, 1, shape_.depth));
    }
    std::vector<Tree> results;
    for (std::size_t index = 0; index < block.variables.size(); ++index) {
      const Variable variable = block.variables[index];
      if (!variable.is_usable() || random_.percent(variable.uses.empty() ? 5 : 70)) continue;
      Tree value = block.use(index);
      // The sum unfolds a reference.
      if (shape_.only_numbers)
        value = block.operate(hash(block, variable.type, value), kAdd, u24_tree(0));
      results.push_back(value);
    }
    const Tree last = results.empty() ? u24_tree(0) : results.back();
    if (!results.empty()) results.pop_back();
    book_.definitions[kMain].net = block.finish(block.chain(results, last));
  }

  void bind(Block& block, const Type& type, Tree value, bool is_smaller = false) {
    if (type.form != Type::kPair || random_.percent(25)) {
      block.variables.push_back({type, value, is_smaller});
      return;
    }
    const Tree left = block.wire();
    const Tree right = block.wire();
    block.link(value, block.node(Kind::kCon, left, right));
    bind(block, type.parts[0], left);
    bind(block, type.parts[1], right);
  }

  Tree body(Block& block, const Type& type, int depth) {
    std::vector<std::size_t> smaller;
    for (std::size_t index = 0; index < block.variables.size(); ++index) {
      if (block.variables[index].is_smaller) smaller.push_back(index);
    }
    if (!smaller.empty() && depth > 0 && random_.percent(25))
      return choice(block, type, depth, true);
    if (smaller.size() == 1 && block.variables[smaller[0]].type.is_number() &&
        random_.percent(50)) {
      smaller.push_back(smaller[0]);
    }
    for (const std::size_t index : smaller) {
      const Function callee = random_.pick(group_);
      std::vector<Tree> arguments{block.use(index)};
      while (arguments.size() < callee.parameters.size()) {
        arguments.push_back(expression(block, callee.parameters[arguments.size()], 1));
      }
      const Tree result = block.apply(reference(callee.definition), arguments, smaller.size() > 1);
      if (smaller.size() == 1 && random_.percent(30)) return result;
      bind(block, type, result);
    }
    if (depth > 0 && random_.percent(30)) {
      const Type other = random_type();
      bind(block, other, expression(block, other, depth));
    }
    gather_unused(block, type);
    return random_.percent(25) ? expression(block, type, depth) : make(block, type, 1);
  }

  /// Mixes most of what `type` has no use for into one number, so that it bears on the result.
  void gather_unused(Block& block, const Type& type) {
    std::optional<Tree> sum;
    for (std::size_t index = 0; index < block.variables.size(); ++index) {
      const Variable variable = block.variables[index];
      const bool has_use = !type.is_number() && (variable.type == type ||
                                                 std::ranges::count(type.parts, variable.type) > 0);
      if (!variable.is_in_scope || !variable.uses.empty() || has_use || random_.percent(12))
        continue;
      const Tree value = hash(block, variable.type, block.use(index));
      sum = sum ? block.operate(*sum, random_.pick({kAdd, kAdd, kSubtract, kXor}), value) : value;
    }
    if (sum) bind(block, {}, *sum);
  }

  Tree hash(Block& block, const Type& type, Tree value) {
    if (type.is_number()) return type.form == Type::kU24 ? value : block.cast(value, kU24);
    if (type.form == Type::kList) return block.apply(reference(kHashList), {value});
    if (type.form == Type::kTree) return block.apply(reference(kHashTree), {value});
    if (type.form != Type::kPair) return block.apply(value, {u24_tree(random_.below(100))});
    const Tree left = block.wire();
    const Tree right = block.wire();
    block.link(value, block.node(Kind::kCon, left, right));
    const Tree first = block.operate(hash(block, type.parts[0], left), kMultiply, u24_tree(7));
    return block.operate(first, kAdd, hash(block, type.parts[1], right));
  }

  /// Prefers the latest variable that is still unused.
  std::optional<Tree> variable(Block& block, const Type& type) {
    std::vector<std::size_t> found;
    for (std::size_t index = block.variables.size(); index-- > 0;) {
      if (block.variables[index].type != type || !block.variables[index].is_usable()) continue;
      if (block.variables[index].uses.empty()) return block.use(index);
      found.push_back(index);
    }
    if (found.empty() || random_.percent(type.is_number() ? 30 : 50)) return std::nullopt;
    return block.use(random_.pick(found));
  }

  Tree expression(Block& block, const Type& type, int depth) {
    if (depth <= 0 || random_.percent(40)) {
      if (const std::optional<Tree> value = variable(block, type)) return *value;
    }
    if (depth > 0 && !functions_.empty() && random_.percent(50)) {
      const Function function = random_.pick(functions_);
      if (function.result == type) return call(block, function, depth - 1, 3);
      if (type.form == Type::kClosure && function.result == Type{} &&
          !function.parameters.empty() && function.parameters.back() == Type{} &&
          (function.parameters.size() > 1 || function.scheme == Scheme::kNone)) {
        return call(block, function, depth - 1, 3, 1);
      }
      if (type == Type{} && random_.percent(30)) {
        return hash(block, function.result, call(block, function, depth - 1, 3));
      }
    }
    if (depth > 0 && random_.percent(15)) return choice(block, type, depth, false);
    return make(block, type, depth);
  }

  Tree call(Block& block, const Function& function, int depth, uint32 count, int left_out = 0) {
    std::vector<Tree> arguments;
    if (function.scheme == Scheme::kCountDown || function.scheme == Scheme::kGuarded) {
      arguments.push_back(
          count == shape_.depth || random_.percent(50)
              ? u24_tree(count)
              : block.operate(expression(block, {}, 0), kRemainder, u24_tree(count)));
    }
    while (arguments.size() + left_out < function.parameters.size()) {
      const Type& type = function.parameters[arguments.size()];
      const bool is_data = type.form == Type::kList || type.form == Type::kTree;
      const std::optional<Tree> known = is_data ? variable(block, type) : std::nullopt;
      arguments.push_back(known                            ? *known
                          : is_data && random_.percent(70) ? data(block, type, count)
                                                           : expression(block, type, depth));
    }
    const Tree callee = reference(function.definition);
    return arguments.empty() ? callee : block.apply(callee, arguments);
  }

  /// A list or a tree that is written out, with `size` constructors that have children.
  Tree data(Block& block, const Type& type, uint32 size) {
    if (size == 0) return make(block, type, 0);
    const bool is_list = type.form == Type::kList;
    const uint32 on_left = is_list ? 0 : random_.below(size);
    const Tree left = is_list ? expression(block, {}, 0) : data(block, type, on_left);
    return block.apply(reference(is_list ? kCons : kFork),
                       {left, data(block, type, size - 1 - on_left)});
  }

  /// A switch on a number, or a match on a list or a tree.
  Tree choice(Block& block, const Type& type, int depth, bool may_recurse) {
    const Type matched{random_.pick({Type::kList, Type::kTree})};
    if (!may_recurse) {
      for (Variable& variable : block.variables) variable.is_smaller = false;
    }
    if (const std::optional<Tree> subject =
            random_.percent(50) ? variable(block, matched) : std::nullopt) {
      return match(block, *subject, matched, type, depth - 1, false);
    }
    Tree subject = expression(block, {}, 0);
    if (random_.percent(70)) {
      const NumberKind op = random_.pick({kLess, kGreater, kEqual, kAnd, kRemainder});
      subject = block.operate(subject, op, u24_tree(1 + random_.below(4)));
    }
    return branch(block, subject, {.type = {}, .is_erased = random_.percent(50)}, type, depth - 1);
  }

  Tree match(Block& block, Tree subject, const Type& matched, const Type& type, int depth,
             bool is_recursion) {
    const Parameter tag{.type = {}, .is_erased = true};
    const Parameter number{};
    const Parameter part{matched, is_recursion};
    const std::vector<std::size_t> captured = capture(block);
    const bool is_list = matched.form == Type::kList;

    Block inner;
    const Tree first = arm(inner, is_list ? std::vector<Parameter>{} : std::vector{number}, block,
                           captured, type, depth);
    const Tree second =
        arm(inner, {tag, is_list ? number : part, part}, block, captured, type, depth);
    const Tree result = inner.wire();
    const Tree chooser = inner.node(Kind::kSwitch, inner.node(Kind::kCon, first, second), result);
    std::vector<Tree> arguments{
        embed(block, inner.finish(inner.node(Kind::kCon, chooser, result)))};
    pass(block, captured, arguments);
    return block.apply(subject, arguments);
  }

  /// With `is_guard`, the second arm knows that variable 0 is positive.
  Tree branch(Block& block, Tree subject, const Parameter& predecessor, const Type& type, int depth,
              bool is_guard = false) {
    std::vector<std::size_t> captured = capture(block);
    if (is_guard) {
      std::erase(captured, 0);
      captured.insert(captured.begin(), 0);
    }
    const Tree first = arm(block, {}, block, captured, type, depth);
    const Tree second = arm(block, {predecessor}, block, captured, type, depth, is_guard);
    std::vector<Tree> arguments;
    pass(block, captured, arguments);
    const Tree result = block.wire();
    const Tree arms = block.node(Kind::kCon, first, second);
    block.link(subject, block.node(Kind::kSwitch, arms, block.chain(arguments, result)));
    return result;
  }

  std::vector<std::size_t> capture(const Block& block) {
    std::vector<std::size_t> captured;
    for (std::size_t index = 0; index < block.variables.size(); ++index) {
      const Variable& variable = block.variables[index];
      if (variable.is_usable() &&
          (variable.uses.empty() || variable.is_smaller || random_.percent(25))) {
        captured.push_back(index);
      }
    }
    return captured;
  }

  /// An arm takes at least one argument. Otherwise it would stay folded, and might be copied.
  static void pass(Block& block, const std::vector<std::size_t>& captured, std::vector<Tree>& to) {
    for (const std::size_t index : captured) to.push_back(block.use(index));
    if (captured.empty()) to.push_back(u24_tree(1));
  }

  Tree arm(Block& home, std::vector<Parameter> parameters, const Block& outer,
           const std::vector<std::size_t>& captured, const Type& type, int depth,
           bool is_guarded = false) {
    for (const std::size_t index : captured) {
      parameters.push_back({outer.variables[index].type, outer.variables[index].is_smaller});
    }
    if (captured.empty()) parameters.emplace_back();
    Block block;
    std::vector<Tree> binders;
    for (const Parameter& parameter : parameters) {
      binders.push_back(parameter.is_erased ? Tree{} : block.wire());
      if (!parameter.is_erased) bind(block, parameter.type, binders.back(), parameter.is_smaller);
    }
    if (is_guarded) {
      const NumberKind op = random_.pick({kSubtract, kSubtract, kShiftRight});
      bind(block, {}, block.operate(block.use(0), op, u24_tree(1)), true);
    }
    return embed(home, block.finish(block.chain(binders, body(block, type, depth))));
  }

  /// A net with redexes has to wait behind a reference.
  Tree embed(Block& block, Net net) {
    if (net.redexes.empty() && random_.percent(50)) return block.graft(std::move(net));
    return reference(define(std::move(net)));
  }

  /// Builds a value, where `expression` may also find one.
  Tree make(Block& block, const Type& type, int depth) {
    const auto part = [&](const Type& of) { return expression(block, of, depth - 1); };
    if (type.is_number()) return arithmetic(block, type, depth);
    if (type.form == Type::kPair) {
      const Tree left = part(type.parts[0]);
      return block.node(Kind::kCon, left, part(type.parts[1]));
    }
    if (type.form == Type::kList) {
      if (depth <= 0) return reference(kNil);
      return block.apply(reference(kCons), {expression(block, {}, 0), part(type)});
    }
    if (type.form == Type::kTree) {
      if (depth <= 0) return block.apply(reference(kLeaf), {expression(block, {}, 0)});
      return block.apply(reference(kFork), {part(type), part(type)});
    }
    if (depth <= 0 && random_.percent(30)) return reference(kTriple);

    const Tree parameter = block.wire();
    if (type.form == Type::kFormula) {
      Tree value = parameter;
      while (const std::optional<Tree> other = variable(block, type))
        value = block.apply(*other, {value});
      const NumberKind op = random_.pick({kAdd, kSubtract, kMultiply, kXor});
      return block.node(Kind::kCon, parameter, block.operate(value, op, expression(block, {}, 0)));
    }
    const std::size_t scope = block.variables.size();
    bind(block, {}, parameter);
    while (const std::optional<Tree> other = variable(block, type)) {
      bind(block, {}, block.apply(*other, {expression(block, {}, 0)}));
    }
    const Tree value = expression(block, {}, std::max(depth, 1));
    for (std::size_t index = scope; index < block.variables.size(); ++index) {
      block.variables[index].is_in_scope = false;
    }
    return block.node(Kind::kCon, parameter, value);
  }

  Tree arithmetic(Block& block, const Type& type, int depth) {
    const NumberKind kind = type.number_kind();
    if (depth <= 0) {
      const std::optional<Tree> other = kind == kU24 ? std::nullopt : variable(block, {});
      return other ? block.cast(*other, kind) : Tree{Kind::kNumber, random_.number(kind)};
    }
    if (kind == kU24 && random_.percent(10)) {
      const Type compared{random_.pick({Type::kU24, Type::kI24, Type::kF24})};
      const Tree left = expression(block, compared, depth - 1);
      const NumberKind op = random_.pick({kEqual, kNotEqual, kLess, kGreater});
      return block.operate(left, op, expression(block, compared, depth - 1));
    }
    const NumberKind op =
        random_.percent(65)
            ? random_.pick({kAdd, kAdd, kSubtract, kMultiply})
            : random_.pick({kDivide, kRemainder, kAnd, kOr, kXor, kShiftLeft, kShiftRight});
    const Tree left = expression(block, type, depth - 1);
    Tree right = expression(block, type, depth - 1);
    if ((op == kDivide || op == kRemainder) && kind != kF24 && !shape_.may_divide_by_zero) {
      right = block.operate(right, kOr, {Kind::kNumber, make_number(kind, 1)});
    }
    return block.operate(left, op, right);
  }

  Random random_;
  ProgramShape shape_;
  Book book_;
  std::vector<Function> functions_;  ///< Those that are finished, which any code may call.
  std::vector<Function> group_;      ///< Those being written, which call each other.
};

}  // namespace

Book random_program(std::uint64_t seed, const ProgramShape& shape) {
  // Every program ends, but nested recursions may take long.
  for (Random seeds(seed);;) {
    Book book = ProgramWriter(seeds.bits(), shape).run();
    if (evaluate(book, shape.most_interactions).finished) return book;
  }
}

}  // namespace warpfold::net::testing
