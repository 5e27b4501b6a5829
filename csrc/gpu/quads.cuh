// Four neighbouring values of a row as floats, whatever the row's type.
#pragma once

#include <initializer_list>

#include "gpu/threads.cuh"

namespace geovis::gpu {

// With kAligned a quad is one access, and so lies wholly inside its row or outside it.
template <class T, bool kAligned>
struct Quads {
  struct alignas(4 * sizeof(T)) Stored {
    T x, y, z, w;
  };

  // Zeros from `columns` on.
  __device__ static float4 load(const T* row, int first, int columns) {
    if constexpr (kAligned) {
      if (first >= columns) return {};
      const Stored quad = *reinterpret_cast<const Stored*>(row + first);
      return {float(quad.x), float(quad.y), float(quad.z), float(quad.w)};
    } else {
      return {value_at(row, first, columns), value_at(row, first + 1, columns),
              value_at(row, first + 2, columns), value_at(row, first + 3, columns)};
    }
  }

  __device__ static void store(T* row, int first, int columns, float4 quad) {
    if constexpr (kAligned) {
      if (first >= columns) return;
      *reinterpret_cast<Stored*>(row + first) = {T(quad.x), T(quad.y), T(quad.z), T(quad.w)};
    } else {
      const float values[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
      for (int v = 0; v < 4; ++v) {
        if (first + v < columns) row[first + v] = T(values[v]);
      }
    }
  }
};

// Whether rows at these addresses, with these widths and strides, can be taken as aligned quads.
template <class T>
bool in_quads(std::initializer_list<const T*> rows, std::initializer_list<int> lengths) {
  uintptr_t bits = 0;
  for (const T* row : rows) bits |= reinterpret_cast<uintptr_t>(row);
  for (int length : lengths) bits |= length * sizeof(T);
  return bits % (4 * sizeof(T)) == 0;
}

}  // namespace geovis::gpu
