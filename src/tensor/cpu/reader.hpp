// Presents blocks of a strided input to a kernel: in place where they are dense and of the right
// type, and otherwise through small buffers.
#pragma once

#include "tensor/cpu/tiles.hpp"

namespace warpfold::cpu {

class Reader final : private Columns {
 public:
  Reader(const Plan& plan, Arena& arena);

  /// Sets `states` to those of block number `block` of the tile.
  void reduce_block(const Tile& tile, std::int64_t block, States states);

  /// Moves to a block, for one of the two functions below.
  void open(const Tile& tile, std::int64_t block);

  /// If the outputs are long and the loop is kRows or kFewColumns. Valid until the next call.
  Row row(std::int64_t output);

  /// Otherwise.
  Columns& columns() { return *this; }

 private:
  void open_rows();
  bool is_in_place() const;
  void open_columns();
  bool has_dense_lines() const;
  int fetch(std::int64_t start, std::int64_t step, Lines& lines) override;

  const std::byte* gather_row(const std::byte* origin);
  void gather_tile();
  const std::byte* converted(const std::byte* elements, std::int64_t length, int line);

  const Plan& plan_;
  const Problem& problem_;
  const std::int64_t element_bytes_;
  Tile tile_{};
  Loop loop_;

  // For rows. Offsets are from an output's first element.
  bool is_dense_ = false;
  std::int64_t block_offset_bytes_ = 0;
  std::int64_t next_offset_bytes_ = 0;

  // Set where the lines of a block of columns are ready for the kernel, and evenly spaced.
  const std::byte* even_lines_ = nullptr;
  std::int64_t even_pitch_bytes_ = 0;

  std::byte* gathered_;
  std::int64_t gathered_pitch_bytes_;
  std::byte* converted_;
  std::int64_t converted_pitch_bytes_;
};

}  // namespace warpfold::cpu
