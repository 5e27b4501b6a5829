// Rows of floats as integers, each with a scale of its own, so that nothing needs calibrating.
#pragma once

#include "ops/linear.h"
#include "ops/simd_integer.h"

namespace geovis {
namespace {

// So many rows are measured and then rounded, while they are in the first-level cache. In one
// pass, each row would wait for its own division.
constexpr int kRoundedTogether = 48;

// A value is (integer + shift) * unit.
struct Scales {
  float* units;
  int32_t* shifts;  // of kW8A8
};

// 16 bits: a row's length becomes kInputLength.
GEOVIS_INLINE Quad squared_lengths(const float* const* rows, int width) {
  Vector squares[4]{};
  each_vector(width, [&](int i, int left) {
    for (int r = 0; r < 4; ++r) squares[r] += load(rows[r] + i, left) * load(rows[r] + i, left);
  });
  return sums(squares);
}

// 8 bits: a row's range, with 0 in it, becomes 254 steps. One is spare, so that 0 can be exact.
GEOVIS_INLINE void find_ranges(const float* const* rows, int width, float* lowest, float* highest) {
  Vector highs[4]{}, lows[4]{};
  each_vector(width, [&](int i, int left) {
    for (int r = 0; r < 4; ++r) {
      const Vector values = load(rows[r] + i, left);
      highs[r] = larger(highs[r], values), lows[r] = smaller(lows[r], values);
    }
  });
  store_quad(lowest, reduced(lows, [](auto a, auto b) { return smaller(a, b); }));
  store_quad(highest, reduced(highs, [](auto a, auto b) { return larger(a, b); }));
}

// Rounds `count` rows from `first_row` on, up to kRoundedTogether, into the words of `out`. It has
// room for whole fours of rows and for whole vectors in each, and `scales` for whole vectors.
template <Precision precision>
GEOVIS_INLINE void round_rows(PickedRows in, int first_row, int count, int width, Matrix out,
                              Scales scales) {
  const float* rows[kRoundedTogether + 3];
  for (int r = 0; r < count; ++r) rows[r] = in.row(first_row + r);
  for (int r = 0; r < 3; ++r) rows[count + r] = rows[0];

  constexpr bool kBytes = has_byte_inputs(precision);
  constexpr float kLeastUnit = 1e-17f;  // keeps out denormals, and the division by zero
  alignas(Vector) float sizes[kRoundedTogether]{}, lowest[kRoundedTogether]{};
  for (int first = 0; first < count; first += 4) {
    if (kBytes) find_ranges(rows + first, width, lowest + first, sizes + first);
    if (!kBytes) store_quad(sizes + first, squared_lengths(rows + first, width));
  }
  alignas(Vector) float gains[kRoundedTogether], offsets[kRoundedTogether];
  for (int first = 0; first < count; first += kLanes) {
    const Vector size = load(sizes + first), low = load(lowest + first);
    const Vector unit = larger(
        kBytes ? (size - low) * (1.f / 254) : sqrt(size) * (1 / kInputLength), splat(kLeastUnit));
    const Vector gain = 1 / unit, offset = (kRounder + kLeastByte) - low * gain;
    // From the byte that 0 becomes, so that even a row of NaN cannot make a sum overflow.
    const IntVector shift = -kLeastByte - (((IntVector)offset & 0xff) ^ -kLeastByte);
    store(scales.units + first, unit), store(gains + first, gain), store(offsets + first, offset);
    std::memcpy(scales.shifts + first, &shift, sizeof shift);
  }

  for (int first = 0; first < count; first += 4) {
    const float* from[4];
    float* to[4];
    Vector gain[4], offset[4];
    for (int r = 0; r < 4; ++r) {
      from[r] = rows[first + r], to[r] = out.row(first + r);
      gain[r] = splat(gains[first + r]), offset[r] = splat(offsets[first + r]);
    }
    if constexpr (precision == Precision::kW8A8) {
      each_vector(width, [&](int i, int left) {
        for (int r = 0; r < 4; ++r) {
          store_low_bytes(reinterpret_cast<char*>(to[r]) + i,
                          (IntVector)(load(from[r] + i, left) * gain[r] + offset[r]));
        }
      });
    } else {
      const auto round = [&](int i, int left) __attribute__((always_inline)) {
        for (int r = 0; r < 4; ++r) {
          const Vector next = left > kLanes ? load(from[r] + i + kLanes, left - kLanes) : Vector{};
          store(to[r] + i / 2,
                (Vector)round_to_pairs(load(from[r] + i, left) * gain[r], next * gain[r]));
        }
      };
      int i = 0;
      for (; i + 2 * kLanes <= width; i += 2 * kLanes) round(i, 2 * kLanes);
      if (i < width) round(i, width - i);
    }
  }
}

}  // namespace
}  // namespace geovis
