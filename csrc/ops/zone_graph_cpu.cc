#include "ops/simd.h"
#include "ops/zone_graph.h"

namespace geovis {
namespace {

void pool(Matrix zones, Links links, int person, float* corners) {
  for (int i = 0; i < zones.columns; i += kLanes) {
    const int left = zones.columns - i;
    Vector peak{};
    for (int slot = 0; slot < links.slots; ++slot) {
      if (links.row(person)[slot] < 0) continue;
      peak = larger(peak, load(zones.row(person * links.slots + slot) + i, left));
    }
    store(corners + i, peak, left);
  }
}

// kNodes rows of A x + b, with every sum in a register.
template <int kNodes>
GEOVIS_INLINE void mix(const ZoneGraph& layer, Matrix in, int first, Matrix out) {
  const float* edges = layer.adjacency + first * in.rows;
  for (int i = 0; i < in.columns; i += kLanes) {
    const int left = in.columns - i;
    Vector sums[kNodes];
#pragma GCC unroll 8
    for (int n = 0; n < kNodes; ++n)
      sums[n] = load(layer.node_bias + (first + n) * in.columns + i, left);
    for (int sender = 0; sender < in.rows; ++sender) {
      const Vector sent = load(in.row(sender) + i, left);
#pragma GCC unroll 8
      for (int n = 0; n < kNodes; ++n) sums[n] += edges[n * in.rows + sender] * sent;
    }
#pragma GCC unroll 8
    for (int n = 0; n < kNodes; ++n) store(out.row(first + n) + i, sums[n], left);
  }
}

GEOVIS_INLINE void add_rectified(float* to, Vector values, int left) {
  store(to, load(to, left) + larger(values, Vector{}), left);
}

}  // namespace

template <Isa isa>
void pool_zones(Cpu<isa>, Matrix joints, Matrix zones, Links links, Matrix nodes) {
  for (int person = 0; person < nodes.rows; ++person) {
    copy(joints.row(person), nodes.row(person), joints.columns);
    pool(zones, links, person, nodes.row(person) + joints.columns);
  }
}

template <Isa isa>
void zone_graph_conv(Cpu<isa> cpu, const ZoneGraph& layer, Matrix own, Matrix recalled, Links links,
                     Matrix nodes, Matrix zones, Scratch& scratch) {
  const int channels = layer.project.inputs, count = nodes.columns / channels;
  const int joint_width = nodes.columns - zones.columns;
  const Matrix projected = scratch.matrix(count, channels), mixed = scratch.matrix(count, channels);
  for (int person = 0; person < nodes.rows; ++person) {
    float* const row = nodes.row(person);
    linear(cpu, layer.project, {row, count, channels, channels}, projected, Activation::kNone);
    int node = 0;
    for (; node + 8 <= count; node += 8) mix<8>(layer, projected, node, mixed);
    for (; node < count; ++node) mix<1>(layer, projected, node, mixed);

    for (int i = 0; i < joint_width; i += kLanes)
      add_rectified(row + i, load(mixed.data + i, joint_width - i), joint_width - i);
    for (int i = 0; i < zones.columns; i += kLanes) {
      const int left = zones.columns - i;
      Vector heard = load(mixed.data + joint_width + i, left);
      if (recalled.columns) heard += load(recalled.row(person) + i, left);
      for (int slot = 0; slot < links.slots; ++slot) {
        const int zone = person * links.slots + slot;
        if (links.row(person)[slot] < 0) {
          store(zones.row(zone) + i, Vector{}, left);
        } else {
          add_rectified(zones.row(zone) + i, heard + load(own.row(zone) + i, left), left);
        }
      }
    }
    pool(zones, links, person, row + joint_width);
  }
}

template void pool_zones(ThisCpu, Matrix, Matrix, Links, Matrix);
template void zone_graph_conv(ThisCpu, const ZoneGraph&, Matrix, Matrix, Links, Matrix, Matrix,
                              Scratch&);

}  // namespace geovis
