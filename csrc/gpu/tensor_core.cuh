// One warp's product of 16 outputs, 8 rows and 16 inputs, in either precision.
//
// Lane 4g + t holds inputs 4t to 4t + 3 of row g, and their weights for outputs g and g + 8.
// It gets the sums of those two outputs for rows 2t and 2t + 1.
#pragma once

#include "gpu/threads.cuh"

namespace geovis::gpu {

struct HalfProduct {
  static constexpr int kWeightLoads = 1;

  // An input past the range of half precision must not become infinite, and then NaN in a state.
  __device__ static unsigned pack(float low, float high) {
    const auto bits = [](float value) -> unsigned {
      return __half_as_ushort(__float2half(fminf(fmaxf(value, -65504), 65504)));
    };
    return bits(low) | bits(high) << 16;
  }

  __device__ static void add(float (&sums)[4], const uint4 (&weights)[1], float4 in) {
    mma_half(sums, weights[0], {pack(in.x, in.y), pack(in.z, in.w)});
  }
};

struct FloatProduct {
  static constexpr int kWeightLoads = 2;

  __device__ static void add(float (&sums)[4], const uint4 (&weights)[2], float4 in) {
    // Tensor cores round their sums down, so they get only short ones.
    float part[4] = {};
    add_eight(part, weights[0], {__float_as_uint(in.x), __float_as_uint(in.y)});
    add_eight(part, weights[1], {__float_as_uint(in.z), __float_as_uint(in.w)});
#pragma unroll
    for (int s = 0; s < 4; ++s) sums[s] += part[s];
  }

  __device__ static unsigned high(unsigned bits) { return (bits + 0x1000) & 0xffffe000; }
  __device__ static unsigned low(unsigned bits) {
    return __float_as_uint(__uint_as_float(bits) - __uint_as_float(high(bits)));
  }

  // Each float is two TF32 values. Three of their four products give float32's accuracy.
  __device__ static void add_eight(float (&sums)[4], uint4 a, uint2 b) {
    if (!has_tf32()) return add_eight_by_shuffles(sums, a, b);
    const uint4 high_a{high(a.x), high(a.y), high(a.z), high(a.w)};
    const uint2 high_b{high(b.x), high(b.y)};
    mma_tf32(sums, {low(a.x), low(a.y), low(a.z), low(a.w)}, high_b);
    mma_tf32(sums, high_a, {low(b.x), low(b.y)});
    mma_tf32(sums, high_a, high_b);
  }

  // Turing has no TF32.
  __device__ static void add_eight_by_shuffles(float (&sums)[4], uint4 a, uint2 b) {
    const auto from = [](int g, int t, unsigned bits) {
      return __shfl_sync(kAllLanes, __uint_as_float(bits), 4 * g + t);
    };
    const int g = lane() / 4, first_row = lane() % 4 * 2;
#pragma unroll 1
    for (int t = 0; t < 4; ++t) {
      const float4 weights{from(g, t, a.x), from(g, t, a.y), from(g, t, a.z), from(g, t, a.w)};
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        const float first = from(first_row + r, t, b.x), second = from(first_row + r, t, b.y);
        sums[r] += weights.x * first + weights.z * second;
        sums[2 + r] += weights.y * first + weights.w * second;
      }
    }
  }
};

}  // namespace geovis::gpu
