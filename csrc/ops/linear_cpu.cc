#include <type_traits>

#include "ops/linear.h"
#include "ops/scratch.h"
#include "ops/simd_integer.h"

namespace geovis {
namespace {

// Integer products that are added in a second step need registers of their own.
#if GEOVIS_LANES == 16
constexpr int kFloatSums = 24, kIntegerSums = 24;
#elif defined(__aarch64__)
constexpr int kFloatSums = 24, kIntegerSums = 16;
#else
constexpr int kFloatSums = 12, kIntegerSums = 10;
#endif
constexpr int kPanelVectors = kPanel / kLanes;
// So many inputs at a time stay in the second-level cache.
constexpr int kBlockWords = 32 * 1024, kRowStep = 24, kBlockRows = 10 * kRowStep;
constexpr float kLeastLength = 1e-12f;  // a shorter row counts as zeros, which keeps out denormals

template <Precision precision>
constexpr bool kInteger = precision == Precision::kInt16 || precision == Precision::kInt8;

// Bytes in a panel's entry.
template <Precision precision>
constexpr int kEntry = precision == Precision::kFloat32 || precision == Precision::kInt16 ? 4 : 2;

template <Precision precision>
GEOVIS_INLINE auto load_weights(const char* from) {
  if constexpr (precision == Precision::kBfloat16) {
    return load_bfloat16(from);
  } else if constexpr (precision == Precision::kInt8) {
    return load_int8_pairs(from);
  } else {
    std::conditional_t<kInteger<precision>, IntVector, Vector> weights;
    std::memcpy(&weights, from, sizeof weights);
    return weights;
  }
}

GEOVIS_INLINE Vector add_products(Vector sums, Vector a, Vector b) { return sums + a * b; }

// Some rows on their way through a layer.
struct Product {
  // Leaves the arrays uninitialised, since most calls have few rows.
  Product(const Linear& layer, float least) : layer(layer), least(least) {}

  const Linear& layer;
  const float least;
  // The tiles of one stretch of weights fetch the next between them, at an even pace.
  const char* ahead;
  int pace;
  Matrix in;                // 32-bit words: floats, or pairs of rounded inputs
  float* outs[kBlockRows];  // where each row's result goes
  float units[kBlockRows];  // what 1 stands for in each rounded row
};

// kRows rows against kVectors vectors of outputs, with every sum in a register.
template <Precision precision, int kRows, int kVectors>
GEOVIS_INLINE void tile(Product& p, int first_row, int first_column) {
  using Sum = decltype(load_weights<precision>(nullptr));
  constexpr int kStep = kPanel * kEntry<precision>;
  const ptrdiff_t panel_size = static_cast<ptrdiff_t>(p.in.columns) * kStep, stride = p.in.stride;
  const char* weights =
      reinterpret_cast<const char*>(p.layer.weights) + first_column / kPanel * panel_size;
  const float *rows = p.in.row(first_row), *bias = p.layer.bias + first_column;

  Sum sums[kRows][kVectors];
  GEOVIS_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r)
      sums[r][v] = kInteger<precision> ? Sum{} : (Sum)load(bias + v * kLanes);
  }
  const float* const end = rows + p.in.columns;
  const char* ahead = p.ahead;
  for (const ptrdiff_t pace = p.pace; rows != end; ++rows, weights += kStep, ahead += pace) {
    __builtin_prefetch(ahead);
    if (kVectors > kPanelVectors) __builtin_prefetch(ahead + panel_size);
    Sum column[kVectors];
    GEOVIS_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      column[v] = load_weights<precision>(weights + v / kPanelVectors * panel_size +
                                          v % kPanelVectors * kStep / kPanelVectors);
    }
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      std::decay_t<decltype(Sum{}[0])> word;
      std::memcpy(&word, rows + r * stride, sizeof word);
      GEOVIS_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[r][v] = add_products(sums[r][v], word - Sum{}, column[v]);
    }
  }

  p.ahead = ahead;

  const Vector least = splat(p.least);
  const int left = p.layer.outputs - first_column;
  const bool whole = left >= kVectors * kLanes;
  float ragged[kRows][kVectors * kLanes];
  const float* const scales = p.layer.scales;
  GEOVIS_UNROLL
  for (int r = 0; r < kRows; ++r) {
    float* const to = whole ? p.outs[first_row + r] + first_column : ragged[r];
    const float unit = kInteger<precision> ? p.units[first_row + r] : 1;
    GEOVIS_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Vector value = __builtin_convertvector(sums[r][v], Vector);
      if constexpr (kInteger<precision>)
        value = value * unit * load(scales + first_column + v * kLanes) + load(bias + v * kLanes);
      store(to + v * kLanes, larger(least, value));
    }
  }
#pragma GCC unroll 1
  for (int r = 0; r < kRows && !whole; ++r)
    copy(ragged[r], p.outs[first_row + r] + first_column, left);
}

template <Precision precision, int kRows, int kVectors>
[[gnu::noinline]] void tiles(Product& p, int row, int count, int column) {
  for (; count > 0; --count, row += kRows) tile<precision, kRows, kVectors>(p, row, column);
}

template <Precision precision, int kRows, int kVectors>
GEOVIS_INLINE void tile_of(int rows, Product& p, int row, int column) {
  if (rows == kRows) return tiles<precision, kRows, kVectors>(p, row, 1, column);
  if constexpr (kRows > 1) tile_of<precision, kRows - 1, kVectors>(rows, p, row, column);
}

template <Precision precision>
constexpr int most_rows(int vectors) {
  const int rows = (kInteger<precision> ? kIntegerSums : kFloatSums) / vectors;
  return rows > 8 ? 8 : rows;
}

// All rows against a few outputs, whose weights stay in the first-level cache meanwhile.
template <Precision precision, int kVectors>
void columns(Product& p, int column) {
  constexpr int kMost = most_rows<precision>(kVectors);
  constexpr int kStep = kPanel * kEntry<precision>, kPanels = (kVectors - 1) / kPanelVectors + 1;
  p.ahead = reinterpret_cast<const char*>(p.layer.weights) +
            static_cast<ptrdiff_t>(column / kPanel + kPanels) * p.in.columns * kStep;
  p.pace = (kStep - 1) / ((p.in.rows - 1) / kMost + 1) + 1;
  // Two even tiles beat a full one and a thin one, which would wait on its own sums.
  const int rows = p.in.rows, full = rows / kMost - (rows % kMost && rows > kMost);
  if (full) tiles<precision, kMost, kVectors>(p, 0, full, column);
  const int left = rows - full * kMost, first = left > kMost ? (left + 1) / 2 : left;
  if (first) tile_of<precision, kMost, kVectors>(first, p, rows - left, column);
  if (first < left)
    tile_of<precision, kMost, kVectors>(left - first, p, rows - left + first, column);
}

template <Precision precision>
void multiply(Product& p) {
  const int outputs = p.layer.outputs;
  if constexpr (precision == Precision::kFloat32 && kPanelVectors > 1) {
    if (outputs <= kLanes) return columns<precision, 1>(p, 0);
  }
  int column = 0;
  // Few rows need more columns at once to keep the multipliers busy. With narrow vectors,
  // only plain floats leave the registers for that.
  if constexpr (precision == Precision::kFloat32 || kPanelVectors == 1) {
    if (p.in.rows <= most_rows<precision>(2 * kPanelVectors) || kPanelVectors == 1) {
      for (; column + kPanel < outputs; column += 2 * kPanel)
        columns<precision, 2 * kPanelVectors>(p, column);
    }
  }
  for (; column < outputs; column += kPanel) columns<precision, kPanelVectors>(p, column);
}

// Scales each row to kInputLength, and rounds it into `p.in`. A row of zeros, such as an empty
// slot's, needs no product, and gets its result here.
void round_rows(Matrix in, Matrix out, Product& p) {
  const int width = in.columns;
  float lengths[kBlockRows + kLanes], gains[kBlockRows + kLanes];
  // Separate passes, so that no row waits for its own square root.
  for (int first = 0; first < in.rows; first += 4) {
    const float* rows[4];
    for (int r = 0; r < 4; ++r) rows[r] = in.row(smaller(first + r, in.rows - 1));
    Vector squares[4]{};
    each_vector(width, [&](int i, int left) {
      for (int r = 0; r < 4; ++r) squares[r] += load(rows[r] + i, left) * load(rows[r] + i, left);
    });
    Quad length = sums(squares);
    for (int r = 0; r < 4; ++r) length[r] = __builtin_sqrtf(length[r]);
    const Quad gain = kInputLength / length;
    std::memcpy(lengths + first, &length, sizeof length);
    std::memcpy(gains + first, &gain, sizeof gain);
  }

  int kept = 0;
  float* to = p.in.data;
  for (int r = 0; r < in.rows; ++r) {
    if (lengths[r] < kLeastLength) {
      each_vector(p.layer.outputs,
                  [&, to = out.row(r), bias = p.layer.bias, least = splat(p.least)](
                      int i, int left) { store(to + i, larger(least, load(bias + i)), left); });
      continue;
    }
    const float *row = in.row(r), gain = gains[r];
    int i = 0;
    for (; i + 2 * kLanes <= width; i += 2 * kLanes, to += kLanes)
      store(to, (Vector)round_to_pairs(load(row + i) * gain, load(row + i + kLanes) * gain));
    if (const int left = width - i) {
      const Vector second = left > kLanes ? load(row + i + kLanes, left - kLanes) : Vector{};
      store(to, (Vector)round_to_pairs(load(row + i, left) * gain, second * gain));
      to += kLanes;
    }
    p.units[kept] = lengths[r] * (1 / kInputLength);
    p.outs[kept++] = out.row(r);
  }
  p.in.rows = kept;
}

template <Precision precision>
void in_blocks(const Linear& layer, Matrix in, Matrix out, float least, Scratch& scratch) {
  const int words = kInteger<precision> ? (layer.inputs + 1) / 2 : layer.inputs;
  const int block = words * kBlockRows <= kBlockWords
                        ? kBlockRows
                        : larger(kBlockWords / kRowStep / words, 1) * kRowStep;
  Product p(layer, least);
  for (int first = 0; first < in.rows; first += block) {
    const int rows = smaller(block, in.rows - first);
    const Matrix inputs{in.row(first), rows, layer.inputs, in.stride};
    if constexpr (kInteger<precision>) {
      p.in =
          scratch.temporary(rows, (words + kLanes - 1) / kLanes * kLanes).slice_columns(0, words);
      round_rows(inputs, out.slice_rows(first, rows), p);
    } else {
      p.in = inputs;
      for (int r = 0; r < rows; ++r) p.outs[r] = out.row(first + r);
    }
    multiply<precision>(p);
  }
}

}  // namespace

template <Isa isa>
void linear(Cpu<isa> cpu, const Linear& layer, Matrix in, Matrix out, Activation activation) {
  if (layer.outputs == 0) return;
  const float least = activation == Activation::kRelu ? 0 : -__builtin_inff();
  switch (layer.precision) {
    case Precision::kFloat32:
      return in_blocks<Precision::kFloat32>(layer, in, out, least, cpu.scratch);
    case Precision::kBfloat16:
      return in_blocks<Precision::kBfloat16>(layer, in, out, least, cpu.scratch);
    case Precision::kInt16:
      return in_blocks<Precision::kInt16>(layer, in, out, least, cpu.scratch);
    case Precision::kInt8:
      return in_blocks<Precision::kInt8>(layer, in, out, least, cpu.scratch);
  }
}

template void linear(ThisCpu, const Linear&, Matrix, Matrix, Activation);

}  // namespace geovis
