// Steps on narrow numbers that the compiler's vector types cannot express well.
// A lane of an IntVector holds two 16-bit integers, a pair, or four bytes.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "ops/simd.h"

namespace geovis {
namespace {

// add_pair_products: sums + a.low * b.low + a.high * b.high, in each lane. On x86 it is assembly,
// because with the intrinsics GCC keeps two copies of each sum, and runs out of registers.
// round_to_pairs: the values of `first` and then of `second`, which must fit 16 bits.
// load_int8_pairs and load_bfloat16 widen 2 * kLanes bytes.
// add_byte_products: the same for four bytes of inputs, from kLeastByte up, and four signed ones of
// weights. Only some CPUs of an instruction set have it, which models/native.cc checks.
// store_low_bytes: the lowest byte of each lane.

#ifdef __x86_64__
constexpr bool kMayMultiplyBytes = kLanes == 16 || (kLanes == 8 && GEOVIS_AVX_VNNI);
constexpr int kLeastByte = 0;
#else
constexpr bool kMayMultiplyBytes = true;
constexpr int kLeastByte = -128;
#endif

#if GEOVIS_LANES == 16  // with BW and VNNI, which models/native.cc checks

GEOVIS_INLINE IntVector add_pair_products(IntVector sums, IntVector a, IntVector b) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}
GEOVIS_INLINE IntVector add_byte_products(IntVector sums, IntVector inputs, IntVector weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
  return sums;
}
// The masked forms spare GCC 12's false warning about the plain ones.
GEOVIS_INLINE IntVector round_to_pairs(Vector first, Vector second) {
  __m512i mixed = _mm512_maskz_cvtps_epi32(-1, first);
  asm("vpackssdw %1, %0, %0" : "+v"(mixed) : "v"(_mm512_maskz_cvtps_epi32(-1, second)));
  return (IntVector)_mm512_maskz_permutexvar_epi64(-1, __m512i{0, 2, 4, 6, 1, 3, 5, 7}, mixed);
}
GEOVIS_INLINE void store_low_bytes(char* to, IntVector values) {
  _mm_storeu_si128((__m128i*)to, _mm512_maskz_cvtepi32_epi8(-1, (__m512i)values));
}
GEOVIS_INLINE IntVector load_int8_pairs(const void* from) {
  IntVector pairs;
  asm("vpmovsxbw %1, %0" : "=v"(pairs) : "vm"(_mm256_loadu_si256((const __m256i*)from)));
  return pairs;
}
GEOVIS_INLINE Vector load_bfloat16(const void* from) {
  const __m256i halves = _mm256_loadu_si256((const __m256i*)from);
  return (Vector)_mm512_maskz_slli_epi32(-1, _mm512_maskz_cvtepu16_epi32(-1, halves), 16);
}

#elif GEOVIS_LANES == 8

GEOVIS_INLINE IntVector add_pair_products(IntVector sums, IntVector a, IntVector b) {
  asm("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16((__m256i)a, (__m256i)b)));
  return sums;
}
GEOVIS_INLINE IntVector add_byte_products(IntVector sums, IntVector inputs, IntVector weights) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
  return sums;
}
GEOVIS_INLINE void store_low_bytes(char* to, IntVector values) {
  const __m256i low = _mm256_shuffle_epi8((__m256i)values, _mm256_set1_epi32(0x0c080400));
  _mm_storel_epi64((__m128i*)to, _mm_unpacklo_epi32(_mm256_castsi256_si128(low),
                                                    _mm256_extracti128_si256(low, 1)));
}
GEOVIS_INLINE IntVector round_to_pairs(Vector first, Vector second) {
  const __m256i mixed = _mm256_packs_epi32(_mm256_cvtps_epi32(first), _mm256_cvtps_epi32(second));
  return (IntVector)_mm256_permute4x64_epi64(mixed, 0b11'01'10'00);
}
GEOVIS_INLINE IntVector load_int8_pairs(const void* from) {
  return (IntVector)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i*)from));
}
GEOVIS_INLINE Vector load_bfloat16(const void* from) {
  const __m128i halves = _mm_loadu_si128((const __m128i*)from);
  return (Vector)_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16);
}

#elif defined(__x86_64__)

GEOVIS_INLINE IntVector add_pair_products(IntVector sums, IntVector a, IntVector b) {
  asm("pmaddwd %2, %1; paddd %1, %0" : "+x"(sums), "+x"(a) : "xm"(b));
  return sums;
}
// SSE2 has none. These are never called.
[[maybe_unused]] IntVector add_byte_products(IntVector, IntVector, IntVector) { __builtin_trap(); }
[[maybe_unused]] void store_low_bytes(char*, IntVector) { __builtin_trap(); }
GEOVIS_INLINE IntVector round_to_pairs(Vector first, Vector second) {
  return (IntVector)_mm_packs_epi32(_mm_cvtps_epi32(first), _mm_cvtps_epi32(second));
}
GEOVIS_INLINE IntVector load_int8_pairs(const void* from) {
  const __m128i bytes = _mm_loadl_epi64((const __m128i*)from);
  return (IntVector)_mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
}
GEOVIS_INLINE Vector load_bfloat16(const void* from) {
  return (Vector)_mm_unpacklo_epi16(__m128i{}, _mm_loadl_epi64((const __m128i*)from));
}

#else

GEOVIS_INLINE IntVector add_pair_products(IntVector sums, IntVector a, IntVector b) {
  const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
  const int32x4_t low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
  return sums + (IntVector)vpaddq_s32(low, vmull_high_s16(x, y));
}
GEOVIS_INLINE IntVector add_byte_products(IntVector sums, IntVector inputs, IntVector weights) {
#ifndef __ARM_FEATURE_DOTPROD
#define GEOVIS_WITH_DOT ".arch armv8.2-a+dotprod\n"
#else
#define GEOVIS_WITH_DOT
#endif
  asm(GEOVIS_WITH_DOT "sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(inputs), "w"(weights));
  return sums;
}
GEOVIS_INLINE void store_low_bytes(char* to, IntVector values) {
  const uint8x16_t low = vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)vdupq_n_u32(0x0c080400));
  std::memcpy(to, &low, kLanes);
}
GEOVIS_INLINE IntVector round_to_pairs(Vector first, Vector second) {
  return (IntVector)vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32((float32x4_t)first)),
                                    vcvtnq_s32_f32((float32x4_t)second));
}
GEOVIS_INLINE IntVector load_int8_pairs(const void* from) {
  return (IntVector)vmovl_s8(vld1_s8((const int8_t*)from));
}
GEOVIS_INLINE Vector load_bfloat16(const void* from) {
  return (Vector)vshll_n_u16(vld1_u16((const uint16_t*)from), 16);
}

#endif

}  // namespace
}  // namespace geovis
