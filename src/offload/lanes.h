/* The lane types: as many values as a register holds on a CPU, one on a GPU and under LAPACK.
 * One lane is still a vector type, so masks (0 or -1), subscripts and casts mean the same everywhere.
 * Combine masks with & | ~. A scalar operand is broadcast. A cast keeps the bits.
 * Every operation here is exact or correctly rounded, so no result depends on the number of lanes. */
#ifndef HR_LANES_H
#define HR_LANES_H

#include "offload/variant.h"

#include <stdbool.h>
#include <stdint.h>

#if HR_DEVICE || HR_LAPACK
#define HR_LANES 1
#elif defined __AVX512F__
#define HR_LANES 16
#elif defined __AVX2__
#define HR_LANES 8
#else
#define HR_LANES 4
#endif

/* Where vectors are filled lane by lane, gcc 12 takes a write to one lane for a read of all. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define HR_DOUBLE_LANES ((HR_LANES + 1) / 2)

#if HR_LANES >= 8
#include <immintrin.h>
#elif HR_NEON
#include <arm_neon.h>
#endif
#if HR_LANES == 16
#define HR_X86(operation) _mm512_##operation
#elif HR_LANES == 8
#define HR_X86(operation) _mm256_##operation
#endif

typedef float hr_floats __attribute__((vector_size(4 * HR_LANES)));
typedef int32_t hr_ints __attribute__((vector_size(4 * HR_LANES)));
typedef uint32_t hr_uints __attribute__((vector_size(4 * HR_LANES)));
typedef hr_ints hr_mask;

typedef double hr_doubles __attribute__((vector_size(8 * HR_DOUBLE_LANES)));
typedef __typeof__((hr_doubles){0} < 0) hr_longs; /* int64_t, in the compiler's own spelling */
typedef hr_longs hr_double_mask;

/* Making lanes */

HR_INLINE hr_floats hr_floats_of(float value) { return value - (hr_floats){0}; }
HR_INLINE hr_doubles hr_doubles_of(double value) { return value - (hr_doubles){0}; }
HR_INLINE hr_ints hr_ints_of(int32_t value) { return value - (hr_ints){0}; }
HR_INLINE hr_floats hr_to_floats(hr_ints x) { return __builtin_convertvector(x, hr_floats); }

/* Rounds towards zero. Machines disagree on NaN and on values beyond 2^31: keep those out. */
HR_INLINE hr_ints hr_to_ints(hr_floats x) { return __builtin_convertvector(x, hr_ints); }

/* first, first + 1, ... */
HR_INLINE hr_ints hr_count_from(int32_t first)
{
    hr_ints steps = {0};
    for (int lane = 0; lane < HR_LANES; lane++)
        steps[lane] = lane;
    return steps + first;
}

/* Memory. A load or a store covers a whole register, so the array must be padded: an arena's are, a caller's not. */

typedef hr_floats hr_unaligned_floats __attribute__((aligned(4)));
typedef hr_ints hr_unaligned_ints __attribute__((aligned(4)));

HR_INLINE hr_floats hr_load_floats(const float *from) { return *(const hr_unaligned_floats *)from; }
HR_INLINE hr_ints hr_load_ints(const int32_t *from) { return *(const hr_unaligned_ints *)from; }
HR_INLINE void hr_store_floats(float *to, hr_floats values) { *(hr_unaligned_floats *)to = values; }
HR_INLINE void hr_store_ints(int32_t *to, hr_ints values) { *(hr_unaligned_ints *)to = values; }

#define hr_load(from) _Generic(+*(from), float: hr_load_floats, int32_t: hr_load_ints)(from)
#define hr_store(to, values) _Generic(+*(to), float: hr_store_floats, int32_t: hr_store_ints)(to, values)

/* Every lane's index must be valid. Before AVX-512, plain loads are quicker than the gather instructions. */
HR_INLINE hr_floats hr_gather_floats(const float *from, hr_ints index)
{
#if HR_LANES == 16
    return _mm512_i32gather_ps((__m512i)index, from, 4);
#else
    hr_floats values = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++)
        values[lane] = from[index[lane]];
    return values;
#endif
}

HR_INLINE hr_ints hr_gather_ints(const int32_t *from, hr_ints index)
{
#if HR_LANES == 16
    return (hr_ints)_mm512_i32gather_epi32((__m512i)index, from, 4);
#else
    hr_ints values = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++)
        values[lane] = from[index[lane]];
    return values;
#endif
}

#define hr_gather(from, index) _Generic(+*(from), float: hr_gather_floats, int32_t: hr_gather_ints)(from, index)

/* Asks for memory that will be read soon. A GPU hides the wait behind other threads instead. */
HR_INLINE void hr_prefetch(const void *place)
{
#if HR_DEVICE
    (void)place;
#else
    __builtin_prefetch(place);
#endif
}

/* Masks */

/* Bit i is lane i. */
HR_INLINE uint32_t hr_bits(hr_mask mask)
{
#if HR_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif HR_LANES == 8
    return (uint32_t)_mm256_movemask_ps((__m256)mask);
#elif HR_NEON
    return vaddvq_u32((uint32x4_t)(mask & (hr_ints){1, 2, 4, 8}));
#else
    uint32_t bits = 0;
    for (int lane = 0; lane < HR_LANES; lane++)
        bits |= (uint32_t)mask[lane] & 1U << lane;
    return bits;
#endif
}

/* These two also take the mask of hr_doubles. */
#if HR_LANES == 1
#define hr_any(mask) ((mask)[0] != 0)
#elif HR_NEON
#define hr_any(mask) (vmaxvq_u32((uint32x4_t)(mask)) != 0)
#else
#define hr_any(mask) (hr_bits((hr_mask)(mask)) != 0)
#endif
#define hr_all(mask) (!hr_any(~(mask)))

HR_INLINE int32_t hr_count_lanes(hr_mask mask)
{
#if HR_NEON
    return -vaddvq_s32(mask);
#else
    return __builtin_popcount(hr_bits(mask));
#endif
}

/* For a GPU, gcc 12 can crash on a store into a vector of one lane if it knows the lane's number. */
#if HR_DEVICE && !defined __clang__
HR_INLINE int32_t hr_hidden(int32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}
#define HR_ONLY_LANE hr_hidden(0)
#else
#define HR_ONLY_LANE 0
#endif

/* Runs the statement that follows for each lane of the mask, with `item` = first + the lane's number. */
#define HR_FOR_CHOSEN(item, first, mask)                                                                               \
    for (int32_t item##_bits = (int32_t)hr_bits(mask), item;                                                           \
         item##_bits &&                                                                                                \
         ((item) = (first) + (HR_LANES > 1 ? __builtin_ctz((uint32_t)item##_bits) : HR_ONLY_LANE), true);              \
         item##_bits &= item##_bits - 1)

/* hr_compress by the mask's bits. */
HR_INLINE void hr_compress_bits(int32_t *to, uint32_t bits, hr_ints values)
{
#if HR_LANES == 16
    hr_store_ints(to, (hr_ints)_mm512_mask_compress_epi32((__m512i)values, (__mmask16)bits, (__m512i)values));
#elif HR_LANES == 8
    /* The kept lanes' numbers, a byte each. A table, since pext takes hundreds of cycles on AMD before Zen 3. */
    extern const uint64_t hr_kept_lanes[256];
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&hr_kept_lanes[bits]));
    hr_store_ints(to, (hr_ints)_mm256_permutevar8x32_epi32((__m256i)values, order));
#elif HR_NEON
    /* Likewise, with the numbers of their bytes. */
    extern const uint32_t hr_kept_bytes[16][4];
    hr_store_ints(to, (hr_ints)vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)vld1q_u32(hr_kept_bytes[bits])));
#else
    for (int lane = 0; lane < HR_LANES; lane++)
        if (bits >> lane & 1)
            *to++ = values[lane];
#endif
}

/* Stores the kept lanes side by side and returns their number. A CPU may overwrite a whole register's worth. */
HR_INLINE int32_t hr_compress(int32_t *to, hr_mask keep, hr_ints values)
{
    hr_compress_bits(to, hr_bits(keep), values);
    return hr_count_lanes(keep);
}

/* Arithmetic. The generic names take hr_floats or hr_doubles, and where it is said, hr_ints or scalars. */

HR_INLINE hr_ints hr_select_ints(hr_mask mask, hr_ints yes, hr_ints no) { return (mask & yes) | (~mask & no); }

HR_INLINE hr_floats hr_select_floats(hr_mask mask, hr_floats yes, hr_floats no)
{
#if HR_LANES == 1
    return mask[0] ? yes : no;
#else
    return (hr_floats)hr_select_ints(mask, (hr_ints)yes, (hr_ints)no);
#endif
}

HR_INLINE hr_doubles hr_select_doubles(hr_double_mask mask, hr_doubles yes, hr_doubles no)
{
#if HR_LANES == 1
    return mask[0] ? yes : no;
#else
    return (hr_doubles)((mask & (hr_longs)yes) | (~mask & (hr_longs)no));
#endif
}

/* Also for hr_ints. */
#define hr_select(mask, yes, no)                                                                                       \
    _Generic((yes), hr_floats: hr_select_floats, hr_doubles: hr_select_doubles, hr_ints: hr_select_ints)(mask, yes, no)

HR_INLINE float hr_abs_float(float x) { return __builtin_fabsf(x); }
HR_INLINE double hr_abs_double(double x) { return __builtin_fabs(x); }
HR_INLINE int32_t hr_abs_int(int32_t x) { return x < 0 ? -x : x; }
HR_INLINE hr_ints hr_abs_ints(hr_ints x) { return hr_select_ints(x < 0, -x, x); }

HR_INLINE hr_floats hr_abs_floats(hr_floats x)
{
    return HR_LANES == 1 ? hr_floats_of(hr_abs_float(x[0])) : (hr_floats)((hr_ints)x & INT32_MAX);
}

HR_INLINE hr_doubles hr_abs_doubles(hr_doubles x)
{
    return HR_LANES == 1 ? hr_doubles_of(hr_abs_double(x[0])) : (hr_doubles)((hr_longs)x & INT64_MAX);
}

/* The second operand wins if either is NaN, on every machine. */
HR_INLINE hr_floats hr_min_floats(hr_floats a, hr_floats b) { return hr_select_floats(a < b, a, b); }
HR_INLINE hr_floats hr_max_floats(hr_floats a, hr_floats b) { return hr_select_floats(a > b, a, b); }
HR_INLINE hr_doubles hr_min_doubles(hr_doubles a, hr_doubles b) { return hr_select_doubles(a < b, a, b); }
HR_INLINE hr_doubles hr_max_doubles(hr_doubles a, hr_doubles b) { return hr_select_doubles(a > b, a, b); }
HR_INLINE hr_ints hr_min_ints(hr_ints a, hr_ints b) { return hr_select_ints(a < b, a, b); }
HR_INLINE hr_ints hr_max_ints(hr_ints a, hr_ints b) { return hr_select_ints(a > b, a, b); }
HR_INLINE float hr_min_float(float a, float b) { return a < b ? a : b; }
HR_INLINE float hr_max_float(float a, float b) { return a > b ? a : b; }
HR_INLINE double hr_min_double(double a, double b) { return a < b ? a : b; }
HR_INLINE double hr_max_double(double a, double b) { return a > b ? a : b; }
HR_INLINE int32_t hr_min_int(int32_t a, int32_t b) { return a < b ? a : b; }
HR_INLINE int32_t hr_max_int(int32_t a, int32_t b) { return a > b ? a : b; }

/* Also for hr_ints and scalars. */
#define hr_abs(x)                                                                                                      \
    _Generic((x),                                                                                                      \
        hr_floats: hr_abs_floats,                                                                                      \
        hr_doubles: hr_abs_doubles,                                                                                    \
        hr_ints: hr_abs_ints,                                                                                          \
        float: hr_abs_float,                                                                                           \
        double: hr_abs_double,                                                                                         \
        int32_t: hr_abs_int)(x)
#define hr_min(a, b)                                                                                                   \
    _Generic((a),                                                                                                      \
        hr_floats: hr_min_floats,                                                                                      \
        hr_doubles: hr_min_doubles,                                                                                    \
        hr_ints: hr_min_ints,                                                                                          \
        float: hr_min_float,                                                                                           \
        double: hr_min_double,                                                                                         \
        int32_t: hr_min_int)(a, b)
#define hr_max(a, b)                                                                                                   \
    _Generic((a),                                                                                                      \
        hr_floats: hr_max_floats,                                                                                      \
        hr_doubles: hr_max_doubles,                                                                                    \
        hr_ints: hr_max_ints,                                                                                          \
        float: hr_max_float,                                                                                           \
        double: hr_max_double,                                                                                         \
        int32_t: hr_max_int)(a, b)

/* Of the chosen lanes, of which there must be one. */
HR_INLINE int32_t hr_least(hr_ints values, hr_mask chosen)
{
    values = hr_select_ints(chosen, values, hr_ints_of(INT32_MAX));
#if HR_LANES == 16
    return _mm512_reduce_min_epi32((__m512i)values);
#elif HR_LANES == 8
    __m128i half = _mm_min_epi32(_mm256_castsi256_si128((__m256i)values), _mm256_extracti128_si256((__m256i)values, 1));
    half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return hr_min_int(_mm_cvtsi128_si32(half), _mm_extract_epi32(half, 1));
#elif HR_NEON
    return vminvq_s32(values);
#else
    int32_t least = values[0];
    for (int lane = 1; lane < HR_LANES; lane++)
        least = hr_min_int(least, values[lane]);
    return least;
#endif
}

HR_INLINE int32_t hr_greatest(hr_ints values, hr_mask chosen) { return ~hr_least(~values, chosen); }

/* Built-ins, because a device's sqrtf from math.h may be approximate. */
HR_INLINE float hr_sqrt_float(float x) { return __builtin_sqrtf(x); }
HR_INLINE double hr_sqrt_double(double x) { return __builtin_sqrt(x); }
HR_INLINE float hr_fma_float(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
HR_INLINE double hr_fma_double(double a, double b, double c) { return __builtin_fma(a, b, c); }

#ifdef HR_X86
HR_INLINE hr_floats hr_sqrt_floats(hr_floats x) { return HR_X86(sqrt_ps)(x); }
HR_INLINE hr_doubles hr_sqrt_doubles(hr_doubles x) { return HR_X86(sqrt_pd)(x); }
HR_INLINE hr_floats hr_fma_floats(hr_floats a, hr_floats b, hr_floats c) { return HR_X86(fmadd_ps)(a, b, c); }
HR_INLINE hr_doubles hr_fma_doubles(hr_doubles a, hr_doubles b, hr_doubles c) { return HR_X86(fmadd_pd)(a, b, c); }
#elif HR_NEON
HR_INLINE hr_floats hr_sqrt_floats(hr_floats x) { return vsqrtq_f32(x); }
HR_INLINE hr_doubles hr_sqrt_doubles(hr_doubles x) { return vsqrtq_f64(x); }
HR_INLINE hr_floats hr_fma_floats(hr_floats a, hr_floats b, hr_floats c) { return vfmaq_f32(c, a, b); }
HR_INLINE hr_doubles hr_fma_doubles(hr_doubles a, hr_doubles b, hr_doubles c) { return vfmaq_f64(c, a, b); }
#else
/* Several lanes without these instructions must be right, not fast: a call keeps that variant small. */
#if HR_LANES == 1
#define HR_LANEWISE HR_INLINE
#else
#define HR_LANEWISE static __attribute__((noinline, unused, const))
#endif

HR_LANEWISE hr_floats hr_sqrt_floats(hr_floats x)
{
    for (int lane = 0; lane < HR_LANES; lane++)
        x[lane] = hr_sqrt_float(x[lane]);
    return x;
}

HR_LANEWISE hr_doubles hr_sqrt_doubles(hr_doubles x)
{
    for (int lane = 0; lane < HR_DOUBLE_LANES; lane++)
        x[lane] = hr_sqrt_double(x[lane]);
    return x;
}

HR_LANEWISE hr_floats hr_fma_floats(hr_floats a, hr_floats b, hr_floats c)
{
    for (int lane = 0; lane < HR_LANES; lane++)
        c[lane] = hr_fma_float(a[lane], b[lane], c[lane]);
    return c;
}

HR_LANEWISE hr_doubles hr_fma_doubles(hr_doubles a, hr_doubles b, hr_doubles c)
{
    for (int lane = 0; lane < HR_DOUBLE_LANES; lane++)
        c[lane] = hr_fma_double(a[lane], b[lane], c[lane]);
    return c;
}
#endif

/* Also for scalars. hr_fma is a * b + c, rounded once; all three have one type. */
#define hr_sqrt(x)                                                                                                     \
    _Generic((x),                                                                                                      \
        hr_floats: hr_sqrt_floats,                                                                                     \
        hr_doubles: hr_sqrt_doubles,                                                                                   \
        float: hr_sqrt_float,                                                                                          \
        double: hr_sqrt_double)(x)
#define hr_fma(a, b, c)                                                                                                \
    _Generic((a), hr_floats: hr_fma_floats, hr_doubles: hr_fma_doubles, float: hr_fma_float, double: hr_fma_double)(   \
        a, b, c)

/* Rounds towards zero. Only small values go through an integer, since machines disagree on NaN and overflow. */
HR_INLINE hr_floats hr_trunc(hr_floats x)
{
    hr_mask small = hr_abs(x) < 0x1p23f;
    return hr_select(small, hr_to_floats(hr_to_ints(hr_select(small, x, hr_floats_of(0)))), x);
}

HR_INLINE bool hr_is_finite(float x) { return hr_abs(x) < __builtin_inff(); }

#endif
