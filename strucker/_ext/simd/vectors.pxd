# Cython takes the vector types for scalars and emits plain C arithmetic, which the compiler applies to
# every lane. So never assign a number to a vector (use splat), and return vectors through pointers.

cdef extern from "vectors.h" nogil:
    enum:
        VECTOR_BYTES
        LANES  # in `doubles`
        FLOAT_LANES  # in `floats`

    ctypedef double doubles
    ctypedef float floats

    doubles splat(double x)
    floats splat_float(float x)
    double lane(doubles x, int i)
    double lane_sum(doubles x)
    doubles strided(const double *first, int step)  # lane i is first[i * step]
    doubles shift_up(doubles x)  # each value moves to the next lane, and 0 enters
    doubles shift_down(doubles x)
    doubles minimum(doubles a, doubles b)
    floats minimum_float(floats a, floats b)

    # x in the lanes where a == b, else 0. NaN equals nothing, which suits padding.
    doubles where_equal(doubles a, doubles b, doubles x)

    # Transposes a square of LANES vectors, which lie a step apart.
    void transpose(const doubles *source, size_t source_step, doubles *out, size_t out_step)

    # Compute this variable here, into a register. Otherwise the compiler may repeat a product in each sum
    # that uses it, or regroup an unrolled sum until it runs out of registers.
    void pin "PIN"(...)

    # exp(x) for x <= 0, to about two units in the last place; 0 below -708 and for NaN.
    doubles exp_negative(doubles x)

    # Aligned to a cache line; NULL on failure; release with free.
    void *aligned_malloc(size_t bytes)

    # Denormal numbers take a slow path on x86. ARM flushes them too, so that values underflow alike.
    # The setting belongs to the calling thread.
    unsigned flush_denormals()
    void restore_denormals(unsigned saved)
