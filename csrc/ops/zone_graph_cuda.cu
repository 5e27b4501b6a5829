#include "gpu/calls.h"
#include "gpu/threads.cuh"
#include "ops/zone_graph.h"

namespace geovis::gpu {
namespace {

struct ZonePool {
  Matrix joints, zones;
  Links links;
  Matrix nodes;
};

__global__ void __launch_bounds__(kThreads) pool_zones_kernel(const ZonePool __grid_constant__ op) {
  const auto [person, column] = Cell(op.nodes.columns);
  const int i = column - op.joints.columns;
  take_turn();
  if (person >= op.nodes.rows) return;
  float value = i < 0 ? op.joints.row(person)[column] : 0;
#pragma unroll 4
  for (int slot = 0; i >= 0 && slot < op.links.slots; ++slot) {
    const float zone = op.zones.row(person * op.links.slots + slot)[i];
    value = op.links.row(person)[slot] < 0 ? value : fmaxf(value, zone);
  }
  op.nodes.row(person)[column] = value;
}

struct ZoneConvolution {
  const float *adjacency, *node_bias;
  Matrix projected, own, recalled;
  Links links;
  Matrix nodes, zones;
};

// A thread for each channel of each node. A corner's thread also moves that channel of each zone.
__global__ void __launch_bounds__(kThreads)
    zone_graph_kernel(const ZoneConvolution __grid_constant__ op) {
  release_next();
  const int channels = op.projected.columns, count = op.nodes.columns / channels;
  const auto [person, column] = Cell(op.nodes.columns);
  const float* edges = op.adjacency + column / channels * count;
  float mixed = op.node_bias[column];
  await_previous();
  if (person >= op.nodes.rows) return;
  float& node = op.nodes.row(person)[column];
  const float before = node;
#pragma unroll 16
  for (int sender = 0; sender < count; ++sender) {
    mixed += edges[sender] * op.projected.row(person * count + sender)[column % channels];
  }
  const int i = column - (op.nodes.columns - op.zones.columns);
  if (i < 0) {
    node = before + fmaxf(mixed, 0);
    return;
  }
  mixed += value_at(op.recalled.row(person), i, op.recalled.columns);
  float peak = 0;
  for (int slot = 0; slot < op.links.slots; ++slot) {
    const int row = person * op.links.slots + slot;
    const float moved = op.zones.row(row)[i] + fmaxf(mixed + op.own.row(row)[i], 0);
    peak = fmaxf(peak, op.zones.row(row)[i] = op.links.row(person)[slot] < 0 ? 0 : moved);
  }
  node = peak;
}

}  // namespace
}  // namespace geovis::gpu

void geovis::pool_zones(Cuda cuda, Matrix joints, Matrix zones, Links links, Matrix nodes) {
  cuda.queue.add(gpu::pool_zones_kernel, gpu::Cell::blocks(nodes.rows, nodes.columns),
                 gpu::ZonePool{joints, zones, links, nodes});
}

void geovis::zone_graph_conv(Cuda cuda, const ZoneGraph& layer, Matrix own, Matrix recalled,
                             Links links, Matrix nodes, Matrix zones, Scratch& scratch) {
  const int channels = layer.project.inputs;
  const Matrix projected = scratch.matrix(nodes.rows * (nodes.columns / channels), channels);
  gpu::linear_on_nodes(cuda, layer.project, nodes, projected);
  cuda.queue.add(gpu::zone_graph_kernel, gpu::Cell::blocks(nodes.rows, nodes.columns),
                 gpu::ZoneConvolution{layer.adjacency, layer.node_bias, projected, own, recalled,
                                      links, nodes, zones});
}
