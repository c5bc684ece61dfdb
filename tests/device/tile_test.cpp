// Reductions of register tiles, against sums over the positions that the layout's definition gives.
#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "device/batch.hpp"

namespace warpfold::testing {
namespace {

using Position = std::vector<int>;

struct Tile {
  std::string layout;  // In device code.
  int registers;
  int warps;
  std::function<Position(int warp, int lane, int reg)> position;
};

class Tiles : public OnDevice {
 protected:
  // Each run of the layout's warps gets a tile of its own. The rows that come back are each
  // element's result with an accumulator, its position, and whether the thread has the first copy.
  void add_case(Batch& batch, const Tile& tile, const std::vector<int>& axes) {
    const auto position = [=](int thread, int reg) {
      Position where = tile.position(thread / width() % tile.warps, thread % width(), reg);
      where.push_back(thread / width() / tile.warps);
      return where;
    };
    std::map<Position, std::uint32_t> elements;
    std::map<Position, std::uint32_t> sums;
    std::vector<Row> rows(tile.registers);
    Row first_copy(batch.threads());
    for (int reg = 0; reg < tile.registers; ++reg) {
      rows[reg] = batch.row([&](int thread) {
        const auto [element, fresh] = elements.emplace(position(thread, reg), random_());
        if (fresh) sums[kept(element->first, axes)] += element->second;
        if (reg == 0) first_copy[thread] = fresh ? 1 : 0;
        return element->second;
      });
    }
    const int rank = static_cast<int>(position(0, 0).size()) - 1;
    std::string packed = "0";
    for (int d = 0; d < rank; ++d)
      packed += concat(" + (uint64(tile_index<kLayout, ", d, ">(r)) << ", 16 * d, ")");
    const std::string code = concat("static constexpr Layout kLayout = ", tile.layout,
                                    "; using R = TileReduction<kLayout, ", joined(axes), R"(>;
        uint32 tile[R::kRegisters], sums[R::kValues];
        io.load(tile);
        for (uint32& sum : sums) sum = 1000;
        R::accumulate(tile, sums, Add{}, shared_memory<uint32>() + warp_id() / R::kWarps * R::kSharedElements);
        R::broadcast(sums, tile);
        io.store(tile);
        io.put(2 * R::kRegisters, holds_first_copy<kLayout>());
        for (int r = 0; r < R::kRegisters; ++r) io.put(R::kRegisters + r, )",
                                    packed, ");");
    batch.add(code, rows, 2 * tile.registers + 1, [=](int row, int thread) -> Bits {
      if (row == 2 * tile.registers) return first_copy[thread];
      const Position where = position(thread, row % tile.registers);
      if (row < tile.registers) return sums.at(kept(where, axes)) + 1000;
      Bits bits = 0;
      for (int d = 0; d < rank; ++d) bits += static_cast<Bits>(where[d]) << 16 * d;
      return bits;
    });
  }

  // Bases along one axis each, some of them zero and some the xor of two moves.
  Tile random_bits(int rank) {
    const int counts[] = {static_cast<int>(random_() % 4), width() == 64 ? 6 : 5,
                          static_cast<int>(random_() % 3)};
    std::vector<Position> bases(counts[0] + counts[1] + counts[2], Position(rank));
    std::vector<int> extents(rank, 1);
    for (Position& basis : bases) {
      if (random_() % 4 == 0) continue;
      const std::size_t d = random_() % rank;
      basis[d] = extents[d] | (random_() % 3 == 0 ? extents[d] / 2 : 0);
      extents[d] *= 2;
    }
    std::ranges::shuffle(bases, random_);
    std::string code;
    auto next = bases.begin();
    for (const int count : counts) {
      code += '{';
      for (int bit = 0; bit < count; ++bit) code += concat('{', joined(*next++), "}, ");
      code += "}, ";
    }
    return {concat("bit_layout({", code, "})"), 1 << counts[0], 1 << counts[2],
            [=](int warp, int lane, int reg) {
              const int slot = (warp << counts[1] | lane) << counts[0] | reg;
              Position where(rank);
              for (std::size_t bit = 0; bit < bases.size(); ++bit) {
                for (int d = 0; d < rank; ++d) where[d] ^= (slot >> bit & 1) * bases[bit][d];
              }
              return where;
            }};
  }
};
WARPFOLD_AT_BOTH_WIDTHS(Tiles);

TEST_P(Tiles, RandomNestedLayouts) {
  for (const int warps : {6, 8}) {
    Batch batch(width(), warps);
    for (int i = 0; i < 12; ++i) {
      const int rank = 1 + (i + 1) % 3;
      const std::vector<int> axes = random_axes(random_, rank);
      const Nested form = random_nested(random_, rank, axes, width(), warps);
      add_case(batch,
               {concat("nested_layout(", form.code(), ")"), form.registers(), form.warps(),
                [form](int warp, int lane, int reg) { return form.position(warp, lane, reg); }},
               axes);
    }
    batch.check();
  }
}

TEST_P(Tiles, RandomBitBases) {
  Batch batch(width(), 4);
  for (int i = 0; i < 12; ++i) {
    const int rank = 1 + (i + 1) % 3;
    const Tile tile = random_bits(rank);
    add_case(batch, tile, random_axes(random_, rank));
  }
  batch.check();
}

// x[i][j] = i * columns + j, so the sums are `first`, and then a constant step apart.
TEST_P(Tiles, WorkedExamples) {
  struct Example {
    std::string layout;
    int least_width;
    int columns;
    std::string axes;
    int first;
    int second;
  };
  const Example examples[] = {{"quad_layout()", 32, 16, "1", 120, 376},
                              {"quad_layout()", 32, 16, "0", 1920, 1936},
                              {"quad_layout()", 32, 16, "0, 1", 32640, 32640},
                              {"mfma_16x16_layout()", 64, 16, "1", 120, 376},
                              {"mfma_16x16_layout()", 64, 16, "0", 1920, 1936},
                              {"mfma_32x32_layout()", 64, 32, "1", 496, 1520},
                              {"mfma_32x32_layout()", 64, 32, "0", 15872, 15904},
                              {"mma_sync_layout()", 32, 8, "-1", 28, 92},
                              {"mma_sync_layout()", 32, 8, "0", 960, 976},
                              {"wgmma_layout(128)", 32, 128, "1", 8128, 24512},
                              {"wgmma_layout(128)", 32, 128, "0", 258048, 258112}};
  Batch batch(width(), 4);
  for (const Example& example : examples) {
    if (width() < example.least_width) continue;
    batch.add(
        concat("static constexpr Layout kLayout = ", example.layout,
               "; using R = TileReduction<kLayout, ", example.axes, ">; float sums[R::kValues];",
               "R::reduce([](int r) { return float(tile_index<kLayout, 0>(r) * ", example.columns,
               " + tile_index<kLayout, 1>(r)); }, sums, Add{}, shared_memory<float>());",
               "int right = 0; for (int i = 0; i < R::kValues; ++i) right += sums[i] == ",
               example.first,
               example.first == example.second ? ""
                                               : concat(" + ", example.second - example.first,
                                                        " * tile_index<R::kResultLayout, 0>(i)"),
               "; io.put(0, R::kValues - right);"),
        {}, 1, [](int, int) { return 0; });
  }
  batch.check();
}

TEST_P(Tiles, StagesApartArraysOfAnyRankAndOwnBarriers) {
  Batch batch(width(), 4);
  // As attention does: sums stay in their threads over many tiles, and cross the lanes once.
  batch.add(R"(
    static constexpr Layout kLayout = mma_sync_layout(32, 16);
    using Rows = TileReduction<kLayout, 1>;
    int scores[2][2][4], totals[Rows::kValues] = {}, parts[Rows::kValues];
    for (int block = 0; block < 3; ++block) {
      for (int r = 0; r < 16; ++r) scores[r / 8][r / 4 % 2][r % 4] = tile_index<kLayout, 0>(r) + block;
      Rows::in_thread(scores, parts, Add{});
      for (int i = 0; i < Rows::kValues; ++i) totals[i] += parts[i];
    }
    Rows::across_lanes(totals, Add{});
    Rows::broadcast(totals, scores, [](int score, int total) { return total - score; });
    for (int r = 0; r < 16; ++r) io.put(r, scores[r / 8][r / 4 % 2][r % 4]);)",
            {}, 16, [](int reg, int thread) {
              const int row = reg / 8 * 16 + reg / 2 % 2 * 8 + thread % 32 / 4;
              return 16 * (3 * row + 3) - (row + 2);
            });
  // The row of each column's largest element, twice through the same memory.
  batch.add(R"(
    static constexpr Layout kLayout = wgmma_layout(8);
    using Columns = TileReduction<kLayout, 0>;
    int waits = 0;
    for (int turn = 0; turn < 2; ++turn) {
      Indexed<Half> best[Columns::kValues];
      Columns::reduce([=](int r) {
        const int row = tile_index<kLayout, 0>(r);
        return Indexed<Half>{cast<Half>(row >= 7 * tile_index<kLayout, 1>(r) + turn ? 1 : -1), row};
      }, best, WithIndex<Max>{}, shared_memory<Indexed<Half>>(), [&] { __syncthreads(); ++waits; });
      io.put(2 * turn, best[0].index);
      io.put(2 * turn + 1, best[1].index);
    }
    io.put(4, waits);)",
            {}, 5, [](int row, int thread) {
              return row == 4 ? 4 : 7 * (thread % 4 * 2 + row % 2) + row / 2;
            });
  batch.check();
}

}  // namespace
}  // namespace warpfold::testing
