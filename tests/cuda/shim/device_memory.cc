// Kernels are compiled with -fsanitize=thread, only for its call at each load and store. These
// calls end here and not in ThreadSanitizer, which knows neither blocks nor barriers.
#include "device_memory.h"

#include <cuda_runtime_api.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "threads.h"

// This module's statics, which hold all shared memory.
[[gnu::visibility("hidden")]] extern char __bss_start[], _end[];

namespace shim {
namespace {

struct Access {
  uint64_t round : 48, thread : 16;
};
constexpr unsigned kSeveralThreads = 0xffff;

// Of two bytes, which is the smallest value that kernels have.
struct History {
  Access write, read;
};

struct Region {
  const char* start;
  size_t bytes;
  bool weights = false;
  std::unique_ptr<History[], decltype(&free)> history{
      static_cast<History*>(calloc(bytes / 2 + 1, sizeof(History))), free};

  bool holds(const char* address, size_t size) const {
    return address >= start && address + size <= start + bytes;
  }
};

// Held while a grid runs. Never destroyed, as Python may free memory after the statics.
auto& mutex = *new std::mutex;
auto& regions = *new std::map<const char*, Region, std::greater<>>;
Region shared{__bss_start, static_cast<size_t>(_end - __bss_start)};

bool checking;
const char *arguments, *arguments_end, *fault;
uint64_t round, block_began, grid_began;

const size_t kPage = getpagesize();
size_t whole_pages(size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

// Only a barrier orders two threads, and only within a block. A shuffle does not.
bool is_unordered(Access other, uint64_t since) {
  return other.round >= since &&
         (other.round < block_began || (other.round == round && other.thread != threadIdx.x));
}

const char* check(const char* address, size_t size, bool writes) {
  Region* region = &shared;
  if (!shared.holds(address, size)) {
    const auto found = regions.lower_bound(address);
    if (found == regions.end() || !found->second.holds(address, size))
      return "an access outside the GPU's memory";
    region = &found->second;
    if (region->weights) return writes ? "a write to weights" : nullptr;
    if (!has_waited()) return "an access before await_previous";
  }
  const Access now{round, threadIdx.x};
  const uint64_t since = region == &shared ? block_began : grid_began;
  for (size_t offset = 0; offset < size; offset += sizeof(float)) {
    auto& [write, read] = region->history[(address - region->start + offset) / 2];
    if (is_unordered(write, since) || (writes && is_unordered(read, since))) return "a data race";
    if (writes) {
      write = now;
    } else if (region == &shared && write.round < block_began) {
      return "a read of shared memory that the block has not written";
    } else if (!is_unordered(read, since)) {
      read = now;
    } else {
      read.thread = kSeveralThreads;
    }
  }
  return nullptr;
}

void accessed(const void* at, size_t size, bool writes) {
  const char* address = static_cast<const char*>(at);
  // Host code in the kernels' files calls this too.
  if (!is_on_a_stack(__builtin_frame_address(0)) || !checking || is_on_a_stack(address)) return;
  if (fault || (address >= arguments && address < arguments_end)) return;
  fault = check(address, size, writes);
}

}  // namespace

// Filled with NaN, and followed by a page that nothing may touch.
void* allocate(size_t bytes) {
  const size_t usable = whole_pages(bytes);
  char* start = static_cast<char*>(
      mmap(nullptr, usable + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (start == MAP_FAILED) return nullptr;
  std::memset(start, 0xff, usable);
  mprotect(start + usable, kPage, PROT_NONE);
  start += (usable - bytes) / 256 * 256;
  const std::lock_guard lock(mutex);
  regions.emplace(start, Region{start, bytes});
  return start;
}

void release(void* memory) {
  const std::lock_guard lock(mutex);
  const size_t bytes = regions.extract(static_cast<char*>(memory)).mapped().bytes;
  munmap(static_cast<char*>(memory) - reinterpret_cast<uintptr_t>(memory) % kPage,
         whole_pages(bytes) + kPage);
}

void mark_as_weights(void* memory) {
  const std::lock_guard lock(mutex);
  regions.at(static_cast<char*>(memory)).weights = true;
}

void begin_grid(const void* kernel_arguments) {
  mutex.lock();
  checking = std::getenv("GEOVIS_SHIM_CHECK");
  arguments = static_cast<const char*>(kernel_arguments);
  arguments_end = arguments + malloc_usable_size(const_cast<char*>(arguments));
  fault = nullptr;
  grid_began = round + 1;
}
void begin_block() { block_began = round + 1; }
void begin_round() { ++round; }
const char* end_grid() {
  const std::lock_guard lock(mutex, std::adopt_lock);
  return fault;
}

}  // namespace shim

#define HOOKS(size)                                                     \
  void __tsan_read##size(void* at) { shim::accessed(at, size, false); } \
  void __tsan_write##size(void* at) { shim::accessed(at, size, true); }

extern "C" {
HOOKS(1);
HOOKS(2);
HOOKS(4);
HOOKS(8);
HOOKS(16);
void __tsan_read_range(void* at, size_t size) { shim::accessed(at, size, false); }
void __tsan_write_range(void* at, size_t size) { shim::accessed(at, size, true); }
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
