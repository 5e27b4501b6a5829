#include <initializer_list>

#include "ops/rounding.h"
#include "ops/slots.h"
#include "ops/zone_graph.h"

namespace geovis {
namespace {

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

// kRows rows of a b + bias, with every sum in a register. Calls take(row, i, left, sums).
template <int kRows, class Size, class Take>
GEOVIS_INLINE void product_rows(const float* a, const float* b, const float* bias, int bias_stride,
                                Size depth, Size width, int first, Take take) {
  const auto span = [&](int i, int left, auto vectors) __attribute__((always_inline)) {
    Vector sums[kRows][vectors];
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      for (int v = 0; v < vectors; ++v)
        sums[r][v] = load(bias + (first + r) * bias_stride + i + v * kLanes, left);
    }
#pragma GCC unroll 1
    for (const float *from = a + first * depth, *end = from + depth, *row = b + i; from != end;
         ++from, row += width) {
      Vector sent[vectors];
      for (int v = 0; v < vectors; ++v) sent[v] = load(row + v * kLanes, left);
      GEOVIS_UNROLL
      for (int r = 0; r < kRows; ++r) {
        for (int v = 0; v < vectors; ++v) sums[r][v] += from[r * depth] * sent[v];
      }
    }
    GEOVIS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      for (int v = 0; v < vectors; ++v) take(first + r, i + v * kLanes, left, sums[r][v]);
    }
  };
  int i = 0;
  for (; i + 2 * kLanes <= width; i += 2 * kLanes) span(i, kLanes, Constant<2>{});
  for (; i < width; i += kLanes) span(i, width - i, Constant<1>{});
}

// `a` is square, and `b` has `width` columns.
template <class Size, class Take>
GEOVIS_INLINE void product(const float* a, const float* b, const float* bias, int bias_stride,
                           Size depth, Size width, Take take) {
  if constexpr (std::is_same_v<Size, int>) {
    int row = 0;
    for (; row + 4 <= depth; row += 4)
      product_rows<4>(a, b, bias, bias_stride, depth, width, row, take);
    for (; row < depth; ++row) product_rows<1>(a, b, bias, bias_stride, depth, width, row, take);
  } else if constexpr (kLanes == 16) {
    for (int row = 0; row < 16; row += 8)
      product_rows<8>(a, b, bias, bias_stride, depth, width, row, take);
  } else {
    for (int row = 0; row < 10; row += 5)
      product_rows<5>(a, b, bias, bias_stride, depth, width, row, take);
    product_rows<6>(a, b, bias, bias_stride, depth, width, 10, take);
  }
}

// Adds the relu of a joint's sums to it in `nodes`, and leaves a corner's sums in `heard`.
GEOVIS_INLINE void deliver(int node, int joints, int channels, int i, int left, Vector sums,
                           float* nodes, float* heard) {
  if (node >= joints) return store(heard + (node - joints) * channels + i, sums, left);
  float* const own = nodes + node * channels + i;
  store(own, load(own, left) + larger(sums, Vector{}), left);
}

// Delivers A x W + b for one person.
// With the preset's 16 nodes of 16 channels, `Size` is a constant, which saves a third of the time.
template <class Size>
[[gnu::noinline]] void convolve(ThisCpu cpu, const ZoneGraph& layer, Size count, Size channels,
                                float* nodes, float* projected, float* heard) {
  if constexpr (std::is_same_v<Size, int>) {
    linear(cpu, layer.project, {nodes, count, channels, channels},
           {projected, count, channels, channels}, Activation::kNone);
  } else {
    // A single panel is a plain matrix.
    product(
        nodes, layer.project.weights, layer.project.bias, 0, count, channels,
        [&](int node, int i, int, Vector sums) { store(projected + node * channels + i, sums); });
  }
  product(layer.adjacency, projected, layer.node_bias, channels, count, channels,
          [&](int node, int i, int left, Vector sums) {
            deliver(node, count - kCorners, channels, i, left, sums, nodes, heard);
          });
}

// start + a b for square matrices of kPanel, whose words are pairs: of columns in `a`, and of rows
// in `b`. Calls take(row, i, sums, the next row's sums) for every second row.
template <class Take>
GEOVIS_INLINE void pair_product(const float* a, const float* b, int32_t start, Take take) {
  constexpr int kVectors = kPanel / kLanes, kRows = kLanes == 16 ? 16 : 8 / kVectors;
  for (int first = 0; first < kPanel; first += kRows) {
    IntVector sums[kRows][kVectors];
    GEOVIS_UNROLL
    for (int n = 0; n < kRows * kVectors; ++n)
      sums[n / kVectors][n % kVectors] = start - IntVector{};
    GEOVIS_UNROLL
    for (int k = 0; k < kPanel / 2; ++k) {
      GEOVIS_UNROLL
      for (int n = 0; n < kRows * kVectors; ++n) {
        const int r = n / kVectors, v = n % kVectors;
        int32_t pair;
        std::memcpy(&pair, a + (first + r) * kPanel / 2 + k, sizeof pair);
        sums[r][v] = add_pair_products(sums[r][v], pair - IntVector{},
                                       (IntVector)load(b + k * kPanel + v * kLanes));
      }
    }
    GEOVIS_UNROLL
    for (int n = 0; n < kRows / 2 * kVectors; ++n) {
      const int r = n / kVectors * 2, v = n % kVectors;
      take(first + r, v * kLanes, sums[r][v], sums[r + 1][v]);
    }
  }
}

// The same from rounded nodes, with half the multiplications. The high halves of x W go on, and
// are no longer than a row of inputs may be.
[[gnu::noinline]] void convolve_rounded(const ZoneGraph& layer, const float* rounded, float unit,
                                        float* nodes, float* projected, float* heard) {
  pair_product(
      rounded, layer.project.weights, 1 << 15, [&](int node, int i, IntVector a, IntVector b) {
        store(projected + node / 2 * kPanel + i, (Vector)((a >> 16 & 0xffff) | (b & ~0xffff)));
      });
  Vector scales[kPanel / kLanes];
  for (int i = 0; i < kPanel; i += kLanes)
    scales[i / kLanes] = unit * load(layer.project.scales + i);
  pair_product(layer.adjacency, projected, 0,
               [&, bias = layer.node_bias](int node, int i, IntVector a, IntVector b) {
                 for (const IntVector sums : {a, b}) {
                   const Vector value = __builtin_convertvector(sums, Vector) * scales[i / kLanes];
                   deliver(node, kPanel - kCorners, kPanel, i, kLanes,
                           value + load(bias + node * kPanel + i), nodes, heard);
                   ++node;
                 }
               });
}

}  // namespace

template <Isa isa>
void pool_zones(Cpu<isa>, Matrix joints, Matrix zones, Links links, Matrix nodes) {
  for (int person = 0; person < nodes.rows; ++person)
    copy(joints.row(person), nodes.row(person), joints.columns);
  slot_maximum(zones, links, 1, nodes.slice_columns(joints.columns, zones.columns));
}

template <Isa isa>
void zone_graph_conv(Cpu<isa> cpu, const ZoneGraph& layer, Matrix own, Matrix recalled, Links links,
                     Matrix nodes, Matrix zones, Scratch& scratch) {
  const int channels = layer.project.inputs, count = nodes.columns / channels;
  const int joint_width = nodes.columns - zones.columns;
  const bool usual = count == kPanel && channels == kPanel;
  const Matrix projected = scratch.matrix(count, channels),
               heard = scratch.matrix(kCorners, channels);
  constexpr int kTogether = 16;
  const Matrix rounded = scratch.matrix(layer.rounded ? kTogether : 0, nodes.columns / 2);
  float units[kTogether];
  int32_t shifts[kTogether];
  for (int person = 0; person < nodes.rows; ++person) {
    float* const row = nodes.row(person);
    if (const int place = person % kTogether; layer.rounded) {
      if (place == 0) {
        round_rows<Precision::kInt16>({nodes}, person, smaller(kTogether, nodes.rows - person),
                                      nodes.columns, rounded, {units, shifts});
      }
      convolve_rounded(layer, rounded.row(place), units[place], row, projected.data, heard.data);
    } else if (usual) {
      convolve(cpu, layer, Constant<16>{}, Constant<kPanel>{}, row, projected.data, heard.data);
    } else {
      convolve(cpu, layer, count, channels, row, projected.data, heard.data);
    }

    const int32_t* const filled = links.row(person);
    each_span(zones.columns, [&](int i, int left, auto vectors) {
      Vector shared[vectors], peaks[vectors]{};
      for (int v = 0; v < vectors; ++v) {
        shared[v] = load(heard.data + i + v * kLanes, left);
        if (recalled.columns) shared[v] += load(recalled.row(person) + i + v * kLanes, left);
      }
      for (int slot = 0; slot < links.slots; ++slot) {
        float* const zone = zones.row(person * links.slots + slot) + i;
        const float* const own_sums = own.row(person * links.slots + slot) + i;
        const int32_t kept = ~(filled[slot] >> 31);
        for (int v = 0; v < vectors; ++v) {
          const Vector added = larger(shared[v] + load(own_sums + v * kLanes, left), Vector{});
          const Vector next = (Vector)((IntVector)(load(zone + v * kLanes, left) + added) & kept);
          store(zone + v * kLanes, next, left);
          peaks[v] = larger(peaks[v], next);
        }
      }
      for (int v = 0; v < vectors; ++v) store(row + joint_width + i + v * kLanes, peaks[v], left);
    });
  }
}

template void pool_zones(ThisCpu, Matrix, Matrix, Links, Matrix);
template void zone_graph_conv(ThisCpu, const ZoneGraph&, Matrix, Matrix, Links, Matrix, Matrix,
                              Scratch&);

}  // namespace geovis
