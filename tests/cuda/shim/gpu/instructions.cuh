// Stands in for csrc/gpu/instructions.cuh, with the registers' layouts from the PTX manual.
#pragma once

#include <cuda_fp16.h>

namespace geovis::gpu {

inline void release_next() {}
inline void await_previous() { shim::wait(); }
inline bool has_tf32() { return !shim::is_turing(); }

// Each of the six registers holds kInRegister values.
template <int kInRegister, class Unpack>
SHIM_UNCHECKED void emulate_mma(float (&sums)[4], uint4 a, uint2 b, Unpack unpack) {
  const unsigned registers[] = {a.x, a.y, a.z, a.w, b.x, b.y};
  shim::Offer mine{};
  for (int v = 0; v < 6 * kInRegister; ++v)
    mine.values[v] = unpack(registers[v / kInRegister], v % kInRegister);
  const shim::Offer* lanes = shim::exchange(mine);

  const int group = threadIdx.x % 32 / 4, in_group = threadIdx.x % 4;
  for (int s = 0; s < 4; ++s) {
    const int lower_half = s / 2, column = 2 * in_group + s % 2;
    for (int k = 0; k < 8 * kInRegister; ++k) {
      const int later = k / (4 * kInRegister), holder = k / kInRegister % 4, part = k % kInRegister;
      sums[s] += lanes[4 * group + holder].values[(2 * later + lower_half) * kInRegister + part] *
                 lanes[4 * column + holder].values[(4 + later) * kInRegister + part];
    }
  }
}

inline void mma_half(float (&sums)[4], uint4 a, uint2 b) {
  emulate_mma<2>(sums, a, b, [](unsigned bits, int part) SHIM_UNCHECKED -> float {
    return shim::same_bits<__half>(static_cast<uint16_t>(bits >> 16 * part));
  });
}

inline void mma_tf32(float (&sums)[4], uint4 a, uint2 b) {
  emulate_mma<1>(sums, a, b, [](unsigned bits, int) SHIM_UNCHECKED {
    return __uint_as_float(bits & 0xffffe000);
  });
}

}  // namespace geovis::gpu
