// The expressions of the imp syntax, lowered to the core tree as they are read.
#pragma once

#include "bend/syntax/parser.hpp"

namespace warpfold::bend {

class ImpExpressions {
 public:
  explicit ImpExpressions(Parser& parser)
      : parser_(parser), scanner_(parser.scanner), terms_(parser.terms) {}

  Term* expression();

  /// Also a tuple without parentheses.
  Term* bare_tuple();

  /// `[key]`, after the name of a map.
  Term* subscript();

  /// Reading `m[k]` binds m anew, in a `let` that must come before the statement. This adds those
  /// of the expressions since its last call to `chain`.
  void hoist_reads(Chain& chain) { hoist_reads(chain, 0); }

 private:
  void hoist_reads(Chain& chain, std::size_t first);
  Term* after_reads(std::size_t first, Term* term);

  Term* operations(int loosest);
  Term* operand();
  Term* lambda(std::uint32_t begin);
  Term* atom();
  Term* named();
  Term* map_read(const Term& map);
  Term* call(Term* function, std::uint32_t begin);
  Term* construction(Term* constructor);
  Term* finish_call(Term* function, const std::vector<Term*>& arguments, std::vector<Binder> names,
                    const Span& span);
  Term* group(const Span& opening);
  Term* list(const Span& opening);
  Term* comprehension(Term* element, const Span& opening);
  Term* braces(const Span& opening);
  Term* collection(TermKind kind, std::string_view closer, const Span& opening,
                   std::vector<Term*> parts);
  void separator();

  Parser& parser_;
  Scanner& scanner_;
  Terms& terms_;
  std::vector<Term*> reads_;
};

}  // namespace warpfold::bend
