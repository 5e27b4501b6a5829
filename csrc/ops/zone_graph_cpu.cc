#include "ops/slots.h"
#include "ops/zone_graph.h"

namespace geovis {
namespace {

// kNodes rows of A x + b, with every sum in a register. Calls take(node, i, left, sums).
template <int kNodes, class Take>
GEOVIS_INLINE void mix(const ZoneGraph& layer, Matrix in, int first, Take take) {
  const float *edges = layer.adjacency + first * in.rows,
              *bias = layer.node_bias + first * in.columns;
  const auto span = [&](int i, int left, auto vectors) {
    Vector sums[kNodes][vectors];
#pragma GCC unroll 8
    for (int n = 0; n < kNodes; ++n) {
      for (int v = 0; v < vectors; ++v)
        sums[n][v] = load(bias + n * in.columns + i + v * kLanes, left);
    }
    for (int sender = 0; sender < in.rows; ++sender) {
      Vector sent[vectors];
      for (int v = 0; v < vectors; ++v) sent[v] = load(in.row(sender) + i + v * kLanes, left);
#pragma GCC unroll 8
      for (int n = 0; n < kNodes; ++n) {
        for (int v = 0; v < vectors; ++v) sums[n][v] += edges[n * in.rows + sender] * sent[v];
      }
    }
#pragma GCC unroll 8
    for (int n = 0; n < kNodes; ++n) {
      for (int v = 0; v < vectors; ++v) take(first + n, i + v * kLanes, left, sums[n][v]);
    }
  };
  int i = 0;
  for (; i + 2 * kLanes <= in.columns; i += 2 * kLanes)
    span(i, kLanes, std::integral_constant<int, 2>{});
  for (; i < in.columns; i += kLanes) span(i, in.columns - i, std::integral_constant<int, 1>{});
}

GEOVIS_INLINE void add_rectified(float* to, Vector values, int left) {
  store(to, load(to, left) + larger(values, Vector{}), left);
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
  const int joints = count - kCorners;
  const Matrix projected = scratch.matrix(count, channels),
               heard = scratch.matrix(kCorners, channels);
  for (int person = 0; person < nodes.rows; ++person) {
    float* const row = nodes.row(person);
    linear(cpu, layer.project, {row, count, channels, channels}, projected, Activation::kNone);
    const auto take = [&](int node, int i, int left, Vector sums) {
      if (node < joints) return add_rectified(row + node * channels + i, sums, left);
      store(heard.row(node - joints) + i, sums, left);
    };
    constexpr int kNodes = kLanes == 16 ? 8 : 4;
    int node = 0;
    for (; node + kNodes <= count; node += kNodes) mix<kNodes>(layer, projected, node, take);
    for (; node < count; ++node) mix<1>(layer, projected, node, take);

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
