// Views that operations work on. They own nothing.
#pragma once

#include <cstddef>
#include <cstdint>

// Kernels are compiled for several instruction sets. A function that they share must never be
// emitted, or the linker could hand one set's copy to a CPU that lacks it.
#ifdef __CUDACC__
#define GEOVIS_INLINE __host__ __device__ __forceinline__
#else
#define GEOVIS_INLINE [[gnu::always_inline]] inline
#endif

namespace geovis {

constexpr int kKeypointFeatures = 10;
constexpr int kPairFeatures = 40;
constexpr int kMostNeighbours = 32;  // of one kind

struct Matrix {
  float* data;
  int rows, columns, stride;

  GEOVIS_INLINE float* row(int r) const { return data + static_cast<ptrdiff_t>(r) * stride; }
  GEOVIS_INLINE Matrix slice_rows(int first, int count) const {
    return {row(first), count, columns, stride};
  }
  GEOVIS_INLINE Matrix slice_columns(int first, int count) const {
    return {data + first, rows, count, stride};
  }
  // For a matrix whose rows are contiguous.
  GEOVIS_INLINE Matrix reshaped(int new_rows, int new_columns) const {
    return {data, new_rows, new_columns, new_columns};
  }
};

// Each row's neighbours: `near_people` slots, then the objects'. -1 is an empty slot.
struct Links {
  const int32_t* data;
  int near_people, slots;

  GEOVIS_INLINE const int32_t* row(int r) const { return data + static_cast<ptrdiff_t>(r) * slots; }
  GEOVIS_INLINE int first_slot(int kind) const { return kind == 0 ? 0 : near_people; }
  GEOVIS_INLINE int end_slot(int kind) const { return kind == 0 ? near_people : slots; }
};

// (steps, count): each track's rows in order of time, then -1.
struct TrackRows {
  int steps, count;
  const int32_t* data;
};

}  // namespace geovis
