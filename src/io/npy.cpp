#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/files.hpp"
#include "base/math.hpp"
#include "base/text.hpp"
#include "io/printable.hpp"

namespace warpfold::io {
namespace {

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
};

// The part of Python's literal syntax that a header may use.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, const std::filesystem::path& path)
      : rest_(text), path_(path) {}

  // header = "{" [ entry { "," entry } [ "," ] ] "}"
  Header parse() {
    Header header;
    expect("{");
    while (!accept("}")) {
      entry(header);
      if (!at("}")) expect(",");
    }
    skip_space();
    if (!rest_.empty()) fail("its end");
    return header;
  }

 private:
  // entry = "'descr':" ( string | fields ) | "'fortran_order':" boolean | "'shape':" shape
  void entry(Header& header) {
    const std::string_view start = rest_;
    const std::string_view key = string();
    expect(":");
    if (key == "descr" && !header.descr) {
      header.descr = at("[") || at("(") ? fields() : string();
    } else if (key == "fortran_order" && !header.fortran_order) {
      header.fortran_order = boolean();
    } else if (key == "shape" && !header.shape) {
      header.shape = shape();
    } else {
      rest_ = start;
      fail("'descr', 'fortran_order' and 'shape', once each");
    }
  }

  // string = quote { character | "\" character } quote
  std::string_view string() {
    if (!at("'") && !at("\"")) fail("a string");
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail("a string with a closing quote");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  // fields = ( "[" | "(" ) { string | fields | character } ( "]" | ")" )
  std::string_view fields() {
    std::int64_t depth = 0;
    do {
      if (accept("[") || accept("(")) {
        ++depth;
      } else if (accept("]") || accept(")")) {
        --depth;
      } else if (at("'") || at("\"")) {
        string();
      } else if (rest_.empty()) {
        fail("a closing bracket");
      } else {
        rest_.remove_prefix(1);
      }
    } while (depth > 0);
    return "structured";
  }

  // boolean = "True" | "False"
  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  // shape = "(" [ extent { "," extent } [ "," ] ] ")"
  Dims shape() {
    Dims extents;
    expect("(");
    while (!accept(")")) {
      if (extents.size() == kMaxRank) fail(concat("at most ", kMaxRank, " axes"));
      extents.push_back(extent());
      if (!at(")")) expect(",");
    }
    return extents;
  }

  // extent = digits [ "L" ], the suffix being Python 2's
  std::int64_t extent() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || value < 0) fail("an extent from 0 to 2^59");
    rest_.remove_prefix(end - rest_.data());
    accept("L");
    return value;
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool at(std::string_view token) {
    skip_space();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!at(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(in_quotes(token));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw_file_error(path_, concat("the header is damaged: expected ", expected, " but found ",
                                   rest_.empty() ? "its end" : in_quotes(rest_.substr(0, 24))));
  }

  std::string_view rest_;
  const std::filesystem::path& path_;
};

// Such as "f4": a descr without its byte order.
std::string type_code(DType type) {
  char kind = 'b';
  if (is_floating(type)) kind = 'f';
  if (is_signed_integer(type)) kind = 'i';
  if (is_unsigned_integer(type)) kind = 'u';
  return concat(kind, size_of(type));
}

void set_type(StoredTensor& tensor, std::string_view descr) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  tensor.byte_swapped = descr.starts_with('>');
  for (const DType type : kAllDTypes) {
    if (type != DType::kBFloat16 && code == type_code(type)) tensor.dtype = type;
    if (code == concat('V', size_of(type))) tensor.untyped_bytes = size_of(type);
  }
  if (tensor.dtype) return;
  tensor.foreign_type = descr;
  if (code == "c8") tensor.foreign_type = "complex64";
  if (code == "c16") tensor.foreign_type = "complex128";
  if (code == "f16") tensor.foreign_type = "longdouble";
  if (code == "O") tensor.foreign_type = "object";
}

// Splits a file into the text of its header and its data.
std::pair<std::string_view, std::string_view> split(std::string_view bytes,
                                                    const std::filesystem::path& path) {
  const auto take = [&](std::uint64_t count) {
    if (count > bytes.size()) {
      throw_file_error(path, "the file is truncated inside its header; save or copy it again");
    }
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  take(kNpyMagic.size());
  const std::uint64_t major = read_little_endian(take(1));
  const std::uint64_t minor = read_little_endian(take(1));
  if (major < 1 || major > 3 || minor != 0) {
    throw_file_error(path, concat(".npy version ", major, ".", minor,
                                  " is unknown; save it as version 1.0, 2.0 or 3.0"));
  }
  const std::string_view header = take(read_little_endian(take(major == 1 ? 2 : 4)));
  return {header, bytes};
}

void check_size(const StoredTensor& tensor) {
  const std::int64_t count = stored_element_count(tensor.shape, tensor.path);
  const int element_bytes = tensor.dtype ? size_of(*tensor.dtype) : tensor.untyped_bytes;
  const std::int64_t needed = count * element_bytes;
  if (element_bytes == 0 || needed == std::ssize(tensor.data)) return;
  throw_file_error(
      tensor.path,
      concat("shape ", to_string(tensor.shape), " of ", type_name(tensor), " takes ", needed,
             " bytes, but ", tensor.data.size(), " follow the header; ",
             needed > std::ssize(tensor.data)
                 ? "the file is truncated, so save or copy it again"
                 : "the header is wrong, or the file holds several arrays: save one to a file"));
}

}  // namespace

StoredTensor read_npy(const MappedFile& file, const std::filesystem::path& path) {
  const auto [text, data] = split(file.bytes(), path);
  const Header header = HeaderParser(text, path).parse();
  if (!header.descr || !header.fortran_order || !header.shape) {
    throw_file_error(path, "the header is damaged: it lacks 'descr', 'fortran_order' or 'shape'");
  }
  StoredTensor tensor;
  tensor.name = path;
  tensor.path = path;
  set_type(tensor, *header.descr);
  tensor.shape = *header.shape;
  tensor.column_major = *header.fortran_order;
  tensor.file = file;
  tensor.data = data;
  check_size(tensor);
  return tensor;
}

void write_npy(const std::filesystem::path& path, const ConstView& tensor) {
  if (tensor.dtype == DType::kBFloat16) {
    const auto* elements = static_cast<const BFloat16*>(tensor.data);
    std::vector<float> widened(element_count(tensor.shape));
    std::transform(elements, elements + widened.size(), widened.begin(),
                   [](BFloat16 element) { return static_cast<float>(element); });
    return write_npy(path, {widened.data(), tensor.shape});
  }
  std::string header =
      concat("{'descr': '", size_of(tensor.dtype) == 1 ? '|' : '<', type_code(tensor.dtype),
             "', 'fortran_order': False, 'shape': ", to_string(tensor.shape), "}");
  // The data starts at a multiple of 64 bytes. Version 1 has room for the longest shape.
  constexpr std::int64_t kPreambleBytes = 10;
  header.resize(round_up(kPreambleBytes + std::ssize(header) + 1, 64) - kPreambleBytes, ' ');
  header.back() = '\n';
  const std::string preamble = concat(kNpyMagic, '\1', '\0', to_little_endian(header.size(), 2));
  write_file_atomically(path, {preamble, header, bytes_of(tensor)});
}

}  // namespace warpfold::io
