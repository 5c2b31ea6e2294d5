/* Where a point or a window lies in an index table. */
#ifndef HR_ITS_BINS_H
#define HR_ITS_BINS_H

#include "its/frame.h"

enum { HR_ITS_MAX_Z_BINS = 64, HR_ITS_VERTEXER_BINS = 128 };

#define HR_ITS_TWO_PI ((float)(2 * HR_PI))

HR_INLINE hr_ints hr_its_z_bins(hr_floats z, hr_floats n_z, hr_floats z_scale)
{
    return hr_to_ints(hr_min(hr_max(hr_fma(z, z_scale, 0.5f * n_z), hr_floats_of(0)), n_z - 1));
}

/* For phi above -2 pi. Not wrapped. */
HR_INLINE int32_t hr_its_phi_bin(const hr_its_table *table, float phi)
{
    float bins = phi * ((float)table->n_phi * (1 / HR_ITS_TWO_PI));
    return (int32_t)bins - (bins < 0);
}

/* The phi bins that a window touches: a second range where it wraps round. */
typedef struct {
    hr_its_range first, second;
} hr_its_arcs;

HR_INLINE hr_its_arcs hr_its_arcs_of(const hr_its_table *table, float phi, float half_width)
{
    int32_t n = table->n_phi;
    int32_t begin = hr_its_phi_bin(table, phi - half_width), end = hr_its_phi_bin(table, phi + half_width) + 1;
    if (end - begin >= n)
        return (hr_its_arcs){{0, n}, {0, 0}};
    if (begin < 0)
        begin += n, end += n;
    return (hr_its_arcs){{begin, hr_min(end, n)}, {0, hr_max(end - n, 0)}};
}

HR_INLINE hr_mask hr_its_within_phi(hr_floats phi, float centre, float cut)
{
    hr_floats distance = hr_abs(phi - centre);
    return (distance < cut) | (distance > HR_ITS_TWO_PI - cut);
}

#endif
