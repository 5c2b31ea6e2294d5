/* Between lanes and the columns of a table, and among the lanes. */
#ifndef HR_COLUMNS_H
#define HR_COLUMNS_H

#include "offload/lanes.h"

#include <stddef.h>

#if HR_NEON
/* gcc widens integers lane by lane unless it is given the instructions. */
#define HR_WIDEN_CELLS(cells, lanes)                                                                                   \
    (sizeof(cells) == sizeof(lanes) / 2 ? (lanes)vmovl_u16(vld1_u16((const uint16_t *)&(cells)))                       \
                                        : __builtin_convertvector(cells, lanes))

/* The numbers of the bytes of these floats. */
HR_INLINE uint8x16_t hr_bytes_of_lanes(hr_ints lanes) { return (uint8x16_t)(lanes * 0x04040404 + 0x03020100); }
#else
#define HR_WIDEN_CELLS(cells, lanes) __builtin_convertvector(cells, lanes)
#endif

/* Fills the start of a register's worth of zeros. */
HR_INLINE void hr_load_bytes(void *to, size_t room, const void *from, size_t bytes)
{
#if HR_LANES == 16
    __m512i loaded = _mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from);
    from = &loaded, bytes = room;
#endif
    __builtin_memcpy(to, from, bytes < room ? bytes : room);
}

/* Rows `first` onwards of a column of n rows, which need not be padded. Lanes past its end are 0. */
#define HR_COLUMN_LOADER(name, cell, lanes)                                                                            \
    HR_INLINE lanes name(const cell *column, int32_t first, int32_t n)                                                 \
    {                                                                                                                  \
        typedef cell cells __attribute__((vector_size(sizeof(cell) * HR_LANES), aligned(sizeof(cell))));               \
        if (HR_LANES == 1 || n - first >= HR_LANES)                                                                    \
            return HR_WIDEN_CELLS(*(const cells *)(column + first), lanes);                                            \
        cells last = {0};                                                                                              \
        hr_load_bytes(&last, sizeof last, column + first, sizeof(cell) * (size_t)(n - first));                         \
        return __builtin_convertvector(last, lanes);                                                                   \
    }

HR_COLUMN_LOADER(hr_load_column_u8, uint8_t, hr_ints)
HR_COLUMN_LOADER(hr_load_column_u16, uint16_t, hr_ints)
HR_COLUMN_LOADER(hr_load_column_i32, int32_t, hr_ints)
HR_COLUMN_LOADER(hr_load_column_f32, float, hr_floats)

#define hr_load_column(column, first, n)                                                                               \
    _Generic((column)[0],                                                                                              \
        uint8_t: hr_load_column_u8,                                                                                    \
        uint16_t: hr_load_column_u16,                                                                                  \
        int32_t: hr_load_column_i32,                                                                                   \
        float: hr_load_column_f32)(column, first, n)

/* The low byte of each lane, to a padded array. */
HR_INLINE void hr_store_bytes(uint8_t *to, hr_ints values)
{
    typedef uint8_t bytes __attribute__((vector_size(HR_LANES), aligned(1)));
    *(bytes *)to = __builtin_convertvector(values, bytes);
}

/* hr_compress for floats. */
HR_INLINE void hr_compress_floats(float *to, hr_mask keep, hr_floats values)
{
#if HR_LANES == 1
    if (keep[0])
        *to = values[0];
#else
    int32_t kept[HR_LANES] = {0};
    hr_compress(kept, keep, (hr_ints)values);
    __builtin_memcpy(to, kept, sizeof kept);
#endif
}

/* hr_compress, for a place that other threads' values follow. */
HR_INLINE int32_t hr_compress_exactly(int32_t *to, hr_mask keep, hr_ints values)
{
    int32_t n = hr_count_lanes(keep);
#if HR_LANES == 16
    __m512i kept = _mm512_mask_compress_epi32((__m512i)values, (__mmask16)hr_bits(keep), (__m512i)values);
    _mm512_mask_storeu_epi32(to, (__mmask16)((1U << n) - 1), kept);
#else
    HR_FOR_CHOSEN (lane, 0, keep)
        *to++ = values[lane];
#endif
    return n;
}

/* values[lanes[0]], values[lanes[1]], ... Only the bits of `lanes` that can number a lane count. */
HR_INLINE hr_floats hr_permute(hr_floats values, hr_ints lanes)
{
#if HR_LANES == 16
    return _mm512_permutexvar_ps((__m512i)lanes, values);
#elif HR_LANES == 8
    return _mm256_permutevar8x32_ps(values, (__m256i)lanes);
#elif HR_NEON
    return (hr_floats)vqtbl1q_u8((uint8x16_t)values, hr_bytes_of_lanes(lanes & 3));
#else
    hr_floats moved = values;
    for (int lane = 0; lane < HR_LANES; lane++)
        moved[lane] = values[lanes[lane] & (HR_LANES - 1)];
    return moved;
#endif
}

/* table[index], from registers where there is an instruction for it. A lane with another index gets some value too. */
HR_INLINE hr_floats hr_look_up_8(const float table[8], hr_ints index)
{
#if HR_LANES == 16
    return hr_permute(_mm512_broadcast_f32x8(_mm256_loadu_ps(table)), index);
#elif HR_LANES == 8
    return hr_permute(hr_load(table), index);
#elif HR_NEON
    return (hr_floats)vqtbl2q_u8(vld1q_u8_x2((const uint8_t *)table), hr_bytes_of_lanes(index));
#else
    return hr_gather(table, index & 7);
#endif
}

/* table[index & 15], likewise. */
HR_INLINE hr_floats hr_look_up_16(const float table[16], hr_ints index)
{
#if HR_NEON
    return (hr_floats)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), hr_bytes_of_lanes(index & 15));
#else
    if (HR_LANES == 8)
        return hr_select((index & 8) == 0, hr_look_up_8(table, index), hr_look_up_8(table + 8, index));
    return HR_LANES == 16 ? hr_permute(hr_load(table), index) : hr_gather(table, index & 15);
#endif
}

/* Of n lists that start at these offsets, the one that has the item: a row's event, for instance. */
HR_INLINE int32_t hr_owner_of(const int32_t *first, int32_t n, int32_t item)
{
    int32_t owner = 0;
    for (int32_t end = n; end - owner > 1;) {
        int32_t middle = (owner + end) / 2;
        owner = first[middle] <= item ? middle : owner;
        end = owner == middle ? end : middle;
    }
    return owner;
}

#endif
