// Cuts, turns, scales and converts a decoded picture in one pass over the pixels that it needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace geovis {

template <class Value>
struct Plane {
  Value* data;
  int width, height;
  std::ptrdiff_t row, column;  // strides

  Value& at(int x, int y) const { return data[y * row + x * column]; }
};

// Later planes may be smaller than the first, as chroma is. Pixel i covers i to i + 1.
using SourcePlanes = std::array<Plane<const std::uint8_t>, 3>;
using TargetPlanes = std::array<Plane<std::uint8_t>, 3>;
// Takes the target's x, y, 1 to the first source plane's x, y.
using Affine = std::array<std::array<float, 3>, 2>;
// Takes the source's three values and 1 to the target's.
using ColourMatrix = std::array<std::array<float, 4>, 3>;

// What lies outside the source is `fill`.
void sample_picture(const SourcePlanes& source, const Affine& affine, const ColourMatrix& colours,
                    std::uint8_t fill, const TargetPlanes& target);

}  // namespace geovis
