// The public API of nets.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "warpfold/net.hpp"

namespace warpfold::net {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string list_of(std::string_view text) {
  if (text.empty()) return "@nil";
  const std::string wire = std::string("w").append(std::to_string(text.size())).append(text);
  return std::string("((1 (") + std::to_string(text[0]) + " (" + list_of(text.substr(1)) + " " +
         wire + "))) " + wire + ")";
}

// Copies up to three bytes from descriptor 0 to descriptor 1, and gives the answer to the write.
Module echo() {
  return Module::parse(
      "@nil = ((0 r) r) @magic = (0xD0CA11 0xFF1FF1)\n"
      "@main = ((1 (@magic (" +
      list_of("READ") +
      " ((0 3) (@write r))))) r)\n"
      "@write = (((* (b b)) bytes) ((1 (@magic (" +
      list_of("WRITE") + " ((1 bytes) ((x x) r))))) r))");
}

TEST(Module, GivesAResultThatCanBeWalked) {
  const Term root =
      Module::parse("@main = ((r -2) ({1.5 @f} (x x))) & 3 ~ $([+4] r) @f = *").reduce().value;
  EXPECT_EQ(root.text(), "((7 -2) ({1.5 @f} (v0 v0)))");
  EXPECT_EQ(root.kind(), TermKind::kPair);
  EXPECT_EQ(root.first().first().u24(), 7);
  EXPECT_EQ(root.first().second().i24(), -2);
  const Term dup = root.second().first();
  EXPECT_EQ(dup.kind(), TermKind::kDup);
  EXPECT_EQ(dup.first().f24(), 1.5F);
  EXPECT_EQ(dup.second().name(), "f");
  const Term identity = root.second().second();
  EXPECT_EQ(identity.first().wire(), identity.second().wire());
  EXPECT_THAT([&] { root.u24(); }, ThrowsMessage<TypeError>(HasSubstr("is a pair")));
  EXPECT_THAT([&] { dup.first().first(); }, ThrowsMessage<TypeError>(HasSubstr("is an f24")));
}

TEST(Module, IsOptimisedIntoAnother) {
  const Module plain = Module::parse("@spare = * @main = r & 3 ~ $([+4] r)");
  const Module optimised = plain.optimised();
  EXPECT_THAT(plain.names(), ::testing::ElementsAre("spare", "main"));
  EXPECT_THAT(optimised.names(), ::testing::ElementsAre("main"));
  EXPECT_THAT(optimised.text(), HasSubstr("@main = 7"));
  Settings settings;
  settings.engine = EngineKind::kReference;
  EXPECT_EQ(plain.reduce(settings).statistics.interactions, 2);
  EXPECT_EQ(optimised.reduce(settings).statistics.interactions, 1);
}

TEST(Module, ServesIoOnTheCallersStreams) {
  std::istringstream input("abcd");
  std::ostringstream output;
  const Streams streams = {.input = &input, .output = &output};
  EXPECT_EQ(echo().reduce({}, streams).value.text(), "((0 (* v0)) v0)");
  EXPECT_EQ(output.str(), "abc");
  output.setstate(std::ios::badbit);
  EXPECT_THROW(echo().reduce({}, streams), FileError);
}

TEST(Module, ThrowsTypedErrors) {
  EXPECT_THROW(Module::load("absent.hvm"), FileError);
  EXPECT_THAT([] { Module::parse("@main = @f", "mine"); },
              ThrowsMessage<CompileError>(HasSubstr("mine:1:9")));
  EXPECT_THROW(Module::parse("@main = r & 1 ~ $([:/0] r)").reduce(), RunError);
  const std::atomic<bool> cancel = true;
  Settings settings;
  settings.cancel = &cancel;
  EXPECT_THROW(Module::parse("@main = 1").reduce(settings), StoppedError);
}

}  // namespace
}  // namespace warpfold::net
