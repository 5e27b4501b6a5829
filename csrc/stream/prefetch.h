// Asking for memory before it is read. With hundreds of streams, each has left the cache.
#pragma once

#include <cstddef>
#include <vector>

#include "ops/matrix.h"

namespace geovis {

GEOVIS_INLINE void prefetch(const void* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);
}

template <class... Values>
GEOVIS_INLINE void prefetch_all(const std::vector<Values>&... values) {
  (prefetch(values.data(), values.size() * sizeof(Values)), ...);
}

}  // namespace geovis
