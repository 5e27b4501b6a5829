// The vector that every CPU has, whatever its instruction set.
#pragma once

namespace geovis {

using Quad = float __attribute__((vector_size(16)));

}  // namespace geovis
