// A kernel for each fault that the shim must find, and one without any.
#include <memory>

#include "gpu/threads.cuh"
#include "threads.h"

namespace geovis::gpu {
namespace {

enum Fault { kNone, kEarly, kNoBarrier, kTwoBlocks, kStale, kNoWait, kApart };

struct Faulty {
  int fault;
  float* values;
};

// Swaps neighbouring values through shared memory. Block 0 runs last.
__global__ void faulty_kernel(const Faulty __grid_constant__ op) {
  __shared__ float kept[kThreads];
  const int own = threadIdx.x + (op.fault == kTwoBlocks ? 0 : blockIdx.x * kThreads);
  if (op.fault == kNoWait) return;
  if (op.fault != kEarly) take_turn();
  if (op.fault != kStale || blockIdx.x) kept[threadIdx.x] = op.values[own];
  if (op.fault == kApart && lane()) warp_sum(0);
  op.fault == kNoBarrier ? void(warp_sum(0)) : __syncthreads();
  op.values[own] = kept[threadIdx.x ^ 1];
}

}  // namespace

// `values` are two blocks' worth. Returns the error's text, or null.
extern "C" [[gnu::visibility("default")]] const char* run_faulty_kernel(int fault, float* values) {
  const auto op = std::make_unique<Faulty>(Faulty{fault, values});
  return shim::run_grid(reinterpret_cast<void*>(faulty_kernel), op.get(), 2, kThreads);
}

}  // namespace geovis::gpu
