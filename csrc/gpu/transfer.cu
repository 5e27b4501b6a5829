#include "gpu/threads.cuh"
#include "gpu/transfer.h"

namespace geovis::gpu {
namespace {

// The first blocks take a track each, and the rest share the copy.
template <bool kUp>
__global__ void __launch_bounds__(kThreads) transfer_kernel(const Transfer __grid_constant__ t) {
  take_turn();
  const int block = blockIdx.x;
  if (block >= t.state.rows) {
    const int64_t quad = int64_t{block - t.state.rows} * kThreads + threadIdx.x;
    if (4 * quad < t.count) {
      reinterpret_cast<uint4*>(t.to)[quad] = reinterpret_cast<const uint4*>(t.from)[quad];
    }
    return;
  }
  // One read, as each may cross the bus.
  __shared__ StateRoute route;
  if (threadIdx.x == 0) route = t.routes[block];
  __syncthreads();
  const float* from = kUp ? route.from : t.state.row(block);
  float* to = kUp ? t.state.row(block) : route.to;
  for (int first = threadIdx.x; to && first < t.state.columns; first += 4 * kThreads) {
    float values[4];
#pragma unroll
    for (int v = 0; v < 4; ++v) {
      values[v] = value_at(from, first + v * kThreads, from ? t.state.columns : 0);
    }
#pragma unroll
    for (int v = 0; v < 4; ++v) {
      if (first + v * kThreads < t.state.columns) to[first + v * kThreads] = values[v];
    }
  }
}

int64_t blocks_of(const Transfer& t) { return t.state.rows + divide_up(t.count, 4 * kThreads); }

}  // namespace

void upload(Queue& queue, const Transfer& transfer) {
  queue.add(transfer_kernel<true>, blocks_of(transfer), transfer);
}

void download(Queue& queue, const Transfer& transfer) {
  queue.add(transfer_kernel<false>, blocks_of(transfer), transfer);
}

const void* any_kernel() { return reinterpret_cast<const void*>(transfer_kernel<true>); }

}  // namespace geovis::gpu
