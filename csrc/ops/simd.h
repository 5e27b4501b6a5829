// Vectors as wide as the instruction set that this file is being compiled for.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/quad.h"

#ifndef GEOVIS_ISA
#define GEOVIS_ISA kBaseline
#endif

// The preprocessor needs the width too, to choose instructions.
#define GEOVIS_LANES_kBaseline 4
#define GEOVIS_LANES_kAvx2 8
#define GEOVIS_LANES_kAvx512 16
#define GEOVIS_PASTE(a, b) a##b
#define GEOVIS_LANES_OF(isa) GEOVIS_PASTE(GEOVIS_LANES_, isa)
#define GEOVIS_LANES GEOVIS_LANES_OF(GEOVIS_ISA)

// Unrolled, an array of sums can live in registers. Under AddressSanitizer it only slows the build.
#ifdef __SANITIZE_ADDRESS__
#define GEOVIS_UNROLL
#else
#define GEOVIS_UNROLL _Pragma("GCC unroll 16")
#endif

namespace geovis {
namespace {

using ThisCpu = Cpu<Isa::GEOVIS_ISA>;
constexpr int kLanes = GEOVIS_LANES;

constexpr float kRounder = 12582912;  // 1.5 * 2^23: adding it leaves an integer in the low bits

using Vector = float __attribute__((vector_size(4 * kLanes)));
using IntVector = int32_t __attribute__((vector_size(4 * kLanes)));

template <class T>
GEOVIS_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
GEOVIS_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

// Beside a constant, GCC would compare and then blend.
#if GEOVIS_LANES > 4
GEOVIS_INLINE Vector smaller(Vector a, Vector b) {
  asm("vminps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
  return a;
}
GEOVIS_INLINE Vector larger(Vector a, Vector b) {
  asm("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
  return a;
}
#endif

GEOVIS_INLINE Vector splat(float value) { return value - Vector{}; }

GEOVIS_INLINE Vector load(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

GEOVIS_INLINE void store(float* to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }

GEOVIS_INLINE void store_quad(float* to, Quad quad) { std::memcpy(to, &quad, sizeof quad); }

GEOVIS_INLINE void copy(const float* from, float* to, int count) {
  if (count >= kLanes) {
    for (int i = 0; i + kLanes < count; i += kLanes) store(to + i, load(from + i));
    // The last vector overlaps the one before.
    return store(to + count - kLanes, load(from + count - kLanes));
  }
#pragma GCC unroll 4
  for (int piece = kLanes / 2; piece > 0; piece /= 2) {
    if (!(count & piece)) continue;
    std::memcpy(to, from, piece * sizeof(float));
    from += piece, to += piece;
  }
}

// The next two touch only the `left` values that remain of a row.
GEOVIS_INLINE Vector load(const float* from, int left) {
  if (__builtin_expect(left >= kLanes, 1)) return load(from);
#if GEOVIS_LANES == 16
  return __builtin_ia32_loadups512_mask(from, Vector{}, (1 << left) - 1);
#elif GEOVIS_LANES == 8
  return __builtin_ia32_maskloadps256(reinterpret_cast<const Vector*>(from),
                                      IntVector{0, 1, 2, 3, 4, 5, 6, 7} < left);
#else
  return Vector{left > 0 ? from[0] : 0, left > 1 ? from[1] : 0, left > 2 ? from[2] : 0};
#endif
}

GEOVIS_INLINE void store(float* to, Vector vector, int left) {
  if (__builtin_expect(left >= kLanes, 1)) return store(to, vector);
#if GEOVIS_LANES == 16
  __builtin_ia32_storeups512_mask(to, vector, (1 << left) - 1);
#else
  float values[kLanes];
  store(values, vector);
  copy(values, to, left & (kLanes - 1));
#endif
}

template <class Combine>
GEOVIS_INLINE Quad folded(Vector vector, Combine combine) {
#if GEOVIS_LANES == 16
  using Half = float __attribute__((vector_size(32)));
  Half halves[2];
  std::memcpy(halves, &vector, sizeof vector);
  const Half eight = combine(halves[0], halves[1]);
#else
  const Vector eight = vector;
#endif
  Quad quads[sizeof eight / sizeof(Quad)];
  std::memcpy(quads, &eight, sizeof eight);
  return kLanes == 4 ? quads[0] : combine(quads[0], quads[kLanes > 4]);
}

GEOVIS_INLINE float sum(Vector vector) {
  const Quad quad = folded(vector, [](auto a, auto b) { return a + b; });
  return (quad[0] + quad[2]) + (quad[1] + quad[3]);
}

// As `shuffled`, within each quad of the vectors.
template <int kA, int kB, int kC, int kD, int... kLane>
GEOVIS_INLINE Vector shuffled_quads(Vector a, Vector b, std::integer_sequence<int, kLane...>) {
  constexpr int kPicks[] = {kA, kB, kC, kD};
  return shuffled<(kLane / 4 * 4 + kPicks[kLane % 4] % 4 + kPicks[kLane % 4] / 4 * kLanes)...>(a,
                                                                                               b);
}

// Combines the lanes of each of four vectors, for the price of two.
template <class Combine>
GEOVIS_INLINE Quad reduced(const Vector* four, Combine combine) {
  const auto merged = [&](Vector a, Vector b) __attribute__((always_inline)) {
    constexpr std::make_integer_sequence<int, kLanes> kAll;
    return combine(shuffled_quads<0, 2, 4, 6>(a, b, kAll), shuffled_quads<1, 3, 5, 7>(a, b, kAll));
  };
  return folded(merged(merged(four[0], four[1]), merged(four[2], four[3])), combine);
}

GEOVIS_INLINE Quad sums(const Vector* four) {
  return reduced(four, [](auto a, auto b) { return a + b; });
}

GEOVIS_INLINE Vector sqrt(Vector squares) {
  for (int i = 0; i < kLanes; ++i) squares[i] = __builtin_sqrtf(squares[i]);
  return squares;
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

// Calls visit(i, left, vectors) along a row, for several vectors at once where they are whole. A
// loop inside `visit` then has independent sums, and runs fewer times.
template <class Visit>
GEOVIS_INLINE void each_span(int count, Visit visit) {
  int i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes)
    visit(i, kLanes, std::integral_constant<int, 4>{});
  if (i + 3 * kLanes <= count) visit(i, kLanes, std::integral_constant<int, 3>{}), i += 3 * kLanes;
  if (i + 2 * kLanes <= count) visit(i, kLanes, std::integral_constant<int, 2>{}), i += 2 * kLanes;
  for (; i < count; i += kLanes) visit(i, count - i, std::integral_constant<int, 1>{});
}

GEOVIS_INLINE Vector products(const float* a, const float* b, int count) {
  Vector sums{};
  each_vector(count, [&](int i, int left) { sums += load(a + i, left) * load(b + i, left); });
  return sums;
}

GEOVIS_INLINE float dot(const float* a, const float* b, int count) {
  return sum(products(a, b, count));
}

// 2^n e^r with |r| <= ln(2) / 2, and for e^r the polynomial of least relative error, 1e-7. The
// clamp keeps out denormals.
GEOVIS_INLINE Vector exp(Vector x) {
  x = smaller(larger(x, splat(-40)), splat(40));
  const Vector shifted = x * 1.44269504f + kRounder;
  const Vector r = x - (shifted - kRounder) * 0.693147181f, r2 = r * r;
  const Vector high = (0.00829030612f * r + 0.0418979763f) * r2 + (0.166676366f * r + 0.499991492f);
  using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));
  return (Vector)((Bits)(high * r2 + (0.999999707f * r + 1)) + ((Bits)shifted << 23));
}

GEOVIS_INLINE Vector sigmoid(Vector x) { return 1 / (1 + exp(-x)); }
GEOVIS_INLINE Vector tanh(Vector x) { return 2 * sigmoid(2 * x) - 1; }

}  // namespace
}  // namespace geovis
