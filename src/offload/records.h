/* Fetching a record for each lane, four members at a time, by a transposition. */
#ifndef HR_RECORDS_H
#define HR_RECORDS_H

#include "offload/lanes.h"

typedef float hr_four_floats __attribute__((vector_size(16), may_alias));

typedef struct {
    hr_floats member[4];
} hr_members;

/* Each lane gets from[index]. The bits are only moved, so they may be those of integers. */
HR_INLINE hr_members hr_gather_members(const hr_four_floats *from, hr_ints index)
{
#ifdef HR_X86
    hr_floats rows[4];
    HR_UNROLL
    for (int i = 0; i < 4; i++) {
        __m256 low = _mm256_set_m128(from[index[i + 4]], from[index[i]]);
#if HR_LANES == 16
        rows[i] = _mm512_insertf32x8(_mm512_castps256_ps512(low),
                                     _mm256_set_m128(from[index[i + 12]], from[index[i + 8]]), 1);
#else
        rows[i] = low;
#endif
    }
    hr_floats front01 = HR_X86(unpacklo_ps)(rows[0], rows[1]), front23 = HR_X86(unpacklo_ps)(rows[2], rows[3]);
    hr_floats back01 = HR_X86(unpackhi_ps)(rows[0], rows[1]), back23 = HR_X86(unpackhi_ps)(rows[2], rows[3]);
    return (hr_members){{HR_X86(shuffle_ps)(front01, front23, 0x44), HR_X86(shuffle_ps)(front01, front23, 0xEE),
                         HR_X86(shuffle_ps)(back01, back23, 0x44), HR_X86(shuffle_ps)(back01, back23, 0xEE)}};
#else
    hr_members members = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++) {
        hr_four_floats record = from[index[lane]];
        HR_UNROLL
        for (int i = 0; i < 4; i++)
            members.member[i][lane] = record[i];
    }
    return members;
#endif
}

#endif
