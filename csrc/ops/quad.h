// The vector that every CPU has, whatever its instruction set.
#pragma once

#include <cstdint>

#include "ops/matrix.h"

namespace geovis {

using Quad = float __attribute__((vector_size(16)));

// `a`'s lanes count first, and then `b`'s. A list of elements would be moved one by one.
template <int... kPicks, class Floats>
GEOVIS_INLINE Floats shuffled(Floats a, Floats b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kPicks...);
#else
  using Picks = decltype(a < b);
  return __builtin_shuffle(a, b, Picks{kPicks...});
#endif
}

}  // namespace geovis
