// What the attention kernel is called with.
#pragma once

namespace attention {

/// Keeps the offsets within a tile to 32 bits.
inline constexpr int kMaxRowStride = 1 << 22;

/// [batch][head][row][head size], with the last axis dense. Strides are in elements, and every row
/// starts at a multiple of 16 bytes.
struct Tensor {
  void* data;
  long long batch_stride;
  long long head_stride;
  int row_stride;  ///< From 0 to kMaxRowStride.
};

struct Arguments {
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor output;
  int batch;
  int heads;
  int query_length;
  int key_length;  ///< At least 1.
  float scale;     ///< Above 0; usually 1 / sqrt(head size).
  int causal;      ///< If not 0, query i sees keys 0 to i.
};

}  // namespace attention
