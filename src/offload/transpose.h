/* Between lanes and arrays of records. A record is a multiple of four floats, aligned to 16 bytes.
 * Transposing four fields at a time costs a quarter of gathering them one by one. */
#ifndef HR_TRANSPOSE_H
#define HR_TRANSPOSE_H

#include "offload/lanes.h"

/* For a long function of lanes with several callers: a CPU calls it, a GPU must keep its arguments in registers. */
#if HR_DEVICE && !HR_DEVICE_IS_HOST
#define HR_ROUTINE HR_INLINE
#else
#define HR_ROUTINE static __attribute__((noinline, unused))
#endif

typedef float hr_float_quad __attribute__((vector_size(16), may_alias));

HR_INLINE int32_t hr_lane_blocks(int32_t n) { return (n + HR_LANES - 1) / HR_LANES; }

/* The items of one block of lanes. Lanes past the end repeat the last item. */
HR_INLINE hr_ints hr_block_items(int32_t block, int32_t n)
{
    return hr_min(hr_count_from(block * HR_LANES), hr_ints_of(n - 1));
}

/* from[hr_block_items(block, n)], for a padded array. */
HR_INLINE hr_ints hr_load_block(const int32_t *from, int32_t block, int32_t n)
{
    int32_t first = block * HR_LANES;
    hr_ints items = hr_load(from + first);
    if (HR_LANES == 1 || first + HR_LANES <= n)
        return items;
    return hr_select(hr_count_from(first) < n, items, hr_ints_of(from[n - 1]));
}

#if defined HR_X86 || HR_NEON
/* Within each group of four lanes. */
HR_INLINE void hr_transpose_quads(const hr_floats from[4], hr_floats to[4])
{
#if !HR_NEON
    hr_floats low01 = HR_X86(unpacklo_ps)(from[0], from[1]), high01 = HR_X86(unpackhi_ps)(from[0], from[1]);
    hr_floats low23 = HR_X86(unpacklo_ps)(from[2], from[3]), high23 = HR_X86(unpackhi_ps)(from[2], from[3]);
    to[0] = (hr_floats)HR_X86(unpacklo_pd)((hr_doubles)low01, (hr_doubles)low23);
    to[1] = (hr_floats)HR_X86(unpackhi_pd)((hr_doubles)low01, (hr_doubles)low23);
    to[2] = (hr_floats)HR_X86(unpacklo_pd)((hr_doubles)high01, (hr_doubles)high23);
    to[3] = (hr_floats)HR_X86(unpackhi_pd)((hr_doubles)high01, (hr_doubles)high23);
#else
    hr_floats low02 = vzip1q_f32(from[0], from[2]), high02 = vzip2q_f32(from[0], from[2]);
    hr_floats low13 = vzip1q_f32(from[1], from[3]), high13 = vzip2q_f32(from[1], from[3]);
    to[0] = vzip1q_f32(low02, low13), to[1] = vzip2q_f32(low02, low13);
    to[2] = vzip1q_f32(high02, high13), to[3] = vzip2q_f32(high02, high13);
#endif
}
#endif

/* fields[k] = records[index * stride + k] for k below the constant n. */
HR_INLINE void hr_load_records(const float *records, int stride, hr_ints index, int n, hr_floats *fields)
{
    const hr_float_quad *from[HR_LANES];
    _Alignas(hr_ints) uint32_t offsets[HR_LANES];
    hr_store((int32_t *)offsets, index * (stride / 4));
#ifdef HR_X86
    __asm__("" : "+m"(offsets)); /* reading them from memory is quicker than taking the register apart */
#endif
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++)
        from[lane] = (const hr_float_quad *)records + offsets[lane];
    HR_UNROLL
    for (int quad = 0; quad < n / 4; quad++) {
#ifdef HR_X86
        hr_floats rows[4];
        HR_UNROLL
        for (int k = 0; k < 4; k++) {
            __m256 low = _mm256_set_m128(from[k + 4][quad], from[k][quad]);
#if HR_LANES == 16
            __m256 high = _mm256_set_m128(from[k + 12][quad], from[k + 8][quad]);
            rows[k] = _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#else
            rows[k] = low;
#endif
        }
        hr_transpose_quads(rows, &fields[(int64_t)quad * 4]);
#elif HR_NEON
        hr_floats rows[4] = {from[0][quad], from[1][quad], from[2][quad], from[3][quad]};
        hr_transpose_quads(rows, &fields[(int64_t)quad * 4]);
#else
        HR_UNROLL
        for (int lane = 0; lane < HR_LANES; lane++) {
            hr_float_quad values = from[lane][quad];
            HR_UNROLL
            for (int k = 0; k < 4; k++)
                fields[4 * quad + k][lane] = values[k];
        }
#endif
    }
}

/* The reverse of hr_load_records. Lanes with the same index must hold the same values. */
HR_INLINE void hr_store_records(float *records, int stride, hr_ints index, int n, const hr_floats *fields)
{
    hr_float_quad *to[HR_LANES];
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++)
        to[lane] = (hr_float_quad *)(records + (int64_t)index[lane] * stride);
    HR_UNROLL
    for (int quad = 0; quad < n / 4; quad++) {
        const hr_floats *four = &fields[(int64_t)quad * 4];
#if defined HR_X86 || HR_NEON
        hr_floats rows[4];
        hr_transpose_quads(four, rows);
        HR_UNROLL
        for (int lane = 0; lane < HR_LANES; lane++) {
            hr_floats row = rows[lane % 4];
            int first = lane / 4 * 4;
            to[lane][quad] = (hr_float_quad){row[first], row[first + 1], row[first + 2], row[first + 3]};
        }
#else
        HR_UNROLL
        for (int lane = 0; lane < HR_LANES; lane++)
            to[lane][quad] = (hr_float_quad){four[0][lane], four[1][lane], four[2][lane], four[3][lane]};
#endif
    }
}

#endif
