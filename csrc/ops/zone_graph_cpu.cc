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

// Adds relu(A x W + b) to one person's joints in `nodes`, and leaves the corners' sums in `heard`.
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
  const int joints = count - kCorners;
  product(layer.adjacency, projected, layer.node_bias, channels, count, channels,
          [&](int node, int i, int left, Vector sums) {
            if (node >= joints) return store(heard + (node - joints) * channels + i, sums, left);
            float* const own = nodes + node * channels + i;
            store(own, load(own, left) + larger(sums, Vector{}), left);
          });
}

}  // namespace

template <Isa isa>
void pool_zones(Cpu<isa>, Matrix joints, Matrix zones, Links links, Matrix nodes) {
  for (int person = 0; person < nodes.rows; ++person) {
    copy(joints.row(person), nodes.row(person), joints.columns);
    slot_maximum(zones, FilledSlots(links, person, 1), nodes.row(person) + joints.columns);
  }
}

template <Isa isa>
void zone_graph_conv(Cpu<isa> cpu, const ZoneGraph& layer, Matrix own, Matrix recalled, Links links,
                     Matrix nodes, Matrix zones, Scratch& scratch) {
  const int channels = layer.project.inputs, count = nodes.columns / channels;
  const int joint_width = nodes.columns - zones.columns;
  const bool usual =
      count == 16 && channels == kPanel && layer.project.precision == Precision::kFloat32;
  const Matrix projected = scratch.matrix(count, channels),
               heard = scratch.matrix(kCorners, channels);
  for (int person = 0; person < nodes.rows; ++person) {
    float* const row = nodes.row(person);
    if (usual) {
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
