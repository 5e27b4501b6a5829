// Moving values between records and the lanes of vectors. Only for files named *_cpu.cc.
#pragma once

#include <utility>

#include "ops/simd.h"
#include "stream/point.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace geovis {
namespace {

template <int... kLane>
GEOVIS_INLINE IntVector counted(std::integer_sequence<int, kLane...>) {
  return IntVector{kLane...};
}
using EachLane = std::make_integer_sequence<int, kLanes>;

GEOVIS_INLINE IntVector lane_numbers() { return counted(EachLane{}); }

template <class Floats>
GEOVIS_INLINE Floats magnitude(Floats values) {
  return (Floats)((decltype(values < 0))values & 0x7fffffff);
}

// A bit for each lane in which a comparison held.
GEOVIS_INLINE unsigned lane_bits(IntVector truths) {
#if GEOVIS_LANES == 16
  return _mm512_test_epi32_mask((__m512i)truths, (__m512i)truths);
#elif GEOVIS_LANES == 8
  return _mm256_movemask_ps((__m256)truths);
#elif defined(__x86_64__)
  return _mm_movemask_ps((__m128)truths);
#else
  return (truths[0] & 1) | (truths[1] & 2) | (truths[2] & 4) | (truths[3] & 8);
#endif
}

struct FourVectors {
  Vector a, b, c, d;
};

// Transposes each 4 x 4 block.
GEOVIS_INLINE FourVectors transposed(FourVectors in) {
  const EachLane all;
  const Vector ab = shuffled_quads<0, 4, 1, 5>(in.a, in.b, all);
  const Vector ab_high = shuffled_quads<2, 6, 3, 7>(in.a, in.b, all);
  const Vector cd = shuffled_quads<0, 4, 1, 5>(in.c, in.d, all);
  const Vector cd_high = shuffled_quads<2, 6, 3, 7>(in.c, in.d, all);
  return {shuffled_quads<0, 1, 4, 5>(ab, cd, all), shuffled_quads<2, 3, 6, 7>(ab, cd, all),
          shuffled_quads<0, 1, 4, 5>(ab_high, cd_high, all),
          shuffled_quads<2, 3, 6, 7>(ab_high, cd_high, all)};
}

// The four values of quad_of(lane), as a vector each.
template <class QuadOf>
GEOVIS_INLINE FourVectors gathered(QuadOf quad_of) {
  const auto joined = [&](int lane) __attribute__((always_inline)) -> Vector {
#if GEOVIS_LANES == 16
    __m512 all = _mm512_castps128_ps512(quad_of(lane));
    all = _mm512_insertf32x4(all, quad_of(lane + 4), 1);
    all = _mm512_insertf32x4(all, quad_of(lane + 8), 2);
    return _mm512_insertf32x4(all, quad_of(lane + 12), 3);
#elif GEOVIS_LANES == 8
    return _mm256_insertf128_ps(_mm256_castps128_ps256(quad_of(lane)), quad_of(lane + 4), 1);
#else
    return quad_of(lane);
#endif
  };
  return transposed({joined(0), joined(1), joined(2), joined(3)});
}

// Writes each lane's four values to place_of(lane), for `count` lanes rounded up to whole quads.
template <class PlaceOf>
GEOVIS_INLINE void scatter(FourVectors values, int count, PlaceOf place_of) {
  const FourVectors rows = transposed(values);
  const auto put = [&](Vector row, int q, int lane) __attribute__((always_inline)) {
    const Quad quad{row[q], row[q + 1], row[q + 2], row[q + 3]};
    std::memcpy(place_of(q + lane), &quad, sizeof quad);
  };
#pragma GCC unroll 4
  for (int q = 0; q < kLanes; q += 4) {
    if (q >= count) break;
    put(rows.a, q, 0), put(rows.b, q, 1), put(rows.c, q, 2), put(rows.d, q, 3);
  }
}

// A point in each lane.
struct Points {
  Vector x, y;

  GEOVIS_INLINE Points operator+(Points other) const { return {x + other.x, y + other.y}; }
  GEOVIS_INLINE Points operator-(Points other) const { return {x - other.x, y - other.y}; }
  GEOVIS_INLINE Points operator*(Vector factor) const { return {x * factor, y * factor}; }
  GEOVIS_INLINE Points operator*(float factor) const { return {x * factor, y * factor}; }
  GEOVIS_INLINE Vector dot(Points other) const { return x * other.x + y * other.y; }
  GEOVIS_INLINE Vector squared() const { return dot(*this); }
  GEOVIS_INLINE Vector length() const { return sqrt(squared()); }
};

GEOVIS_INLINE Points splat(Point point) { return {splat(point.x), splat(point.y)}; }
GEOVIS_INLINE Points load(Pose pose, int first) {
  return {load(pose.x + first), load(pose.y() + first)};
}
GEOVIS_INLINE void store(Pose pose, int first, Points points) {
  store(pose.x + first, points.x), store(pose.y() + first, points.y);
}
GEOVIS_INLINE Points either(IntVector first, Points a, Points b) {
  return {first ? a.x : b.x, first ? a.y : b.y};
}

// How far `point` lies outside a box, along each axis.
GEOVIS_INLINE Points outside(Points point, Points low, Points high) {
  return {larger(larger(low.x - point.x, point.x - high.x), Vector{}),
          larger(larger(low.y - point.y, point.y - high.y), Vector{})};
}

}  // namespace
}  // namespace geovis
