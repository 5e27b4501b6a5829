// Half precision as the compiler has it.
#pragma once

#include <cuda_runtime_api.h>

using __half = _Float16;

inline __half __float2half(float value) { return static_cast<__half>(value); }
inline uint16_t __half_as_ushort(__half value) { return shim::same_bits<uint16_t>(value); }
