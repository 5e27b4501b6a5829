// Vectors as wide as the instruction set that this file is being compiled for.
#pragma once

#include <cstring>

#include "ops/device.h"
#include "ops/matrix.h"

#ifndef GEOVIS_ISA
#define GEOVIS_ISA kBaseline
#endif

namespace geovis {
namespace {

using ThisCpu = Cpu<Isa::GEOVIS_ISA>;
constexpr int kLanes = Isa::GEOVIS_ISA == Isa::kAvx512 ? 16 : Isa::GEOVIS_ISA == Isa::kAvx2 ? 8 : 4;

using Vector = float __attribute__((vector_size(4 * kLanes)));
using IntVector = int32_t __attribute__((vector_size(4 * kLanes)));

GEOVIS_INLINE int smaller(int a, int b) { return a < b ? a : b; }

template <class T>
GEOVIS_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

GEOVIS_INLINE Vector splat(float value) { return value - Vector{}; }

GEOVIS_INLINE Vector load(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

GEOVIS_INLINE void store(float* to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }

// The next two touch only the `left` values that remain of a row.
GEOVIS_INLINE Vector load(const float* from, int left) {
  if (__builtin_expect(left >= kLanes, 1)) return load(from);
  Vector vector{};
  for (int i = 0; i < kLanes; ++i) vector[i] = i < left ? from[i] : 0;
  return vector;
}

GEOVIS_INLINE void store(float* to, Vector vector, int left) {
  if (__builtin_expect(left >= kLanes, 1)) return store(to, vector);
  for (int i = 0; i < kLanes; ++i) {
    if (i < left) to[i] = vector[i];
  }
}

GEOVIS_INLINE float sum(Vector vector) {
  using Quad = float __attribute__((vector_size(16)));
  Quad quads[kLanes / 4];
  std::memcpy(quads, &vector, sizeof vector);
  for (int q = 1; q < kLanes / 4; ++q) quads[0] += quads[q];
  return (quads[0][0] + quads[0][2]) + (quads[0][1] + quads[0][3]);
}

GEOVIS_INLINE float largest(Vector vector) {
  float peak = vector[0];
  for (int i = 1; i < kLanes; ++i) peak = larger(peak, vector[i]);
  return peak;
}

// Calls visit(i, left) along a row. Only the last call's `left` is unknown to the compiler.
template <class Visit>
GEOVIS_INLINE void each_vector(int count, Visit visit) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, kLanes);
  if (__builtin_expect(i < count, 0)) visit(i, count - i);
}

GEOVIS_INLINE Vector products(const float* a, const float* b, int count) {
  Vector sums{};
  each_vector(count, [&](int i, int left) { sums += load(a + i, left) * load(b + i, left); });
  return sums;
}

GEOVIS_INLINE float dot(const float* a, const float* b, int count) {
  return sum(products(a, b, count));
}

GEOVIS_INLINE void copy(const float* from, float* to, int count) {
  each_vector(count, [&](int i, int left) { store(to + i, load(from + i, left), left); });
}

// 2^n e^r with |r| <= ln(2) / 2, and a Taylor series for e^r. The clamp keeps out denormals.
GEOVIS_INLINE Vector exp(Vector x) {
  constexpr float kRounder = 12582912;  // 1.5 * 2^23: adding it leaves n in the low bits
  x = -larger(-larger(x, splat(-40)), splat(-40));
  const Vector shifted = x * 1.44269504f + kRounder;
  const Vector r = x - (shifted - kRounder) * 0.693147181f;
  Vector series = splat(1.f / 720);
  series = series * r + 1.f / 120;
  series = series * r + 1.f / 24;
  series = series * r + 1.f / 6;
  series = series * r + 0.5f;
  series = series * r + 1;
  series = series * r + 1;
  return series * (Vector)((((IntVector)shifted + 127) & 255) << 23);
}

GEOVIS_INLINE Vector sigmoid(Vector x) { return 1 / (1 + exp(-x)); }
GEOVIS_INLINE Vector tanh(Vector x) { return 2 * sigmoid(2 * x) - 1; }

}  // namespace
}  // namespace geovis
