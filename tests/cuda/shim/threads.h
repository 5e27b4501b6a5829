// Runs a kernel's grid on the calling thread, with a coroutine for each CUDA thread.
#pragma once

namespace shim {

// False if a warp's lanes did not meet at the same barriers.
bool run_grid(const void* kernel, const void* arguments, unsigned blocks, unsigned threads);

}  // namespace shim
