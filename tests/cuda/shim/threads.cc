#undef _FORTIFY_SOURCE  // it forbids jumps between stacks

#include "threads.h"

#include <cuda_runtime_api.h>
#include <setjmp.h>
#include <ucontext.h>

#include <deque>

#include "device_memory.h"

namespace shim {

char* const stacks = new char[kMostThreads * kStack];

namespace {

constexpr unsigned kWarp = 32;

enum class Stop { kWarp, kBlock, kEnded };

struct Thread {
  jmp_buf resume;
  Stop stop;
  int exchanges;
  bool waited;
};

std::deque<Thread> all_threads;
unsigned thread_now, block_now;
jmp_buf scheduler;
void (*running)(const void*);
const void* running_arguments;
// Two sets, as the first lane makes its next offer before the last has read this one.
Offer offers[2][kWarp];

// swapcontext would make a system call at each switch, so it only starts a thread.
[[gnu::noinline]] void yield(Stop stop) {
  Thread& self = all_threads[thread_now];
  self.stop = stop;
  if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume(unsigned thread) {
  thread_now = thread;
  if (!_setjmp(scheduler)) _longjmp(all_threads[thread].resume, 1);
}

[[gnu::noinline]] void start_thread() {
  thread_now = all_threads.size();
  all_threads.emplace_back();
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks + thread_now * kStack, 0, kStack};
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

const char* run_block(unsigned threads, bool backwards) {
  const auto begin = all_threads.begin(), end = begin + threads;
  for (auto thread = begin; thread != end; ++thread) {
    thread->stop = Stop::kBlock, thread->exchanges = 0, thread->waited = false;
  }
  begin_block();
  while (std::any_of(begin, end, [](Thread& thread) { return thread.stop != Stop::kEnded; })) {
    begin_round();
    for (unsigned first = 0; first < threads; first += kWarp) {
      if (run_warp(backwards ? threads - kWarp - first : first, backwards)) continue;
      all_threads.clear();
      return "a shuffle that not all lanes reach";
    }
  }
  // Or the next kernel, which waits only for this one, could overtake the one before.
  const bool waited = std::any_of(begin, end, [](Thread& thread) { return thread.waited; });
  return waited ? nullptr : "a block that ends without await_previous";
}

}  // namespace

dim3 thread_index() { return thread_now; }
dim3 block_index() { return block_now; }
void wait() { all_threads[thread_now].waited = true; }
bool has_waited() { return all_threads[thread_now].waited; }

const Offer* exchange(const Offer& offer) {
  Offer* const set = offers[all_threads[thread_now].exchanges++ % 2];
  set[thread_now % kWarp] = offer;
  yield(Stop::kWarp);
  return set;
}

const char* run_grid(const void* kernel, const void* arguments, unsigned blocks, unsigned threads) {
  begin_grid(arguments);
  while (all_threads.size() < threads) start_thread();
  running = reinterpret_cast<decltype(running)>(const_cast<void*>(kernel));
  running_arguments = arguments;
  const char* fault = nullptr;
  for (block_now = blocks; !fault && block_now-- > 0;) fault = run_block(threads, block_now % 2);
  const char* of_memory = end_grid();
  return of_memory ? of_memory : fault;
}

}  // namespace shim

void __syncthreads() { shim::yield(shim::Stop::kBlock); }
