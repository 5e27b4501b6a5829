// What kernels share: a thread's place, and sums across a warp.
#pragma once

#include "gpu/instructions.cuh"
#include "gpu/queue.h"

namespace geovis::gpu {

constexpr unsigned kAllLanes = 0xffffffff;

__device__ __forceinline__ int lane() { return threadIdx.x % kWarp; }
__device__ __forceinline__ int warp() { return threadIdx.x / kWarp; }

// For a kernel with nothing to fetch ahead.
__device__ __forceinline__ void take_turn() {
  release_next();
  await_previous();
}

// For a kernel with a thread for each value of a matrix. The last block's rows run past its end.
struct Cell {
  int row, column;

  __device__ explicit Cell(int columns) {
    const int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x;
    row = static_cast<int>(index / columns);
    column = static_cast<int>(index % columns);
  }

  static int64_t blocks(int rows, int columns) {
    return divide_up(int64_t{rows} * columns, kThreads);
  }
};

__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
  for (int apart = kWarp / 2; apart; apart /= 2) value += __shfl_xor_sync(kAllLanes, value, apart);
  return value;
}

__device__ __forceinline__ float warp_max(float value) {
#pragma unroll
  for (int apart = kWarp / 2; apart; apart /= 2) {
    value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, apart));
  }
  return value;
}

// 0 past the row's end, so that an unrolled loop can have all its loads in flight.
template <class T>
__device__ __forceinline__ float value_at(const T* row, int column, int columns) {
  return column < columns ? static_cast<float>(row[column]) : 0.f;
}

// Calls visit(column) for this lane's share of a row, and for a few columns past its end.
template <int kAhead, class Visit>
__device__ __forceinline__ void along_row(int columns, Visit visit) {
  for (int first = 0; first < columns; first += kAhead * kWarp) {
#pragma unroll
    for (int ahead = 0; ahead < kAhead; ++ahead) visit(first + ahead * kWarp + lane());
  }
}

// A link from a user's tensor may hold anything, and only a row counts as a neighbour.
__device__ __forceinline__ bool is_row(int32_t link, int rows) { return link >= 0 && link < rows; }

__device__ __forceinline__ float sigmoid(float x) {
  return __fdividef(1, 1 + __expf(fminf(-x, 80)));
}

}  // namespace geovis::gpu
