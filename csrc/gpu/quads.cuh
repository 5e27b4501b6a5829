// Four neighbouring floats of a row. Both loads give zeros from `columns` on.
#pragma once

#include "gpu/threads.cuh"

namespace geovis::gpu {

// One access, so the quad lies wholly inside its row or outside it.
__device__ __forceinline__ float4 load_aligned_quad(const float* row, int first, int columns) {
  return first < columns ? *reinterpret_cast<const float4*>(row + first) : float4{};
}

__device__ __forceinline__ float4 load_quad(const float* row, int first, int columns) {
  return {value_at(row, first, columns), value_at(row, first + 1, columns),
          value_at(row, first + 2, columns), value_at(row, first + 3, columns)};
}

__device__ __forceinline__ void store_quad(float* row, int first, int columns, float4 quad) {
  const float values[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
  for (int v = 0; v < 4; ++v) {
    if (first + v < columns) row[first + v] = values[v];
  }
}

}  // namespace geovis::gpu
