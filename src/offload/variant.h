/* A stage's file is compiled once for each variant: base, v3, v4, neon, lapack and, if configured, device.
 * The Makefile defines HR_VARIANT as that name, and HR_DEVICE, HR_NEON or HR_LAPACK as 1 in theirs. */
#ifndef HR_VARIANT_H
#define HR_VARIANT_H

#ifndef HR_VARIANT
#define HR_VARIANT base
#endif
/* From the Makefile, not from __NVPTX__, so that the compiler's host and device passes agree on every layout. */
#ifndef HR_DEVICE
#define HR_DEVICE 0
#endif
#ifndef HR_DEVICE_IS_HOST
#define HR_DEVICE_IS_HOST 0
#endif
/* A team may span several thread blocks. That has run only with clang, on NVIDIA and with the host as a device. */
#ifndef HR_SPANS_BLOCKS
#define HR_SPANS_BLOCKS 0
#endif
#ifndef HR_LAPACK
#define HR_LAPACK 0
#endif
#ifndef HR_NEON
#define HR_NEON 0
#endif

/* configure refuses such flags, but make can be given others. */
#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__
#error "-ffast-math, -Ofast and -ffinite-math-only change hepreco's results"
#endif

#define HR_PASTE(name, variant) name##_##variant
#define HR_SUFFIX(name, variant) HR_PASTE(name, variant)
/* Every function that a stage's file exports has this suffix: name_base, name_v3, ... */
#define HR_NAME(name) HR_SUFFIX(name, HR_VARIANT)

#define HR_INLINE static inline __attribute__((always_inline))

#define HR_QUOTE(...) #__VA_ARGS__
#define HR_PRAGMA(...) _Pragma(HR_QUOTE(__VA_ARGS__))

/* Before a short loop of constant length, so that its arrays can live in registers. The variants base and lapack must
 * be right, not fast, and compile much sooner without it. */
#if !HR_DEVICE && !HR_NEON && !defined __AVX2__
#define HR_UNROLL
#elif defined __clang__
#define HR_UNROLL HR_PRAGMA(unroll)
#else
#define HR_UNROLL HR_PRAGMA(GCC unroll 16)
#endif

/* Before a long loop with a short body. clang does this by itself. */
#if defined __AVX2__ && !defined __clang__
#define HR_UNROLL_BY_4 HR_PRAGMA(GCC unroll 4)
#else
#define HR_UNROLL_BY_4
#endif

/* Such a loop. A file in which the lengths are not constants defines HR_ORDER_VARIES before its includes. */
#ifdef HR_ORDER_VARIES
#define HR_SHORT_LOOP for
#else
#define HR_SHORT_LOOP                                                                                                  \
    HR_UNROLL for
#endif
#define HR_EACH_RANGE(i, begin, end) HR_SHORT_LOOP(int i = (begin); i < (end); i++)
#define HR_EACH_FALLING(i, begin, end) HR_SHORT_LOOP(int i = (end) - 1; i >= (begin); i--)
#define HR_EACH(i, n) HR_EACH_RANGE (i, 0, n)

#endif
