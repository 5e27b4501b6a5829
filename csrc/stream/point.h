// Places and movements in the picture.
#pragma once

#include "ops/matrix.h"

namespace geovis {

constexpr float kMissing = __builtin_nanf(""), kInfinity = __builtin_inff();

struct Point {
  float x = 0, y = 0;

  GEOVIS_INLINE bool visible() const { return x == x; }
  GEOVIS_INLINE float dot(Point other) const { return x * other.x + y * other.y; }
  GEOVIS_INLINE float squared() const { return dot(*this); }
  GEOVIS_INLINE float length() const { return __builtin_sqrtf(squared()); }

  GEOVIS_INLINE Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  GEOVIS_INLINE Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  GEOVIS_INLINE Point operator*(float factor) const { return {x * factor, y * factor}; }
  GEOVIS_INLINE void operator+=(Point other) { *this = *this + other; }
};

// A view of one entity's points: `width` values of x, then as many of y. NaN is missing.
struct Pose {
  float* x;
  int width;

  GEOVIS_INLINE float* y() const { return x + width; }
  GEOVIS_INLINE Point operator[](int p) const { return {x[p], y()[p]}; }
  GEOVIS_INLINE void set(int p, Point point) const { x[p] = point.x, y()[p] = point.y; }
};

constexpr int kMostLanes = 16;  // floats in the widest vector of any instruction set

GEOVIS_INLINE constexpr int whole_vectors(int count, int lanes = kMostLanes) {
  return (count + lanes - 1) / lanes * lanes;
}

}  // namespace geovis
