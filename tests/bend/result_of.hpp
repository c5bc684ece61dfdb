// Runs Bend source through the compiler, the reference evaluator and readback.
#pragma once

#include <string>

#include "bend/compile.hpp"
#include "bend/readback/readback.hpp"
#include "net/parse.hpp"
#include "net/reference_net.hpp"

namespace warpfold::bend {

inline net::Book compile_text(const std::string& source) {
  return compile(SourceFile("test.bend", source), {.warnings = WarningLevels::for_running()}).book;
}

/// What `run` prints after "Result: ", or what stood in the way.
inline std::string result_of(const std::string& source) {
  const net::Book book = compile_text(source);
  const net::testing::Evaluation evaluation = net::testing::evaluate(book);
  if (!evaluation.succeeded()) return evaluation.outcome();
  const SourceFile text("result", evaluation.result);
  const auto find_definition = [&](std::string_view name, Span) {
    std::uint32_t index = 0;
    while (book.definitions.at(index).name != name) ++index;
    return index;
  };
  const Span all{&text, 0, static_cast<std::uint32_t>(text.text().size())};
  return read_back(net::parse_net(all, find_definition), book, {});
}

}  // namespace warpfold::bend
