// The tags by which a model picks its kernels.
#pragma once

namespace geovis {

// The baseline is SSE2 on x86-64 and NEON on aarch64.
enum class Isa { kBaseline, kAvx2, kAvx512 };

template <Isa>
struct Cpu {};

}  // namespace geovis
