#include "ops/linear.h"
#include "ops/simd.h"

namespace geovis {
namespace {

#if defined(__aarch64__) || defined(__AVX512F__)
constexpr int kAccumulators = 24;
#else
constexpr int kAccumulators = 12;
#endif
constexpr int kPanelVectors = kPanel / kLanes;

// kRows rows against kPanels panels, with every sum in a register.
template <int kRows, int kPanels>
void tile(const Linear& layer, const Matrix& in, const Matrix& out, int first_row, int first_column,
          Activation activation) {
  constexpr int kVectors = kPanels * kPanelVectors;
  const ptrdiff_t panel_size = static_cast<ptrdiff_t>(layer.inputs) * kPanel;
  const float* weights = layer.weights + first_column / kPanel * panel_size;
  const float* rows = in.row(first_row);
  const ptrdiff_t stride = in.stride;

  Vector sums[kRows][kVectors];
#pragma GCC unroll 16
  for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) sums[r][v] = load(layer.bias + first_column + v * kLanes);
  }
#pragma GCC unroll 2
  for (const float* end = rows + layer.inputs; rows != end; ++rows, weights += kPanel) {
    Vector column[kVectors];
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) {
      column[v] = load(weights + v / kPanelVectors * panel_size + v % kPanelVectors * kLanes);
    }
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      const Vector input = splat(rows[r * stride]);
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) sums[r][v] += input * column[v];
    }
  }

  const Vector least = splat(activation == Activation::kRelu ? 0 : -__builtin_inff());
  const int left = layer.outputs - first_column;
  const bool whole = left >= kPanels * kPanel;
  float ragged[kRows][kPanels * kPanel];
  float* const to = whole ? out.row(first_row) + first_column : ragged[0];
  const ptrdiff_t to_stride = whole ? out.stride : kPanels * kPanel;
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) {
      store(to + r * to_stride + v * kLanes, larger(least, sums[r][v]));
    }
  }
  for (int r = 0; r < kRows && !whole; ++r)
    copy(ragged[r], out.row(first_row + r) + first_column, left);
}

template <int kPanels, int kRows>
GEOVIS_INLINE void tile_of(int rows, const Linear& layer, const Matrix& in, const Matrix& out,
                           int first_row, int first_column, Activation activation) {
  if (rows == kRows)
    return tile<kRows, kPanels>(layer, in, out, first_row, first_column, activation);
  if constexpr (kRows > 1) {
    tile_of<kPanels, kRows - 1>(rows, layer, in, out, first_row, first_column, activation);
  }
}

template <int kPanels>
constexpr int most_rows() {
  constexpr int rows = kAccumulators / (kPanels * kPanelVectors);
  return rows > 8 ? 8 : rows;
}

// All rows against kPanels panels, which stay in the first-level cache meanwhile.
template <int kPanels>
void columns(const Linear& layer, const Matrix& in, const Matrix& out, int first_column,
             Activation activation) {
  constexpr int kMost = most_rows<kPanels>();
  for (int row = 0; row < in.rows;) {
    // Two even tiles beat a full one and a thin one, which would wait on its own sums.
    const int left = in.rows - row;
    const int rows = left <= kMost ? left : left < 2 * kMost ? (left + 1) / 2 : kMost;
    tile_of<kPanels, kMost>(rows, layer, in, out, row, first_column, activation);
    row += rows;
  }
}

}  // namespace

template <Isa isa>
void linear(Cpu<isa>, const Linear& layer, Matrix in, Matrix out, Activation activation) {
  int column = 0;
  // Few rows need more columns at once to keep the multipliers busy.
  if (in.rows <= most_rows<2>() || kPanelVectors == 1) {
    for (; column + kPanel < layer.outputs; column += 2 * kPanel) {
      columns<2>(layer, in, out, column, activation);
    }
  }
  for (; column < layer.outputs; column += kPanel) columns<1>(layer, in, out, column, activation);
}

template void linear(ThisCpu, const Linear&, Matrix, Matrix, Activation);

}  // namespace geovis
