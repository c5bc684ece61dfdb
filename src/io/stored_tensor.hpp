// A tensor as it lies in a file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "io/mapped_file.hpp"
#include "warpfold/view.hpp"

namespace warpfold::io {

struct StoredTensor {
  std::string name;  ///< Raw: pass it through `printable` before showing it.
  std::filesystem::path path;

  std::optional<DType> dtype;  ///< Empty for a type that warpfold cannot reduce.
  std::string foreign_type;    ///< The file's word for such a type. Raw, like the name.
  int untyped_bytes = 0;       ///< An element's size, if the file gives that and no type.

  Dims shape;
  bool column_major = false;
  bool byte_swapped = false;

  MappedFile file;
  std::string_view data;  ///< Dense, inside `file`, at any alignment.
};

/// Elements in the host's byte order, and what keeps them alive.
struct LoadedTensor {
  MappedFile storage;
  ConstView view;
};

/// Copies nothing unless the bytes must be swapped. Throws TypeError for an unsupported type.
LoadedTensor load(const StoredTensor& tensor);

/// Printable: NumPy's name for a supported type, and the file's for any other.
std::string type_name(const StoredTensor& tensor);

/// `element_count` for a shape that a header claims. Throws FileError.
std::int64_t stored_element_count(const Dims& shape, const std::filesystem::path& path);

/// The bytes of a dense view on the CPU.
std::string_view bytes_of(const ConstView& dense);

/// Both formats give the length of their header in this form.
std::uint64_t read_little_endian(std::string_view bytes);
std::string to_little_endian(std::uint64_t value, int bytes);

}  // namespace warpfold::io
