// The GPU's memory, and a check of each access that kernels make while GEOVIS_SHIM_CHECK is set.
#pragma once

#include <cstddef>

namespace shim {

// Null if there is no memory left.
void* allocate(size_t bytes);
void release(void* memory);
// Weights are all that the host copies in, and all that a kernel may read before its turn.
void mark_as_weights(void* memory);

// The scheduler's calls, in the order of their nesting. A round ends at the block's next barrier.
// One grid runs at a time: another waits in `begin_grid`.
void begin_grid(const void* arguments);
void begin_block();
void begin_round();
// The first fault of the grid, or null.
const char* end_grid();

}  // namespace shim
