#include "gpu/threads.cuh"
#include "ops/join_pairs.h"

namespace geovis::gpu {
namespace {

struct JoinPairs {
  Matrix entities, pairs;
  Links links;
  Matrix out;
};

__global__ void __launch_bounds__(kThreads)
    join_pairs_kernel(const JoinPairs __grid_constant__ op) {
  const auto [row, i] = Cell(op.out.columns);
  const int near_objects = op.links.slots - op.links.near_people;
  const int person = row / near_objects, slot = op.links.near_people + row % near_objects;
  take_turn();
  if (row >= op.out.rows) return;
  const int object = op.links.row(person)[slot];
  const float own = op.pairs.row(person * op.links.slots + slot)[i] + op.entities.row(person)[i];
  op.out.row(row)[i] = object < 0 ? 0 : fmaxf(own + op.entities.row(object)[i], 0);
}

}  // namespace
}  // namespace geovis::gpu

void geovis::join_pairs(Cuda cuda, Matrix entities, Matrix pairs, Links links, Matrix out) {
  cuda.queue.add(gpu::join_pairs_kernel, gpu::Cell::blocks(out.rows, out.columns),
                 gpu::JoinPairs{entities, pairs, links, out});
}
