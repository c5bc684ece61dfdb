// Each expression is made as text and, beside it, as a C++ function that computes its value.
#include "bend/program_generator.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "base/text.hpp"
#include "net/random.hpp"

namespace warpfold::bend::testing {
namespace {

constexpr std::uint32_t kMask = 0xFFFFFF;
constexpr const char* kDeclarations =
    "type B = Empty | (Tip value) | (Fork ~left ~right)\n"
    "Id/bind value next = ((undefer next) value)\n"
    "Id/wrap value = value\n";

/// A number, or a bush: `number` is then its tag.
struct Value {
  std::uint32_t number = 0;
  std::vector<Value> fields{};
};
enum Tag : std::uint8_t { kEmpty, kTip, kFork };
enum class Sort : std::uint8_t { kNumber, kBush };

using Values = std::map<std::string, Value>;
using Sorts = std::map<std::string, Sort>;

struct Expression {
  std::string text;
  std::function<Value(const Values&)> value;
};

template <class Map>
Map with(Map map, const Map& added) {
  for (const auto& [name, entry] : added) map[name] = entry;
  return map;
}

std::uint32_t compute(const std::string& op, std::uint32_t a, std::uint32_t b) {
  const std::map<std::string, std::uint32_t> results = {{"+", a + b},
                                                        {"-", a - b},
                                                        {"*", a * b},
                                                        {"&", a & b},
                                                        {"|", a | b},
                                                        {"^", a ^ b},
                                                        {"==", a == b},
                                                        {"!=", a != b},
                                                        {"<", a < b},
                                                        {"<=", a <= b},
                                                        {">", a > b},
                                                        {">=", a >= b},
                                                        {"/", b == 0 ? 0 : a / b},
                                                        {"%", b == 0 ? 0 : a % b},
                                                        {"<<", a << b % 32},
                                                        {">>", a >> b % 32}};
  return results.at(op) & kMask;
}

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  GeneratedProgram run() {
    for (int i = 0; i < 3; ++i) define(concat("f", i));
    // The sum makes the result a number, where a reference could stay folded.
    const Expression body = operation("+", call({}, 3), any(Sort::kNumber, {}, 3));
    return {concat(source_, "main = ", body.text, "\n"), body.value({}).number};
  }

 private:
  struct Function {
    std::string name;
    std::function<Value(const Value& number, const Value& bush)> value;
  };

  // Few names, so that they often hide each other.
  std::string name() { return random_.pick({"a", "b", "c"}); }

  static Expression constant(std::uint32_t number) {
    return {concat(number), [=](const Values&) { return Value{number}; }};
  }

  static Expression operation(const std::string& op, const Expression& a, const Expression& b) {
    return {concat("(", op, " ", a.text, " ", b.text, ")"), [=](const Values& v) {
              return Value{compute(op, a.value(v).number, b.value(v).number)};
            }};
  }

  Expression leaf(Sort sort, const Sorts& scope) {
    std::vector<std::string> names;
    for (const auto& [name, its_sort] : scope) {
      if (its_sort == sort) names.push_back(name);
    }
    if (!names.empty() && random_.percent(80)) {
      const std::string chosen = random_.pick(names);
      return {chosen, [=](const Values& v) { return v.at(chosen); }};
    }
    if (sort == Sort::kNumber) return constant(random_.below(random_.percent(80) ? 5 : kMask));
    return {"B/Empty", [](const Values&) { return Value{kEmpty}; }};
  }

  Expression any(Sort sort, const Sorts& scope, int depth) {
    if (depth-- == 0) return leaf(sort, scope);
    const bool is_number = sort == Sort::kNumber;
    switch (random_.below(13)) {
      case 0:
        return binding(sort, scope, depth);
      case 1:
        return pair(sort, scope, depth);
      case 2:
        return condition(sort, scope, depth);
      case 3:
        return number_switch(sort, scope, depth);
      case 4:
        return match(sort, scope, depth);
      case 5:
        return local_definition(sort, scope, depth);
      case 6:
      case 7:
        return is_number ? fold(scope, depth) : bend(scope, depth);
      case 8:
      case 9:
        return is_number ? call(scope, depth) : constructor(scope, depth);
      default:
        return is_number ? arithmetic(scope, depth) : constructor(scope, depth);
    }
  }

  Expression number(const Sorts& scope, int depth) { return any(Sort::kNumber, scope, depth); }

  Expression arithmetic(const Sorts& scope, int depth) {
    const std::string op = random_.pick({"+", "+", "+", "-", "-", "*", "/", "%", "&", "|", "^",
                                         "==", "!=", "<", "<=", ">", ">=", "<<", ">>"});
    const Expression left = number(scope, depth);
    const Expression right = number(scope, depth);
    return operation(op, left, op == "/" || op == "%" ? operation("|", right, constant(1)) : right);
  }

  Expression constructor(const Sorts& scope, int depth) {
    if (random_.percent(40)) {
      const Expression tip = number(scope, depth);
      return {concat("(B/Tip ", tip.text, ")"), [=](const Values& v) {
                return Value{kTip, {tip.value(v)}};
              }};
    }
    const Expression left = any(Sort::kBush, scope, depth);
    const Expression right = any(Sort::kBush, scope, depth);
    return {concat("(B/Fork ", left.text, " ", right.text, ")"), [=](const Values& v) {
              return Value{kFork, {left.value(v), right.value(v)}};
            }};
  }

  Expression binding(Sort sort, const Sorts& scope, int depth) {
    const std::string x = name();
    const Sort bound = random_.pick({Sort::kNumber, Sort::kNumber, Sort::kBush});
    const Expression value = any(bound, scope, depth);
    const Expression next = any(sort, with(scope, {{x, bound}}), depth + 1);
    const std::string keyword = random_.pick({"let", "let", "use", "ask"});
    const std::string head = concat(keyword, " ", x, " = ", value.text, "; ");
    return {keyword == "ask" ? concat("with Id { ", head, "(wrap ", next.text, ") }")
                             : concat("(", head, next.text, ")"),
            [=](const Values& v) {
              return next.value(with(v, {{x, value.value(v)}}));
            }};
  }

  Expression pair(Sort sort, const Sorts& scope, int depth) {
    const Expression first = number(scope, depth);
    const Expression second = number(scope, depth);
    const Expression next =
        any(sort, with(scope, {{"a", Sort::kNumber}, {"b", Sort::kNumber}}), depth);
    return {concat("(let (a, b) = (", first.text, ", ", second.text, "); ", next.text, ")"),
            [=](const Values& v) {
              return next.value(with(v, {{"a", first.value(v)}, {"b", second.value(v)}}));
            }};
  }

  Expression condition(Sort sort, const Sorts& scope, int depth) {
    const Expression test = number(scope, depth);
    const Expression yes = any(sort, scope, depth);
    const Expression no = any(sort, scope, depth);
    return {concat("if ", test.text, " { ", yes.text, " } else { ", no.text, " }"),
            [=](const Values& v) { return (test.value(v).number != 0 ? yes : no).value(v); }};
  }

  Expression number_switch(Sort sort, const Sorts& scope, int depth) {
    const std::string x = name();
    const Expression test = operation("%", number(scope, depth), constant(4));
    const Expression passed = number(scope, depth);
    const Sorts inner = with(scope, {{x, Sort::kNumber}, {"w", Sort::kNumber}});
    const Expression zero = any(sort, inner, depth);
    const Expression one = any(sort, inner, depth);
    const Expression more = any(sort, with(inner, {{x + "-2", Sort::kNumber}}), depth);
    return {concat("switch ", x, " = ", test.text, " with w = ", passed.text, " { 0: ", zero.text,
                   "; 1: ", one.text, "; _: ", more.text, " }"),
            [=](const Values& v) {
              const std::uint32_t n = test.value(v).number;
              const Values in_arm = with(v, {{x, {n}}, {"w", passed.value(v)}});
              if (n < 2) return (n == 0 ? zero : one).value(in_arm);
              return more.value(with(in_arm, {{x + "-2", {n - 2}}}));
            }};
  }

  // A wildcard's arm binds fields too, so here no outer field of `x` may be in scope.
  Expression match(Sort sort, Sorts scope, int depth) {
    const std::string x = name();
    const Expression bush = any(Sort::kBush, scope, depth);
    std::erase_if(scope, [&](const auto& entry) { return entry.first.starts_with(x + "."); });
    scope[x] = Sort::kBush;
    const Expression tip = any(sort, with(scope, {{x + ".value", Sort::kNumber}}), depth);
    const Expression other = any(sort, with(scope, {{"rest", Sort::kBush}}), depth);
    return {
        concat("match ", x, " = ", bush.text, " { B/Tip: ", tip.text, "; rest: ", other.text, " }"),
        [=](const Values& v) {
          const Value b = bush.value(v);
          if (b.number == kTip) return tip.value(with(v, {{x, b}, {x + ".value", b.fields[0]}}));
          return other.value(with(v, {{x, b}, {"rest", b}}));
        }};
  }

  Expression fold(const Sorts& scope, int depth) {
    const Expression bush = any(Sort::kBush, scope, depth);
    const Expression start = number(scope, depth);
    const Sorts inner = with(scope, {{"s", Sort::kNumber}});
    const Expression empty = number(inner, depth);
    const Expression tip = number(with(inner, {{"t.value", Sort::kNumber}}), depth);
    const Expression step = number(inner, depth);
    const auto run = [=](const auto& self, const Values& outer, const Value& t,
                         const Value& s) -> Value {
      const Values v = with(outer, {{"s", s}});
      if (t.number == kEmpty) return empty.value(v);
      if (t.number == kTip) return tip.value(with(v, {{"t.value", t.fields[0]}}));
      return {compute("-", self(self, outer, t.fields[0], step.value(v)).number,
                      self(self, outer, t.fields[1], s).number)};
    };
    return {concat("fold t = ", bush.text, " with s = ", start.text, " { B/Empty: ", empty.text,
                   "; B/Tip: ", tip.text, "; B/Fork: (- (t.left ", step.text, ") (t.right s)) }"),
            [=](const Values& v) { return run(run, v, bush.value(v), start.value(v)); }};
  }

  Expression bend(const Sorts& scope, int depth) {
    const Expression height = operation("%", number(scope, depth), constant(3));
    const Sorts inner = with(scope, {{"h", Sort::kNumber}});
    const Expression side = any(Sort::kBush, inner, depth);
    const Expression end = any(Sort::kBush, inner, depth);
    const auto run = [=](const auto& self, const Values& outer, std::uint32_t h) -> Value {
      const Values v = with(outer, {{"h", {h}}});
      return h == 0 ? end.value(v) : Value{kFork, {self(self, outer, h - 1), side.value(v)}};
    };
    return {concat("bend h = ", height.text, " { when h: (B/Fork (fork (- h 1)) ", side.text,
                   "); else: ", end.text, " }"),
            [=](const Values& v) { return run(run, v, height.value(v).number); }};
  }

  Expression local_definition(Sort sort, const Sorts& scope, int depth) {
    const std::string go = concat("go", local_count_++);
    const std::string x = name();
    const Expression count = operation("%", number(scope, depth), constant(3));
    const Expression base = number(scope, depth);
    const Expression step = number(with(scope, {{"k", Sort::kNumber}}), depth);
    const Expression next = any(sort, with(scope, {{x, Sort::kNumber}}), depth);
    return {concat("(def ", go, " 0 = ", base.text, "\n", go, " k = (+ ", step.text, " (", go,
                   " (- k 1)))\nlet ", x, " = (", go, " ", count.text, "); ", next.text, ")"),
            [=](const Values& v) {
              std::uint32_t sum = base.value(v).number;
              for (std::uint32_t k = count.value(v).number; k > 0; --k) {
                sum += step.value(with(v, {{"k", {k}}})).number;
              }
              return next.value(with(v, {{x, {sum & kMask}}}));
            }};
  }

  Expression call(const Sorts& scope, int depth) {
    if (functions_.empty()) return arithmetic(scope, depth);
    const Function callee = random_.pick(functions_);
    const Expression first = number(scope, depth);
    const Expression second = any(Sort::kBush, scope, depth);
    return {concat("(", callee.name, " ", first.text, " ", second.text, ")"),
            [=](const Values& v) { return callee.value(first.value(v), second.value(v)); }};
  }

  struct Pattern {
    std::string text;
    std::function<bool(const Value&, Values&)> fits;
  };

  Pattern pattern(Sort sort, Sorts& bound, int depth) {
    if (depth == 0 || random_.percent(35)) {
      const std::string x = concat("p", bound.size());
      bound[x] = sort;
      return {x, [=](const Value& value, Values& v) { return v.emplace(x, value).second; }};
    }
    const std::uint32_t head = random_.below(sort == Sort::kNumber ? 5 : 3);
    std::vector<Pattern> parts;
    std::string text = concat(head);
    if (sort == Sort::kBush) {
      text = head == kEmpty ? "(B/Empty" : head == kTip ? "(B/Tip" : "(B/Fork";
      for (std::uint32_t i = 0; i < head; ++i) {
        parts.push_back(pattern(head == kTip ? Sort::kNumber : sort, bound, depth - 1));
        text += " " + parts.back().text;
      }
      text += ")";
    }
    return {text, [=](const Value& value, Values& v) {
              bool fits = value.number == head;
              for (std::size_t i = 0; fits && i < parts.size(); ++i) {
                fits = parts[i].fits(value.fields[i], v);
              }
              return fits;
            }};
  }

  void define(const std::string& function) {
    struct Rule {
      Pattern number;
      Pattern bush;
      Expression body;
    };
    std::vector<Rule> rules;
    for (auto left = static_cast<int>(random_.below(4)); left >= 0; --left) {
      Sorts bound;
      const int depth = std::min(left, 1) * 2;  // The last rule takes everything.
      const Rule& rule =
          rules.emplace_back(Rule{pattern(Sort::kNumber, bound, depth),
                                  pattern(Sort::kBush, bound, depth), number(bound, 2)});
      source_ += concat("(", function, " ", rule.number.text, " ", rule.bush.text,
                        ") = ", rule.body.text, "\n");
    }
    functions_.push_back({function, [=](const Value& number, const Value& bush) {
                            for (std::size_t i = 0;; ++i) {
                              Values v;
                              const Rule& rule = rules.at(i);
                              if (rule.number.fits(number, v) && rule.bush.fits(bush, v)) {
                                return rule.body.value(v);
                              }
                            }
                          }});
  }

  net::testing::Random random_;
  std::string source_ = kDeclarations;
  std::vector<Function> functions_;
  int local_count_ = 0;
};

}  // namespace

GeneratedProgram generate_program(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace warpfold::bend::testing
