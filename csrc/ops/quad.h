// The vector that every CPU has, whatever its instruction set.
#pragma once

#include <cstdint>

#include "ops/matrix.h"

namespace geovis {

using Quad = float __attribute__((vector_size(16)));

// Lanes 0 to 3 are `a`'s, and 4 to 7 `b`'s. A list of elements would be moved one by one.
template <int... kPicks>
GEOVIS_INLINE Quad shuffled(Quad a, Quad b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kPicks...);
#else
  using Picks = int32_t __attribute__((vector_size(16)));
  return __builtin_shuffle(a, b, Picks{kPicks...});
#endif
}

}  // namespace geovis
