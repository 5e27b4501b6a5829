// A place or a movement in the picture.
#pragma once

#include <cmath>
#include <limits>

namespace geovis {

struct Point {
  float x = 0, y = 0;

  static constexpr Point missing() {
    return {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::quiet_NaN()};
  }
  bool visible() const { return !std::isnan(x); }
  float squared() const { return x * x + y * y; }
  float length() const { return std::sqrt(squared()); }

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(float factor) const { return {x * factor, y * factor}; }
  void operator+=(Point other) { *this = *this + other; }
};

}  // namespace geovis
