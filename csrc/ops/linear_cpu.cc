#include <type_traits>

#include "ops/linear.h"
#include "ops/rounding.h"
#include "ops/scratch.h"

namespace geovis {
namespace {

// 16-bit products that are added in a second step need registers of their own.
#if GEOVIS_LANES == 16
constexpr int kSums = 24, kPairSums = 24;
#elif defined(__aarch64__)
constexpr int kSums = 24, kPairSums = 16;
#else
constexpr int kSums = 12, kPairSums = 10;
#endif
constexpr int kPanelVectors = kPanel / kLanes;
// So many inputs at a time stay in the second-level cache.
constexpr int kBlockWords = 32 * 1024, kRowStep = 48, kBlockRows = 5 * kRowStep;

template <Precision precision>
constexpr bool kInteger = precision != Precision::kFloat32 && precision != Precision::kBfloat16;

// Inputs in a word, and weights in a panel's entry.
template <Precision precision>
constexpr int kDepth = precision == Precision::kW8A8 ? 4 : 1 + kInteger<precision>;

// Bytes in a panel's entry.
template <Precision precision>
constexpr int kEntry = precision == Precision::kBfloat16 || precision == Precision::kInt8 ? 2 : 4;

template <Precision precision>
GEOVIS_INLINE auto load_weights(const void* from) {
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

template <Precision precision, class Sum>
GEOVIS_INLINE Sum add_products(Sum sums, Sum inputs, Sum weights) {
  if constexpr (precision == Precision::kW8A8) {
    return add_byte_products(sums, inputs, weights);
  } else if constexpr (kInteger<precision>) {
    return add_pair_products(sums, inputs, weights);
  } else {
    return sums + inputs * weights;
  }
}

// Some rows on their way through a layer.
struct Product {
  // Leaves the arrays uninitialised, since most calls have few rows.
  Product(const Linear& layer, float least, bool adds) : layer(layer), least(least), adds(adds) {}

  const Linear& layer;
  const float least;
  const bool adds;  // to the results that are there, in place of the bias
  // The tiles of one stretch of weights fetch the next between them, at an even pace.
  const char* ahead;
  int pace;
  Matrix in;                // 32-bit words: floats, or rounded inputs
  float* outs[kBlockRows];  // where each row's result goes
  float units[kBlockRows];  // the Scales of the rounded rows
  int32_t shifts[kBlockRows];
  float ragged[8][3 * kPanel];  // a tile's results, if it has lanes past the last output
};

[[gnu::noinline]] void recall(Product& p, int first_row, int rows, int first_column) {
  std::memset(p.ragged, 0, sizeof p.ragged);
  for (int r = 0; r < rows; ++r)
    copy(p.outs[first_row + r] + first_column, p.ragged[r], p.layer.outputs - first_column);
}

// kRows rows against kVectors vectors of outputs, with every sum in a register.
template <Precision precision, int kRows, int kVectors>
GEOVIS_INLINE void tile(Product& p, int first_row, int first_column) {
  using Sum = decltype(load_weights<precision>(nullptr));
  constexpr int kStep = kPanel * kEntry<precision>;
  const ptrdiff_t panel_size = static_cast<ptrdiff_t>(p.in.columns) * kStep, stride = p.in.stride;
  const char* weights =
      reinterpret_cast<const char*>(p.layer.weights) + first_column / kPanel * panel_size;
  const float *rows = p.in.row(first_row), *bias = p.layer.bias + first_column;

  const int left = p.layer.outputs - first_column;
  const bool whole = left >= kVectors * kLanes, adds = precision == Precision::kInt16 && p.adds;
  if (adds && !whole) recall(p, first_row, kRows, first_column);

  Sum sums[kRows][kVectors];
  GEOVIS_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if constexpr (precision == Precision::kW8A8) {
        sums[r][v] = load_weights<precision>(p.layer.totals + first_column + v * kLanes) *
                     p.shifts[first_row + r];
      } else {
        sums[r][v] = kInteger<precision> ? Sum{} : (Sum)load(bias + v * kLanes);
      }
    }
  }
  const float* const end = rows + p.in.columns;
  const char* ahead = p.ahead;
  for (const ptrdiff_t pace = p.pace; rows != end; ++rows, weights += kStep, ahead += pace) {
    Sum column[kVectors];
    GEOVIS_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const ptrdiff_t panel = v / kPanelVectors * panel_size;
      if (v % kPanelVectors == 0) __builtin_prefetch(ahead + panel);
      column[v] =
          load_weights<precision>(weights + panel + v % kPanelVectors * kStep / kPanelVectors);
    }
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      std::decay_t<decltype(Sum{}[0])> word;
      std::memcpy(&word, rows + r * stride, sizeof word);
      GEOVIS_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[r][v] = add_products<precision>(sums[r][v], word - Sum{}, column[v]);
    }
  }
  p.ahead = ahead;

  const Vector least = splat(p.least);
  Vector scales[kVectors];
  GEOVIS_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    scales[v] = kInteger<precision> ? load(p.layer.scales + first_column + v * kLanes) : Vector{};
  }
  GEOVIS_UNROLL
  for (int r = 0; r < kRows; ++r) {
    float* const to = whole ? p.outs[first_row + r] + first_column : p.ragged[r];
    const float unit = kInteger<precision> ? p.units[first_row + r] : 1;
    const float* const start = adds ? to : bias;
    GEOVIS_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      Vector value = __builtin_convertvector(sums[r][v], Vector);
      if constexpr (kInteger<precision>)
        value = value * unit * scales[v] + load(start + v * kLanes);
      store(to + v * kLanes, larger(least, value));
    }
  }
  if (whole) return;
#pragma GCC unroll 1
  for (int r = 0; r < kRows; ++r) {
    float* const to = p.outs[first_row + r] + first_column;
    each_vector(left, [&](int i, int rest) { store(to + i, load(p.ragged[r] + i), rest); });
  }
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
  const int rows = (kDepth<precision> == 2 ? kPairSums : kSums) / vectors;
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
  int column = 0;
  const auto panels_left = [&] { return (outputs - column + kPanel - 1) / kPanel; };
  if constexpr (kPanelVectors == 1 && kInteger<precision> && kEntry<precision> == 4) {
    for (; panels_left() == 3 || panels_left() > 4; column += 3 * kPanel)
      columns<precision, 3>(p, column);
  }
  // Few rows need more columns at once to keep the multipliers busy. With narrow vectors,
  // only plain floats leave the registers for that.
  if constexpr (precision == Precision::kFloat32 || kPanelVectors == 1) {
    if (p.in.rows <= most_rows<precision>(2 * kPanelVectors) || kPanelVectors == 1) {
      for (; panels_left() > 1; column += 2 * kPanel)
        columns<precision, 2 * kPanelVectors>(p, column);
    }
  }
  for (; column < outputs; column += kPanel) columns<precision, kPanelVectors>(p, column);
}

struct Call {
  const Linear& layer;
  int rows;
  PickedRows in, out;
  float least;
  Scratch& scratch;
  bool adds = false;
};

// `products` is the form whose tiles multiply, if it is not the layer's own.
template <Precision precision, Precision products = precision>
void in_blocks(const Call& call) {
  const int width = call.layer.inputs, words = (width - 1) / kDepth<products> + 1;
  const int block = words * kBlockRows <= kBlockWords
                        ? kBlockRows
                        : larger(kBlockWords / kRowStep / words, 1) * kRowStep;
  const PickedRows in = call.in, out = call.out;
  Product p(call.layer, call.least, call.adds);
  for (int first = 0; first < call.rows; first += block) {
    const int rows = smaller(block, call.rows - first);
    for (int r = 0; r < rows; ++r) p.outs[r] = out.row(first + r);
    if (kInteger<precision> || in.index) {
      p.in = call.scratch.temporary(rows + 3, (words + kLanes - 1) / kLanes * kLanes);
    } else {
      p.in = in.matrix.slice_rows(first, rows);
    }
    p.in.rows = rows, p.in.columns = words;
    if constexpr (kInteger<precision>) {
      for (int done = 0; done < rows; done += kRoundedTogether) {
        const int count = smaller(kRoundedTogether, rows - done);
        round_rows<precision>(in, first + done, count, width, p.in.slice_rows(done, count),
                              {p.units + done, p.shifts + done});
      }
    } else if (in.index) {
      for (int r = 0; r < rows; ++r) copy(in.row(first + r), p.in.row(r), width);
    }
    multiply<products>(p);
  }
}

void in_parts(const Call& call) {
  const Linear& layer = call.layer;
  PickedRows in = call.in;
  for (const Linear* part = layer.parts; part != layer.parts_end; ++part) {
    const float least = part + 1 == layer.parts_end ? call.least : -__builtin_inff();
    in_blocks<Precision::kInt16>(
        {*part, call.rows, in, call.out, least, call.scratch, part != layer.parts});
    in.matrix.data += part->inputs;
  }
}

// Four dot products at a time.
void narrow(const Call& call) {
  const Linear& layer = call.layer;
  const int width = layer.inputs, stride = (width + kPanel - 1) / kPanel * kPanel;
  const PickedRows in = call.in, out = call.out;
  for (int first = 0; first < layer.outputs; first += 4) {
    const float* const weights = layer.weights + static_cast<ptrdiff_t>(first) * stride;
    const int count = layer.outputs - first;
    Quad bias, least = call.least - Quad{};
    std::memcpy(&bias, layer.bias + first, sizeof bias);
    for (int r = 0, rows = call.rows; r < rows; ++r) {
      Vector terms[4]{};
      each_vector(width, [&, row = in.row(r)](int i, int left) {
        for (int o = 0; o < 4; ++o)
          terms[o] += load(row + i, left) * load(weights + o * stride + i);
      });
      const Quad four = larger(least, sums(terms) + bias);
      float* const to = out.row(r) + first;
      if (count >= 4) std::memcpy(to, &four, sizeof four);
      for (int o = 0; o < 3 && o < count && count < 4; ++o) to[o] = four[o];
    }
  }
}

}  // namespace

template <Isa isa>
void linear(Cpu<isa> cpu, const Linear& layer, int rows, PickedRows in, PickedRows out,
            Activation activation) {
  if (layer.outputs == 0 || rows == 0) return;
  const float least = activation == Activation::kRelu ? 0 : -__builtin_inff();
  const Call call{layer, rows, in, out, least, cpu.scratch};
  if (is_narrow(layer.inputs, layer.outputs)) return narrow(call);
  switch (layer.precision) {
    case Precision::kFloat32:
      return in_blocks<Precision::kFloat32>(call);
    case Precision::kBfloat16:
      return in_blocks<Precision::kBfloat16>(call);
    case Precision::kInt16:
      return layer.parts ? in_parts(call) : in_blocks<Precision::kInt16>(call);
    case Precision::kInt8:
      return in_blocks<Precision::kInt8>(call);
    case Precision::kW8A8Widened:
      return in_blocks<Precision::kW8A8Widened, Precision::kInt8>(call);
    case Precision::kW8A8:
      if constexpr (kMayMultiplyBytes) in_blocks<Precision::kW8A8>(call);
  }
}

template <Isa isa>
void linear_on_slots(Cpu<isa> cpu, const Linear& layer, const int32_t* links, Matrix in, Matrix out,
                     Activation activation) {
  // The filled slots from the front and the empty ones from the back, without a branch, since
  // which are filled cannot be predicted.
  int32_t* const slots = cpu.scratch.indices(in.rows);
  int filled = 0;
  for (int slot = 0; slot < in.rows; ++slot) {
    slots[filled] = slots[in.rows - 1 - slot + filled] = slot;
    filled += links[slot] >= 0;
  }
  for (int n = filled; n < in.rows; ++n) {
    each_vector(layer.outputs,
                [to = out.row(slots[n])](int i, int left) { store(to + i, Vector{}, left); });
  }
  linear(cpu, layer, filled, {in, slots}, {out, slots}, activation);
}

template void linear(ThisCpu, const Linear&, int, PickedRows, PickedRows, Activation);
template void linear_on_slots(ThisCpu, const Linear&, const int32_t*, Matrix, Matrix, Activation);

}  // namespace geovis
