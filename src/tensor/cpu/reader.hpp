// Presents blocks of a strided input to a kernel: in place where they are dense and of the right
// type, and otherwise through small buffers.
#pragma once

#include "tensor/cpu/arena.hpp"
#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

struct Tile {
  const std::byte* input;      ///< The element at position zero of the first output.
  std::int64_t output_offset;  ///< In elements.
  std::int64_t width;
};

class Reader final : private Columns {
 public:
  Reader(const Plan& plan, Arena& arena);

  /// Sets `states` to those of block number `block` of the tile.
  void reduce_block(const Tile& tile, std::int64_t block, States states);

 private:
  void reduce_rows(States states);
  void reduce_few_columns(States states);
  void reduce_columns(States states);
  bool has_dense_lines() const;
  int fetch(std::int64_t start, std::int64_t step, Lines& lines) override;

  const std::byte* gather_row(const std::byte* origin);
  void gather_tile();
  const std::byte* converted(const std::byte* elements, std::int64_t length, int line);

  const Plan& plan_;
  const Problem& problem_;
  const std::int64_t element_bytes_;
  Tile tile_{};

  // Set where the lines of a block of columns are ready for the kernel, and evenly spaced.
  const std::byte* even_lines_ = nullptr;
  std::int64_t even_pitch_bytes_ = 0;

  std::byte* gathered_;
  std::int64_t gathered_pitch_bytes_;
  std::byte* converted_;
  std::int64_t converted_pitch_bytes_;
};

}  // namespace warpfold::cpu
