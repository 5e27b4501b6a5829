#undef _FORTIFY_SOURCE  // it forbids jumps between stacks

#include "threads.h"

#include <cuda_runtime_api.h>
#include <setjmp.h>
#include <ucontext.h>

#include <deque>
#include <memory>
#include <mutex>

dim3 threadIdx, blockIdx;

namespace shim {
namespace {

constexpr unsigned kWarp = 32;
constexpr size_t kStack = 64 << 10;

enum class Stop { kWarp, kBlock, kEnded };

struct Thread {
  jmp_buf resume;
  Stop stop;
  int exchanges;
  std::unique_ptr<char[]> stack{new char[kStack]};
};

std::deque<Thread> all_threads;
jmp_buf scheduler;
void (*running)(const void*);
const void* running_arguments;
// Two sets, as the first lane makes its next offer before the last has read this one.
Offer offers[2][kWarp];

// swapcontext would make a system call at each switch, so it only starts a thread.
[[gnu::noinline]] void yield(Stop stop) {
  Thread& self = all_threads[threadIdx.x];
  self.stop = stop;
  if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume(unsigned thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(all_threads[thread].resume, 1);
}

[[gnu::noinline]] void start_thread() {
  threadIdx.x = all_threads.size();
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {all_threads.emplace_back().stack.get(), 0, kStack};
  makecontext(
      &context,
      [] {
        for (;; running(running_arguments)) yield(Stop::kEnded);
      },
      0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

// A warp runs alone up to the block's next barrier, so a missing one gives a wrong result.
bool run_warp(unsigned first, bool backwards) {
  for (;;) {
    unsigned meeting = 0;
    for (unsigned i = 0; i < kWarp; ++i) {
      const unsigned thread = first + (backwards ? kWarp - 1 - i : i);
      if (all_threads[thread].stop != Stop::kEnded) resume(thread);
      meeting += all_threads[thread].stop == Stop::kWarp;
    }
    if (meeting < kWarp) return meeting == 0;
  }
}

}  // namespace

const Offer* exchange(const Offer& offer) {
  Offer* const set = offers[all_threads[threadIdx.x].exchanges++ % 2];
  set[threadIdx.x % kWarp] = offer;
  yield(Stop::kWarp);
  return set;
}

bool run_grid(const void* kernel, const void* arguments, unsigned blocks, unsigned threads) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  while (all_threads.size() < threads) start_thread();
  running = reinterpret_cast<decltype(running)>(const_cast<void*>(kernel));
  running_arguments = arguments;
  const auto begin = all_threads.begin(), end = begin + threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    const bool backwards = blockIdx.x % 2;
    std::for_each(begin, end,
                  [](Thread& thread) { thread.stop = Stop::kBlock, thread.exchanges = 0; });
    while (std::any_of(begin, end, [](Thread& thread) { return thread.stop != Stop::kEnded; })) {
      for (unsigned first = 0; first < threads; first += kWarp) {
        if (run_warp(backwards ? threads - kWarp - first : first, backwards)) continue;
        all_threads.clear();
        return false;
      }
    }
  }
  return true;
}

}  // namespace shim

void __syncthreads() { shim::yield(shim::Stop::kBlock); }
