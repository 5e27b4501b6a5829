// The tags by which a model picks its kernels.
#pragma once

namespace geovis {

// The baseline is SSE2 on x86-64 and NEON on aarch64.
enum class Isa { kBaseline, kAvx2, kAvx512 };

// The assemblers that come with older compilers do not know AVX-VNNI.
#if defined(__x86_64__) && (__GNUC__ >= 11 || __clang_major__ >= 12)
#define GEOVIS_AVX_VNNI 1
#else
#define GEOVIS_AVX_VNNI 0
#endif

class Scratch;

template <Isa>
struct Cpu {
  Scratch& scratch;
};

namespace gpu {
class Queue;
}

// Its operations take device memory, and add kernels to the queue.
struct Cuda {
  gpu::Queue& queue;
  bool half = false;  // of the dense layers' weights and inputs
};

}  // namespace geovis
