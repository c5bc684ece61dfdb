#include "io/stored_tensor.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.hpp"
#include "io/printable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::io {
namespace {

static_assert(std::endian::native == std::endian::little, "files are written as memory holds them");

Dims reversed(Dims dims) {
  std::reverse(dims.begin(), dims.end());
  return dims;
}

template <class Word>
void swap_words(std::string& bytes) {
  char* const end = bytes.data() + bytes.size();
  for (char* place = bytes.data(); place != end; place += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, place, sizeof word);
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
    std::memcpy(place, &word, sizeof word);
  }
}

// A whole copy, where reducing piece by piece would need none, lets every operation give the very
// bits that it gives for the other byte order.
MappedFile swapped_copy(std::string_view data, int element_bytes) {
  return MappedFile::spool([&](const MappedFile::Append& append) {
    constexpr std::size_t kPieceBytes = std::size_t{1} << 18;
    std::string piece;
    for (std::size_t start = 0; start < data.size(); start += kPieceBytes) {
      piece = data.substr(start, kPieceBytes);
      if (element_bytes == 2) swap_words<std::uint16_t>(piece);
      if (element_bytes == 4) swap_words<std::uint32_t>(piece);
      if (element_bytes == 8) swap_words<std::uint64_t>(piece);
      append(piece);
    }
  });
}

}  // namespace

LoadedTensor load(const StoredTensor& tensor) {
  if (!tensor.dtype) {
    throw TypeError(concat(in_quotes(tensor.name), " has the unsupported type ", type_name(tensor),
                           "; save it as a floating, integer or bool type of 8 to 64 bits"));
  }
  const Dims strides = tensor.column_major ? reversed(contiguous_strides(reversed(tensor.shape)))
                                           : contiguous_strides(tensor.shape);
  LoadedTensor loaded{tensor.file, {tensor.data.data(), *tensor.dtype, tensor.shape, strides}};
  if (tensor.byte_swapped) {
    loaded.storage = swapped_copy(tensor.data, size_of(*tensor.dtype));
    loaded.view.data = loaded.storage.bytes().data();
  }
  return loaded;
}

std::string type_name(const StoredTensor& tensor) {
  constexpr std::size_t kMostBytes = 32;
  if (tensor.dtype) return std::string(name_of(*tensor.dtype));
  return printable(tensor.foreign_type.substr(0, kMostBytes));
}

std::int64_t stored_element_count(const Dims& shape, const std::filesystem::path& path) {
  try {
    return element_count(shape);
  } catch (const ValueError& error) {
    throw_file_error(path, concat("the header is damaged: ", error.what()));
  }
}

std::string_view bytes_of(const ConstView& dense) {
  return {static_cast<const char*>(dense.data),
          static_cast<std::size_t>(element_count(dense.shape) * size_of(dense.dtype))};
}

std::uint64_t read_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

std::string to_little_endian(std::uint64_t value, int bytes) {
  return {reinterpret_cast<const char*>(&value), static_cast<std::size_t>(bytes)};
}

}  // namespace warpfold::io
