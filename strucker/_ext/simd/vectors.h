/* Compiler vector types as wide as the instruction set. C's operators act on every lane, and a scalar
   operand is broadcast. vectors.pxd says what each helper does. */
#ifndef STRUCKER_VECTORS_H
#define STRUCKER_VECTORS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <xmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#else
#define VECTOR_BYTES 16
#define EACH_LANE(f, x) f(0, x), f(1, x)
#endif

#define LANES (VECTOR_BYTES / 8)
#define FLOAT_LANES (VECTOR_BYTES / 4)
#define HELPER static inline __attribute__((always_inline))

/* Aligned like its elements, so that any address in an array can be cast to a vector pointer. */
#define VECTOR(type) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(type)), may_alias))
typedef double doubles VECTOR(double);
typedef float floats VECTOR(float);
typedef int64_t longs VECTOR(int64_t);
typedef int32_t ints VECTOR(int32_t);

HELPER doubles splat(double x) { return x - (doubles){0}; }
HELPER floats splat_float(float x) { return x - (floats){0}; }
HELPER double lane(doubles x, int i) { return x[i]; }

HELPER doubles where_equal(doubles a, doubles b, doubles x) {
#if VECTOR_BYTES == 32
    /* The generic form masks in the integer unit, and the detour delays the next multiplication. */
    return _mm256_and_pd((doubles)(a == b), x);
#else
    return (doubles)((a == b) & (longs)x);
#endif
}

HELPER double lane_sum(doubles x) {
    double sum = x[0] + x[1];
    for (int i = 2; i < LANES; i += 2) sum += x[i] + x[i + 1];
    return sum;
}

HELPER doubles strided(const double *first, int step) {
    doubles gathered;
    for (int i = 0; i < LANES; i++) gathered[i] = first[i * step];
    return gathered;
}

HELPER doubles shift_up(doubles x) {
    doubles shifted = {0};
    for (int i = 1; i < LANES; i++) shifted[i] = x[i - 1];
    return shifted;
}

HELPER doubles shift_down(doubles x) {
    doubles shifted = {0};
    for (int i = 1; i < LANES; i++) shifted[i - 1] = x[i];
    return shifted;
}

HELPER doubles minimum(doubles a, doubles b) {
    return (doubles)(((a < b) & (longs)a) | (~(a < b) & (longs)b));
}

HELPER floats minimum_float(floats a, floats b) {
    return (floats)(((a < b) & (ints)a) | (~(a < b) & (ints)b));
}

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (longs){__VA_ARGS__})
#endif
#define FOR_LANES(i) _Pragma("GCC unroll 8") for (int i = 0; i < LANES; i++)
#define UPPER(j, span) (j & span ? LANES + (j ^ span) : j)
#define LOWER(j, span) (j & span ? LANES + j : (j ^ span) % LANES)
/* Within each square of side 2 * span, swaps the two quarters off the diagonal. */
#define SWAP_CORNERS(rows, span)                                          \
    FOR_LANES(i) if (span < LANES && !(i & span)) {                       \
        doubles a = rows[i], b = rows[(i + span) % LANES];                \
        rows[i] = SHUFFLE(a, b, EACH_LANE(UPPER, span));                  \
        rows[(i + span) % LANES] = SHUFFLE(a, b, EACH_LANE(LOWER, span)); \
    }

HELPER void transpose(const doubles *source, size_t source_step, doubles *out, size_t out_step) {
    doubles rows[LANES];
    FOR_LANES(i) rows[i] = source[i * source_step];
    SWAP_CORNERS(rows, 1) SWAP_CORNERS(rows, 2) SWAP_CORNERS(rows, 4)
    FOR_LANES(i) out[i * out_step] = rows[i];
}

#if defined(__x86_64__)
#define PIN(x) __asm__("" : "+v"(x))
#elif defined(__aarch64__)
#define PIN(x) __asm__("" : "+w"(x))
#else
#define PIN(x)
#endif

/* x = n log 2 + r. Adding 1.5 * 2^52 rounds n into the low bits, from where it shifts into the exponent. */
HELPER doubles exp_negative(doubles x) {
    doubles shifted = x * 0x1.71547652b82fep0 + 0x1.8p52, n = shifted - 0x1.8p52;
    doubles r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33, r2 = r * r, r4 = r2 * r2;
    doubles low = 1. / 2 + r * (1. / 6) + r2 * (1. / 24 + r * (1. / 120));
    doubles middle = 1. / 720 + r * (1. / 5040) + r2 * (1. / 40320 + r * (1. / 362880));
    doubles high = 1. / 3628800 + r * (1. / 39916800) + r2 * (1. / 479001600);
    doubles series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    typedef uint64_t bits VECTOR(uint64_t);
    return (doubles)((x > -708) & (longs)((bits)series + ((bits)shifted << 52)));
}

/* Not aligned_alloc: older macOS lacks it, and its rounded sizes hide overruns from a sanitizer. */
HELPER void *aligned_malloc(size_t bytes) {
    void *memory;
    return posix_memalign(&memory, 64, bytes ? bytes : 1) ? NULL : memory;
}

#if defined(__x86_64__)
HELPER unsigned flush_denormals(void) {
    unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | 0x8040);
    return saved;
}
HELPER void restore_denormals(unsigned saved) { _mm_setcsr(saved); }
#elif defined(__aarch64__)
HELPER void restore_denormals(unsigned saved) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)saved) : "memory");
}
HELPER unsigned flush_denormals(void) {
    uint64_t saved;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
    restore_denormals(saved | 1 << 24);
    return saved;
}
#else
HELPER unsigned flush_denormals(void) { return 0; }
HELPER void restore_denormals(unsigned saved) { (void)saved; }
#endif

#endif
