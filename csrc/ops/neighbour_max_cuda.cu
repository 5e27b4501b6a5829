#include "gpu/threads.cuh"
#include "ops/neighbour_max.h"

namespace geovis::gpu {
namespace {

struct NeighbourMax {
  Matrix pairs;
  Links links;
  Matrix out;
};

__global__ void __launch_bounds__(kThreads)
    neighbour_max_kernel(const NeighbourMax __grid_constant__ op) {
  const int width = op.pairs.columns;
  const auto [row, column] = Cell(2 * width);
  const int kind = column / width;
  take_turn();
  if (row >= op.out.rows) return;
  float peak = 0;
#pragma unroll 4
  for (int slot = op.links.first_slot(kind); slot < op.links.end_slot(kind); ++slot) {
    const float value = op.pairs.row(row * op.links.slots + slot)[column % width];
    peak = op.links.row(row)[slot] < 0 ? peak : fmaxf(peak, value);
  }
  op.out.row(row)[column] = peak;
}

}  // namespace
}  // namespace geovis::gpu

void geovis::neighbour_max(Cuda cuda, Matrix pairs, Links links, Matrix out) {
  cuda.queue.add(gpu::neighbour_max_kernel, gpu::Cell::blocks(out.rows, 2 * pairs.columns),
                 gpu::NeighbourMax{pairs, links, out});
}
