// Source text, places in it, and messages that point at those places.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/error.hpp"

namespace warpfold {

/// The text of one file, in UTF-8, with no byte order mark and with every line end as "\n".
class SourceFile {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{1} << 30;

  /// Takes the bytes as they were saved: UTF-8, or UTF-16 with a byte order mark. Throws FileError
  /// if they are not text, or are too many.
  SourceFile(std::string name, std::string_view bytes);

  /// Also reads pipes. Throws FileError.
  static SourceFile read(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  struct Position {
    std::uint32_t line;    ///< From 1.
    std::uint32_t column;  ///< From 1, in characters.
  };
  /// Takes no longer on a long line than on a short one.
  Position position(std::uint32_t offset) const;

 private:
  std::uint32_t characters_before(std::uint32_t offset) const;

  std::string name_;
  std::string text_;
  std::vector<std::uint32_t> line_starts_;
  std::vector<std::uint32_t> characters_before_block_;
};

/// The bytes from `begin` to before `end`. What has no place in any file has no `file`.
struct Span {
  const SourceFile* file = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

enum class Severity : std::uint8_t { kWarning, kError };

/// "FILE:LINE:COLUMN", or nothing for a span with no file.
std::string place_of(const Span& span);

/// "FILE:LINE:COLUMN: error: MESSAGE", then the line, then a caret under the span, with no line end
/// after it. Of a long line, only the part around the caret is shown.
std::string render(Severity severity, const Span& span, std::string_view message);

/// The result of `render`, with a terminal's colours.
std::string colour_diagnostics(std::string_view rendered);

/// A fault in the user's text. The message is one or more results of `render`.
class SourceError : public CompileError {
 public:
  using CompileError::CompileError;
  SourceError(const Span& span, std::string_view message)
      : CompileError(render(Severity::kError, span, message)) {}
};

}  // namespace warpfold
