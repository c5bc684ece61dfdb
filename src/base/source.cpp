#include "base/source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace warpfold {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t kBlockBytes = 256;

/// Half a surrogate pair, or half a unit, becomes bytes that are not UTF-8.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return 0xD800;
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0xD800 >> 10 && unit(at + 2) >> 10 == 0xDC00 >> 10) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
}

std::string with_plain_line_ends(std::string text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    if (is_return && text[at + 1] == '\n') ++at;
    text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
  return std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::uint32_t count_characters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), is_utf8_continuation);
}

[[noreturn]] void throw_read_error(const std::filesystem::path& path, int error) {
  throw FileError(concat("cannot read ", path.string(), ": ",
                         error == EISDIR ? "it is a folder; name a file in it"
                                         : std::generic_category().message(error)));
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
  if (bytes.size() > kMostBytes) {
    throw FileError(concat(name_, ": a source file may hold at most ", format_bytes(kMostBytes)));
  }
  text_ = with_plain_line_ends(to_utf8(bytes));

  const std::string_view text = text_;
  std::uint32_t characters = 0;
  for (std::size_t at = 0; at <= text.size(); at += kBlockBytes) {
    characters_before_block_.push_back(characters);
    characters += count_characters(text.substr(at, kBlockBytes));
  }

  line_starts_.push_back(0);
  for (std::uint32_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const std::size_t size = byte < 0x80 ? 1 : decode_utf8(text.substr(at)).size;
    if (byte == 0 || size == 0) {
      throw FileError(concat(place_of({this, at, at}),
                             byte == 0 ? ": this is not a text file, since it holds a NUL byte"
                                       : ": the text is not valid Unicode here",
                             "; save it as UTF-8"));
    }
    at += size;
    if (byte == '\n') line_starts_.push_back(at);
  }
}

SourceFile SourceFile::read(const std::filesystem::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw_read_error(path, errno);
  const struct Closer {
    int file;
    ~Closer() { ::close(file); }
  } closer{file};

  std::string bytes;
  std::string buffer(1 << 16, '\0');
  while (bytes.size() <= kMostBytes) {
    const ssize_t count = ::read(file, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_read_error(path, errno);
    const std::string_view piece(buffer.data(), count);
    bytes.append(piece);
    // No text has four NULs in a row, so the rest of such a file, if it ends, need not be read.
    if (piece.empty() || piece.find("\0\0\0\0"sv) != std::string_view::npos) break;
  }
  return {path.string(), bytes};
}

std::uint32_t SourceFile::characters_before(std::uint32_t offset) const {
  const std::uint32_t into_block = offset % kBlockBytes;
  return characters_before_block_[offset / kBlockBytes] +
         count_characters(text().substr(offset - into_block, into_block));
}

SourceFile::Position SourceFile::position(std::uint32_t offset) const {
  offset = std::min<std::size_t>(offset, text_.size());
  const auto next_line = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset);
  return {static_cast<std::uint32_t>(next_line - line_starts_.begin()),
          characters_before(offset) - characters_before(next_line[-1]) + 1};
}

std::string place_of(const Span& span) {
  if (span.file == nullptr) return {};
  const auto [line, column] = span.file->position(span.begin);
  return span.file->name() + ":" + std::to_string(line) + ":" + std::to_string(column);
}

}  // namespace warpfold
