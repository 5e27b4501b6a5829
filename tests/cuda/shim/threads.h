// Runs a kernel's grid on the calling thread, with a coroutine for each CUDA thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim {

constexpr size_t kStack = 64 << 10, kMostThreads = 1024;

extern char* const stacks;

inline bool is_on_a_stack(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(stacks) <
         kMostThreads * kStack;
}

// Whether the running thread has called await_previous.
bool has_waited();

// Returns what went wrong, or null.
const char* run_grid(const void* kernel, const void* arguments, unsigned blocks, unsigned threads);

}  // namespace shim
