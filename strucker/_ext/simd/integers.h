/* Vectors of bytes, 16-bit and 32-bit integers. integers.pxd says what each helper does. */
#ifndef STRUCKER_INTEGERS_H
#define STRUCKER_INTEGERS_H

#include "vectors.h"

#define INT_LANES (VECTOR_BYTES / 4)
typedef uint8_t octets VECTOR(uint8_t);
typedef uint16_t shorts VECTOR(uint16_t);

HELPER octets splat_octet(uint8_t x) { return x + (octets){0}; }
HELPER ints splat_int(int32_t x) { return x + (ints){0}; }
HELPER octets equal_octets(octets a, octets b) { return (octets)(a == b); }
HELPER ints equal_ints(ints a, ints b) { return a == b; }
HELPER ints less_ints(ints a, ints b) { return a < b; }
HELPER octets low_nibbles(octets x) { return x & 15; }
HELPER octets high_nibbles(octets x) { return x >> 4; }
HELPER shorts low_octets(octets x) { return (shorts)x & 255; }
HELPER shorts high_octets(octets x) { return (shorts)x >> 8; }

#if defined(__AVX512BW__)
#define HAS_LOOKUP 1
HELPER octets lookup(octets table, octets i) {
    return (octets)_mm512_shuffle_epi8((__m512i)table, (__m512i)i);
}
#elif defined(__AVX2__)
#define HAS_LOOKUP 1
HELPER octets lookup(octets table, octets i) {
    return (octets)_mm256_shuffle_epi8((__m256i)table, (__m256i)i);
}
#elif defined(__aarch64__)
#define HAS_LOOKUP 1
HELPER octets lookup(octets table, octets i) { return (octets)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)i); }
#else
#define HAS_LOOKUP 0
HELPER octets lookup(octets table, octets i) { __builtin_trap(); }
#endif

#endif
