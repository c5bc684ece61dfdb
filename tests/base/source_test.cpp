#include "base/source.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <string>

namespace warpfold {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// The message for the first `needle` in `text`, without its first line.
std::string quoted(const std::string& text, const std::string& needle) {
  const SourceFile file("f", text);
  const auto begin = static_cast<std::uint32_t>(file.text().find(needle));
  const std::string message = render(
      Severity::kError, {&file, begin, begin + static_cast<std::uint32_t>(needle.size())}, "");
  return message.substr(message.find('\n') + 1);
}

TEST(SourceFile, ReadsTextHoweverItWasSaved) {
  for (const std::string& bytes : {
           "a\né😀\n\n"s,
           "a\r\né😀\r\n\r\n"s,
           "a\ré😀\r\r\n"s,
           "\xEF\xBB\xBF"s + "a\né😀\n\r",
           "\xFF\xFE"s + "a\0\r\0\n\0\xE9\0\x3D\xD8\0\xDE\n\0\n\0"s,
           "\xFE\xFF\0a\0\n\0\xE9\xD8\x3D\xDE\0\0\n\0\n"s,
       }) {
    EXPECT_EQ(SourceFile("f", bytes).text(), "a\né😀\n\n");
  }
  EXPECT_EQ(SourceFile("f", "").text(), "");
}

TEST(SourceFile, SaysWhereBytesAreNotText) {
  const std::pair<std::string, const char*> cases[] = {
      {"a\ncaf\xE9 x", "f:2:4: the text is not valid Unicode here; save it as UTF-8"},
      {"é\x80", "f:1:2: the text is not valid"},
      {"\xC0\x80", "f:1:1: the text is not valid"},
      {"\xED\xA0\x80", "f:1:1: the text is not valid"},
      {"\xF4\x90\x80\x80", "f:1:1: the text is not valid"},
      {"ab\xE2\x82", "f:1:3: the text is not valid"},
      {"\xFF\xFEx\0\x3D\xD8y\0"s, "f:1:2: the text is not valid"},
      {"\xFF\xFEx\0y"s, "f:1:2: the text is not valid"},
      {"x\0y\0"s, "f:1:2: this is not a text file, since it holds a NUL byte"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { SourceFile("f", test.first); },
                ThrowsMessage<FileError>(HasSubstr(test.second)));
  }
}

TEST(SourceFile, ReadsAPipe) {
  int ends[2];
  ASSERT_EQ(::pipe(ends), 0);
  ASSERT_EQ(::write(ends[1], "a\r\nb", 4), 4);
  ::close(ends[1]);
  EXPECT_EQ(SourceFile::read("/dev/fd/" + std::to_string(ends[0])).text(), "a\nb");
  ::close(ends[0]);
}

TEST(SourceFile, SaysWhyItCannotRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"/", "cannot read /: it is a folder"},
      {"/no/such.hvm", "cannot read /no/such.hvm: No such file"},
      {"/dev/zero", "not a text file"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { SourceFile::read(test.first); },
                ThrowsMessage<FileError>(HasSubstr(test.second)));
  }
}

TEST(SourceFile, CountsColumnsInCharacters) {
  std::string text = "é\n";
  for (int count = 0; count < 300; ++count) text += "a€";
  const SourceFile file("f", text);
  for (std::uint32_t count = 0; count <= 300; ++count) {
    ASSERT_EQ(place_of({&file, 3 + 4 * count, 0}), "f:2:" + std::to_string(1 + 2 * count));
  }
  EXPECT_EQ(place_of({&file, 2, 2}), "f:1:2");
  EXPECT_EQ(place_of({}), "");
}

TEST(Render, GivesThePlaceTheLineAndACaret) {
  const SourceFile file("f", "one\nlet two = 2\n");
  EXPECT_EQ(render(Severity::kWarning, {&file, 8, 11}, "unused"),
            "f:2:5: warning: unused\n"
            " 2 | let two = 2\n"
            "   |     ^~~");
  EXPECT_EQ(render(Severity::kError, {&file, 3, 3}, "cut"),
            "f:1:4: error: cut\n 1 | one\n   |    ^");
  EXPECT_EQ(render(Severity::kError, {}, "nowhere"), "error: nowhere");
}

TEST(Render, KeepsTheCaretUnderItsCharacter) {
  EXPECT_EQ(quoted("\ta\tx", "x"), " 1 |     a   x\n   |         ^");
  EXPECT_EQ(quoted("λé x", "x"), " 1 | λé x\n   |    ^");
  EXPECT_EQ(quoted("日本 語x", "語"), " 1 | 日本 語x\n   |      ^~");
  EXPECT_EQ(quoted("e\u0301x", "x"), " 1 | e\u0301x\n   |  ^");
  EXPECT_EQ(quoted("\x1B[2Jx", "x"), " 1 | \uFFFD[2Jx\n   |     ^");
  EXPECT_EQ(quoted("a bc\nd", "bc\nd"), " 1 | a bc\n   |   ^~");
}

TEST(Render, ShowsAWindowOfALongLine) {
  const std::string filler(100'000, '-');
  EXPECT_EQ(quoted(filler + "x" + filler, "x"), " 1 | ..." + filler.substr(0, 100) + "x" +
                                                    filler.substr(0, 99) + "...\n   | " +
                                                    std::string(103, ' ') + "^");
}

TEST(Render, ColoursTheSeverityAndTheCaretButNotTheQuotedText) {
  const SourceFile file("f", "a: error: b");
  EXPECT_EQ(colour_diagnostics(render(Severity::kWarning, {&file, 0, 1}, "odd") + "\nplain"),
            "\x1B[1mf:1:1: \x1B[0m\x1B[1;35mwarning:\x1B[0m\x1B[1m odd\x1B[0m\n"
            "\x1B[2m 1 | \x1B[0ma: error: b\n"
            "\x1B[2m   | \x1B[0m\x1B[1;32m^\x1B[0m\nplain");
}

}  // namespace
}  // namespace warpfold
