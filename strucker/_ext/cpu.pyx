"""Which builds can run here. Built for the baseline, so it is safe to import anywhere."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    """
    bint HAS_AVX2
    bint HAS_AVX512
    bint BUILT_AVX2  # set by setup.py
    bint BUILT_AVX512


def instruction_sets():
    """The builds that were compiled and that this processor can run, slowest first."""
    runs = {"baseline": True, "avx2": BUILT_AVX2 and HAS_AVX2, "avx512": BUILT_AVX512 and HAS_AVX512}
    return [name for name in runs if runs[name]]
